#include "mesh/meshd/lookout.hpp"

#include <utility>

namespace mesh {
namespace {

constexpr int kTicksToGiveUp = 5;
constexpr int kTicksToTrust = 20;

bool has_answers(ProbeSocket& socket) {
  bool any = false;
  while (socket.receive()) any = true;
  return any;
}

}  // namespace

bool Lookout::finds_a_way(const ProbePath& detour) {
  const bool echoed = std::exchange(is_first_tick_, false) || has_answers(*echoes_);
  const bool answered = echoed || (knocks_ && has_answers(*knocks_));
  contrary_ticks_ = answered == finds_a_way_ ? 0 : contrary_ticks_ + 1;
  if (contrary_ticks_ >= (finds_a_way_ ? kTicksToGiveUp : kTicksToTrust)) {
    finds_a_way_ = answered;
    contrary_ticks_ = 0;
  }

  echoes_->send(detour, {}, 0);
  if (echoed) {
    knocks_.reset();
  } else {
    // A firewall may drop echoes alone.
    if (!knocks_) knocks_ = kernel_.open_probe_socket();
    knocks_->send(detour, {.knock = true}, 0);
  }
  return finds_a_way_;
}

}  // namespace mesh
