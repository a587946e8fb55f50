// The kernel's RDMA devices and connections. Failures throw std::system_error.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// The indexes of the Ethernet interfaces that have an RDMA device.
std::set<int> read_rdma_interfaces();

// Whether a program has that interface's RDMA device open.
bool is_rdma_open_on(int interface_index);

// Each connection's own address, and its peer's.
std::vector<std::pair<Ipv4, Ipv4>> read_rdma_connections();

// The kernel loads the driver itself, and removes the device with its interface.
void add_soft_roce(const std::string& device, const std::string& interface);

}  // namespace mesh
