// What there is to route, from the plan alone.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "mesh/model/host_plan.hpp"

namespace mesh {

// For each host: its host address if it has one, then its address on each of its cables.
std::vector<std::vector<Ipv4>> addresses_by_host(const Plan& plan);

// Every address that this host may send into the mesh lies in one of these.
std::set<Cidr> mesh_networks(const HostPlan& own_plan);

// With those behind the host itself.
std::set<Cidr> all_networks(const HostPlan& own_plan);

// Its host address, and the networks behind it.
std::vector<Cidr> prefixes_of(const Host& host);

// A way through a neighbour to a neighbour of that.
struct Transit {
  std::size_t link = 0;  // One of this host's cables.
  std::size_t host = 0;  // Where it ends.
  int mtu = 0;           // It fits whichever way that neighbour sends it on.
};

// A failure could call for any of them.
std::vector<Transit> transits(const HostPlan& plan);

// The largest packet that every path between managed hosts carries. Empty if there is no such path.
std::optional<int> smallest_mtu(const HostPlan& plan);

}  // namespace mesh
