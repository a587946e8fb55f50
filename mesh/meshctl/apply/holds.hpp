// Keeps traffic off the cables that an apply touches. A hold only makes a cable dearer, so traffic
// still takes it if all else fails.
#pragma once

#include <string>
#include <vector>

#include "mesh/meshctl/apply/impact.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

// These return the names of the hosts whose routes did not settle in time, and throw Refusal if one
// cannot be asked.

std::vector<std::string> place_holds(Fleet& fleet, const Holds& holds);

// Ends those holds, and any that a killed agent has left, and then waits for every host's routes.
std::vector<std::string> settle_routes(Fleet& fleet, const Holds& placed = {});

}  // namespace mesh
