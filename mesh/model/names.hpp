// The names that stand in /etc/hosts.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

struct MeshName {
  std::string name;
  Ipv4 address{};

  bool operator==(const MeshName&) const = default;
};

// `host` is an index into plan.hosts.
std::string host_name(const Plan& plan, std::size_t host);                    // node1-ib
std::string link_name(const Plan& plan, const Link& link, std::size_t host);  // node1-ib1
std::string rdma_name(const Plan& plan, std::size_t host);                    // node1-rdma
std::string segment_name(const Segment& segment, const std::string& host);    // node1-ceph

// By neighbour: its address on their cable with the lowest id.
std::map<std::size_t, Ipv4> neighbour_addresses(const Plan& plan, std::size_t host);

// Every name as `host` sees it. The first name for an address is the one for reverse look-ups.
std::vector<MeshName> names_on(const Plan& plan, std::size_t host);

}  // namespace mesh
