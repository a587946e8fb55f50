// A host's ports, of either medium.
#pragma once

#include <filesystem>
#include <vector>

#include "mesh/model/evidence.hpp"

namespace mesh {

std::vector<Port> read_all_ports();

// For InfiniBand each costs a query of the firmware, so no survey reads them.
ErrorCounters read_error_counters(const Port& port, const std::filesystem::path& sysfs = "/sys");

// The signalling rate of all lanes, in Gb/s; 0 while the port is down.
double gigabits_of(const Port& port);

// In Gb/s, less the line code: what the port carries, and what its card's slot does. 0 if unknown.
double payload_gigabits(const Port& port);
double slot_gigabits(const Card& card);

}  // namespace mesh
