// Holds traffic on the cables that last, while all else changes beneath it.
#pragma once

#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

void pin_traffic(Fleet& fleet, const Plan& plan, const std::vector<Wiring>& wiring,
                 const std::vector<std::size_t>& links, const Drained& drained);

// Waits for OSPF first, if the plan has it, but not for ever. Returns whether it settled.
bool release_traffic(Fleet& fleet, const Plan& plan, const Drained& drained);

}  // namespace mesh
