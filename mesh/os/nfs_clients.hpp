// NFS over RDMA has no keep-alive. A client that awaits an answer sends nothing, and so learns of a
// dead connection only when it next renews its lease, up to a minute later.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// Mounts of one server and version share their connections.
struct NfsClient {
  Ipv4 server{};
  std::string version;
  int connections = 1;

  auto operator<=>(const NfsClient&) const = default;
};

// Those that use RDMA, each with its mount points.
std::map<NfsClient, std::vector<std::string>> read_nfs_rdma_clients(
    const std::string& table = "/proc/self/mounts");

// Has each whose server is in those networks send one request on every connection, as `df` would.
// That ends a dead connection within seconds, and harms no other. It never waits.
void wake_nfs_rdma_clients(const std::set<Cidr>& networks);

}  // namespace mesh
