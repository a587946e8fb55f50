#pragma once

#include <filesystem>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

// Adds each wired Ethernet interface to the RDMA port that it belongs to, or else as a port of its
// own.
void add_ethernet_ports(std::vector<Port>& ports);

std::filesystem::path interface_folder(const Port& port,
                                       const std::filesystem::path& sysfs = "/sys");

}  // namespace mesh
