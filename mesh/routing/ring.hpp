// How the hosts of a ring mend a failure by themselves, before OSPF has spread the news.
//
// A packet in transit leaves by the side that it did not come in by. Where that side is dead, it is
// sent back. It so returns to its source, which sends it the other way round, but only if it comes
// back from the side that it tried first. A packet that finds both ways cut thus ends at its
// source.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"
#include "mesh/routing/exits.hpp"

namespace mesh {

// One of the two ways round, from this host.
struct RingSide {
  std::vector<int> link_ids;  // Of the cables to that neighbour, lowest first.
  std::set<Cidr> addresses;   // Those to which this is the shorter way.
};

using Ring = std::array<RingSide, 2>;

// Nothing unless BIRD routes the mesh, and each managed host has two managed neighbours.
std::optional<Ring> ring_of(const HostPlan& plan);

// Of a ring's links, for OSPF, by id. With an even number of hosts they leave no two ways equally
// short, since a source must know which way its packets went.
std::map<int, int> ring_costs(const HostPlan& plan);

std::vector<RoutingRule> ring_rules(const HostPlan& plan, const Ring& ring, const Network& network);

// `source` is the host's address, if it has that yet.
std::vector<Route> ring_routes(const HostPlan& plan, const Ring& ring, const Exits& exits,
                               std::optional<Ipv4> source);

}  // namespace mesh
