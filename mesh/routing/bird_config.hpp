// The configuration of ibmesh's own BIRD instance.
#pragma once

#include <map>
#include <string>

#include "mesh/routing/exits.hpp"

namespace mesh {

// `costs` go by link id. OSPF takes what is drained or not trusted only as a last resort.
// Interfaces are known by their addresses, so the text holds no name, and a rename changes nothing.
std::string bird_config(const HostPlan& plan, const std::map<int, int>& costs, const Trust& trust);

}  // namespace mesh
