// What every part of the simulation shares: time, chance, and the telling of the story.
#pragma once

#include <fmt/format.h>

#include <utility>

#include "tests/simulation/mesh/dice.hpp"
#include "tests/simulation/mesh/timeline.hpp"

namespace mesh::sim {

struct Stage : Timeline {
  Dice dice{0};
  bool is_told = false;
  Time opening = now();
  std::string_view speaker;  // The host whose meshd is at work.

  template <typename... Values>
  void tell(fmt::format_string<Values...> format, Values&&... values) const {
    if (!is_told) return;
    fmt::print("{:10.3f} ms  {}\n",
               std::chrono::duration<double, std::milli>(now() - opening).count(),
               fmt::format(format, std::forward<Values>(values)...));
  }
};

}  // namespace mesh::sim
