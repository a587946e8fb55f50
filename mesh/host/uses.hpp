// Which mounts, block devices and connections of this host depend on the mesh.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

// The kernel's own words for all that may.
struct UseTables {
  std::string mounts;                           // /proc/mounts
  std::map<std::string, std::string> devices;   // By a device's name: where it is connected to.
  std::string sockets;                          // /proc/net/tcp and tcp6 together.
  std::vector<std::pair<Ipv4, Ipv4>> rdma_ids;  // Each connection's own address, and its peer's.
};

std::vector<Use> find_uses(const HostPlan& plan, const UseTables& tables);

UseTables read_use_tables();

}  // namespace mesh
