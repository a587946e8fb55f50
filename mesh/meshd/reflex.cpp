#include "mesh/meshd/reflex.hpp"

#include <algorithm>
#include <utility>

namespace mesh {
namespace {

constexpr int kQuietMisses = 4;
constexpr int kWarnedMisses = 2;
// Packets arrive but no answers do: the cable is saturated, or a firewall has begun to drop echoes.
constexpr int kMostMisses = 30;

// In ticks.
constexpr int kLongestSuspicion = 30;  // LinkWatch needs 20 where it still hears the far end.
constexpr int kRestAfterError = 600;

}  // namespace

void Reflex::tick(bool trusted, bool fit, bool echoed) {
  ticks_of_rest_ = std::max(ticks_of_rest_ - 1, 0);
  if (!trusted) {
    suspects_ = false;
  } else if (suspects_ && ++ticks_of_suspicion_ > kLongestSuspicion) {
    hear_answer();
  }
  is_armed_ = fit && ticks_of_rest_ == 0 && (is_armed_ || echoed);
  if (!is_armed_) forget_misses();
}

void Reflex::hear_answer() {
  // Whatever misled it, such as a limit on the rate of echoes, would soon do so again.
  if (std::exchange(suspects_, false)) {
    ticks_of_rest_ = kRestAfterError;
    is_armed_ = false;
  }
  forget_misses();
}

void Reflex::miss_answer(std::uint64_t received) {
  quiet_misses_ = std::exchange(received_, received) == received ? quiet_misses_ + 1 : 1;
  ++misses_;
  if ((is_warned_ && misses_ >= kWarnedMisses) || quiet_misses_ >= kQuietMisses) {
    suspects_ = true;
    ticks_of_suspicion_ = 0;
    forget_misses();
  } else if (misses_ >= kMostMisses) {
    is_armed_ = false;
    forget_misses();
  }
}

void Reflex::forget_misses() {
  is_waiting_ = is_warned_ = false;
  misses_ = quiet_misses_ = 0;
  received_.reset();
}

}  // namespace mesh
