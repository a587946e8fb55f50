#include "mesh/meshd/adjacency.hpp"

#include <algorithm>

namespace mesh {
namespace {

constexpr int kPatienceInNeed = 8;  // Retries, and so 40 ms.

}  // namespace

void Adjacency::hear(const Hello& hello) {
  progress_ = hello.progress;
  hears_us_ = hello.hears_you;
  unheard_ = 0;
}

void Adjacency::await(const MeshState& state, std::uint64_t view, bool is_needed) {
  // News that crosses on the cable sorts itself out. If the views still differ, some was lost.
  if (progress_ && progress_->view == view) {
    out_of_step_ = 0;
  } else if (progress_ && unheard_ == 0 && unsent_.empty() && ++out_of_step_ > 1) {
    for (const auto& [host, said] : state) unsent_.insert(host);
  }
  unheard_ = std::min(unheard_ + 1, kPatience);
  if (is_needed && unheard_ > kPatienceInNeed) unheard_ = kPatience;
}

const Progress* Adjacency::progress_in(std::uint64_t view) const {
  return is_up() && progress_ && progress_->view == view ? &*progress_ : nullptr;
}

bool Adjacency::has_news(const Progress& own) const {
  if (!is_heard()) return false;
  if (!unsent_.empty() || own.view != told_.view) return true;
  const Progress* const its = progress_in(own.view);
  return std::ranges::any_of(told_.pending, [&](Ipv4 host) {
    return !std::ranges::binary_search(own.pending, host) &&
           (its == nullptr || std::ranges::binary_search(its->pending, host));
  });
}

Hello Adjacency::next_hello(const Progress& own, const MeshState& state, std::size_t room) {
  told_ = own;
  Hello hello{.progress = own, .hears_you = is_heard()};
  for (std::size_t size = encoded_size(hello); !unsent_.empty(); unsent_.erase(unsent_.begin())) {
    const HostState& next = state.at(*unsent_.begin());
    size += encoded_size(next);
    if (size > room && !hello.states.empty()) break;
    hello.states.push_back(next);
  }
  return hello;
}

}  // namespace mesh
