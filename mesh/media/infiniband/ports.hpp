#pragma once

#include <filesystem>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

// Every RDMA port with its IPoIB interface, as far as sysfs tells.
std::vector<Port> read_ports(const std::filesystem::path& sysfs = "/sys");

std::filesystem::path port_folder(const Port& port, const std::filesystem::path& sysfs = "/sys");

}  // namespace mesh
