// What meshd leaves for the hooks: that a fault has lasted, or has ended.
#pragma once

#include <compare>
#include <cstdint>

namespace mesh {

// One of the two is 0.
struct Subject {
  int link_id = 0;
  int host_id = 0;

  auto operator<=>(const Subject&) const = default;
};

struct Notice {
  Subject subject;
  bool has_ended = false;
  std::int64_t since = 0;    // Unix time.
  std::int64_t seconds = 0;  // So far, or in all.

  bool operator==(const Notice&) const = default;
};

}  // namespace mesh
