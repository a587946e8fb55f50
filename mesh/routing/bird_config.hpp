// The configuration of ibmesh's own BIRD instance.
#pragma once

#include <map>
#include <string>

#include "mesh/model/network.hpp"
#include "mesh/routing/paths.hpp"

namespace mesh {

// `costs` are a Graph's exit costs. OSPF takes what is drained or sick only as a last resort.
// Interfaces are known by their addresses, so the text holds no name, and a rename changes nothing.
std::string bird_config(const HostPlan& plan, const std::map<Ipv4, Cost>& costs);

// Whether OSPF has found a way to each host that is as short as the cheapest, and no more drained.
bool bird_has_converged(const HostPlan& plan, const Ways& ways, const Network& network);

}  // namespace mesh
