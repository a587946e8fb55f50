// Which mounts, block devices and connections of this host depend on the mesh.
#pragma once

#include <map>
#include <set>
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

// Of those networks. The plan only names the peers, and may be empty.
std::vector<Use> find_uses(const std::set<Cidr>& networks, const Plan& plan,
                           const UseTables& tables);

// Of its hosts' addresses.
std::vector<Use> find_uses_of(const Segment& segment, const UseTables& tables);

UseTables read_use_tables();

}  // namespace mesh
