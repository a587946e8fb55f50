// The ports whose cables `apply` keeps traffic off while it changes them. They are named by
// identity, which outlasts a change of plan.
#pragma once

#include <chrono>
#include <set>

#include "mesh/model/port_id.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// So that an agent which is killed outright leaves nothing for good.
inline constexpr std::chrono::minutes kHoldTime{10};

// None if the file is missing, damaged or expired.
std::set<PortId> read_held_ports(const System& system);

// In the place of those that were held before.
void write_held_ports(const System& system, const std::set<PortId>& ports);

}  // namespace mesh
