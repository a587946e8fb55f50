// The configuration of ibmesh's own BIRD instance.
#pragma once

#include <map>
#include <set>
#include <string>

#include "mesh/model/host_plan.hpp"

namespace mesh {

// `costs` and `trusted` go by link id; OSPF takes any other cable only as a last resort. Interfaces
// are known by their addresses, so the text holds no name, and a rename changes nothing.
std::string bird_config(const HostPlan& plan, const std::map<int, int>& costs,
                        const std::set<int>& trusted);

}  // namespace mesh
