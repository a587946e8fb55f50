// Whether this host's packets really get there and back.
#pragma once

#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/traffic.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// Tries each cable, the route to each host, and each way through a neighbour that a failure could
// call for. It moves no traffic, and needs root. It takes two seconds only if something fails.
std::vector<Trial> try_traffic(const System& system, const HostPlan& plan);

}  // namespace mesh
