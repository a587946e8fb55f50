// What `speed` has found.
#pragma once

#include <string>
#include <vector>

#include "mesh/meshctl/speed/ceiling.hpp"

namespace mesh {

struct SpeedResult {
  std::string from;
  std::string to;
  Transport transport{};
  double bits_per_second = 0;
  std::string cause;  // Of a shortfall.
};

struct LinkSpeed {
  int id = 0;
  Ceilings ceilings;
  std::vector<SpeedResult> results;
};

std::string speeds_text(const std::vector<LinkSpeed>& links);

}  // namespace mesh
