// A host's ports, of either medium.
#pragma once

#include <filesystem>
#include <vector>

#include "mesh/model/evidence.hpp"
#include "mesh/model/speed.hpp"

namespace mesh {

std::vector<Port> read_all_ports();

bool suits(const Port& port, const Medium& medium);

// An Ethernet port may serve anything, and so counts only once the host's plan has it.
bool may_serve_mesh(const Port& port, const HostFacts& host);

// At the end that has that port, which is null if it is missing.
bool has_rdma(const Link& link, const Port* port);

// Whether its ports may lack an interface with nothing wrong, as Thunderbolt's do with no cable.
bool may_come_and_go(const Link& link);

// The end of a sentence: " and 2 InfiniBand ports".
std::string count_ports(const std::vector<Port>& ports);

// For InfiniBand each costs a query of the firmware, so no survey reads them.
ErrorCounters read_error_counters(const Port& port, const std::filesystem::path& sysfs = "/sys");
LinkBytes read_bytes(int link_id, const Port& port);

// The signalling rate of all lanes, in Gb/s; 0 while the port is down.
double gigabits_of(const Port& port);

// In Gb/s, less the line code: what the port carries, and what its card's slot does. 0 if unknown.
double payload_gigabits(const Port& port);
double slot_gigabits(const Card& card);

}  // namespace mesh
