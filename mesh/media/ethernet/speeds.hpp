#pragma once

#include <set>
#include <string>

namespace mesh {

// In Mb/s. What the driver does not tell is 0, or empty.
struct Speeds {
  int present = 0;
  std::set<int> supported;
};

Speeds read_speeds(const std::string& interface);

}  // namespace mesh
