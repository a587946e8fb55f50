// Which paths through other hosts `speed` measures.
#pragma once

#include <array>
#include <vector>

#include "mesh/model/host_plan.hpp"

namespace mesh {

// By indexes into the plan. Each end sets out by its link.
struct SpeedPath {
  std::array<std::size_t, 2> hosts{};
  std::array<std::size_t, 2> links{};

  auto operator<=>(const SpeedPath&) const = default;
};

// Each pair of neighbours' first detour, and each host's way to the farthest that is no neighbour.
// So their number grows only as the mesh does.
std::vector<SpeedPath> paths_to_measure(HostPlan plan);

}  // namespace mesh
