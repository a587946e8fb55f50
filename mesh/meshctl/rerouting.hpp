// Planned moves of traffic, on all hosts: the holds on the cables that an apply touches, and the
// drains. Either only makes a cable dearer, so traffic still takes it if all else fails.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "mesh/meshctl/apply/impact.hpp"
#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

// These return the names of the hosts whose routes did not settle in time, and throw Refusal if one
// cannot be asked.

std::vector<std::string> place_holds(Fleet& fleet, const Holds& holds);

// Ends those holds, and any that a killed agent has left, and then waits for every host's routes.
std::vector<std::string> settle_routes(Fleet& fleet, const Holds& placed = {});

// The hosts that could hold those drains, and do not yet follow them.
std::set<std::size_t> hosts_behind(const HostAnswers& answers, const Drains& drains);

// Throws Refusal if any of those hosts fails.
void spread_drains(Fleet& fleet, const Plan& plan, const std::set<std::size_t>& hosts,
                   const Drains& drains, Result& result);

inline constexpr const char* kDrainsChange = "update what is drained";

}  // namespace mesh
