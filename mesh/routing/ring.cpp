#include "mesh/routing/ring.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace mesh {
namespace {

using LinksByNeighbour = std::map<std::size_t, std::set<int>>;  // Link ids.

// By host. Empty if the mesh is no ring.
std::vector<LinksByNeighbour> ring_cables(const Plan& plan) {
  if (plan.routing != Routing::Bird) return {};
  std::vector<LinksByNeighbour> cables(plan.hosts.size());
  for (const Link& link : plan.links) {
    if (!carries_transit(plan, link)) continue;
    for (const Endpoint& end : link.ends) {
      cables[end.host][link.across_from(end.host)].insert(link.id);
    }
  }
  for (std::size_t host = 0; host < cables.size(); ++host) {
    if (plan.hosts[host].managed() && cables[host].size() != 2) return {};
  }
  return cables;
}

// Each other host in its turn, with the cost of getting there.
std::vector<std::pair<std::size_t, int>> walk_round(const std::vector<LinksByNeighbour>& cables,
                                                    const std::map<int, int>& costs,
                                                    std::size_t self, std::size_t neighbour) {
  std::vector<std::pair<std::size_t, int>> steps;
  int cost = 0;
  for (std::size_t last = self, host = neighbour; host != self;) {
    cost += costs.at(*cables[last].at(host).begin());
    steps.emplace_back(host, cost);
    const std::size_t one = cables[host].begin()->first;
    const std::size_t next = one == last ? cables[host].rbegin()->first : one;
    last = std::exchange(host, next);
  }
  return steps;
}

// With their links' ids.
std::vector<std::pair<PortId, int>> ports_in_transit(const HostPlan& plan) {
  std::vector<std::pair<PortId, int>> ports;
  for (const Attachment& cable : attachments(plan)) {
    if (carries_transit(plan.mesh, cable.link)) ports.emplace_back(cable.port, cable.link.id);
  }
  return ports;
}

void add_to_each(std::vector<Route> ways, const std::set<Cidr>& targets,
                 std::vector<Route>& routes) {
  for (const Cidr target : targets) {
    for (Route& way : ways) {
      way.destination = target;
      routes.push_back(way);
    }
  }
}

// But for those on this host's own cables, which take no detour.
std::set<Cidr> addresses_of(const std::vector<std::size_t>& hosts, const HostPlan& plan) {
  const auto by_host = addresses_by_host(plan.mesh);
  std::set<Cidr> addresses;
  for (const std::size_t host : hosts) {
    for (const Ipv4 address : by_host[host]) addresses.insert({address});
    const std::vector<Cidr>& networks = plan.mesh.hosts[host].networks;
    addresses.insert(networks.begin(), networks.end());
  }
  for (const Attachment& cable : attachments(plan)) addresses.erase({cable.far.address.address});
  return addresses;
}

std::map<int, int> costs_of(const HostPlan& plan, const std::vector<LinksByNeighbour>& cables) {
  const bool has_ties = count_managed(plan.mesh) % 2 == 0;
  std::map<int, int> costs;
  const Link* lowest = nullptr;
  for (const Link& link : plan.mesh.links) {
    if (!carries_transit(plan.mesh, link)) continue;
    costs[link.id] = has_ties ? 2 : 1;
    if (!lowest || link.id < lowest->id) lowest = &link;
  }
  if (!has_ties) return costs;
  for (const int id : cables[lowest->ends[0].host].at(lowest->ends[1].host)) ++costs[id];
  return costs;
}

}  // namespace

std::map<int, int> ring_costs(const HostPlan& plan) {
  return costs_of(plan, ring_cables(plan.mesh));
}

std::optional<Ring> ring_of(const HostPlan& plan) {
  const auto cables = ring_cables(plan.mesh);
  if (cables.empty()) return std::nullopt;
  const auto costs = costs_of(plan, cables);
  int whole_way = 0;
  for (const LinksByNeighbour& own : cables) {
    for (const auto& [far, ids] : own) whole_way += costs.at(*ids.begin());
  }
  whole_way /= 2;  // Each stretch was counted from both its ends.

  Ring ring;
  for (std::size_t side = 0; const auto& [neighbour, ids] : cables[plan.self]) {
    ring[side].link_ids.assign(ids.begin(), ids.end());
    std::vector<std::size_t> nearer;
    for (const auto& [host, cost] : walk_round(cables, costs, plan.self, neighbour)) {
      if (2 * cost < whole_way) nearer.push_back(host);
    }
    ring[side].addresses = addresses_of(nearer, plan);
    ++side;
  }
  // By port, so that an edit elsewhere in the file does not swap the sides' tables under traffic.
  const auto lowest = std::ranges::min(ports_in_transit(plan));
  if (std::ranges::count(ring[1].link_ids, lowest.second) > 0) std::swap(ring[0], ring[1]);
  return ring;
}

std::vector<RoutingRule> ring_rules(const HostPlan& plan, const Ring& ring,
                                    const Network& network) {
  std::vector<Cidr> own_addresses = prefixes_of(plan.mesh.hosts[plan.self]);
  for (const Attachment& cable : attachments(plan)) {
    own_addresses.push_back({cable.near.address.address});
  }
  std::vector<RoutingRule> rules;
  for (const Attachment& cable : attachments(plan)) {
    const Interface* interface = network.interface(cable.port);
    if (interface == nullptr || !carries_transit(plan.mesh, cable.link)) continue;
    const std::uint32_t side = std::ranges::count(ring[0].link_ids, cable.link.id) > 0 ? 0 : 1;
    rules.push_back({kRingLocalPriority, RT_TABLE_LOCAL, interface->name});
    for (const Cidr own : own_addresses) {
      rules.push_back({kReturnPriority, kReturnTables + side, interface->name, own});
    }
    rules.push_back({kThroughPriority, kThroughTables + side, interface->name});
  }
  return rules;
}

std::vector<Route> ring_routes(const HostPlan& plan, const Ring& ring, const Exits& exits,
                               std::optional<Ipv4> source) {
  const std::set<Cidr> networks = mesh_networks(plan);
  std::vector<Route> routes;
  for (std::uint32_t side = 0; side < 2; ++side) {
    const RingSide& here = ring[side];
    const RingSide& other = ring[1 - side];
    add_to_each(ways_by(other.link_ids, exits, kThroughTables + side, kShortestMetric), networks,
                routes);
    add_to_each(ways_by(here.link_ids, exits, kThroughTables + side, kTurnBackMetric), networks,
                routes);
    add_to_each(ways_by(other.link_ids, exits, kReturnTables + side, kShortestMetric),
                here.addresses, routes);
    routes.push_back({kReturnTables + side, {Ipv4{}, 0}, kUnreachableMetric, RTN_UNREACHABLE});

    // The host's own packets need not try a dead side first. These outrank BIRD's routes for as
    // long as that lasts, so they are made only where no choice is left.
    if (!source || !ways_by(here.link_ids, exits, 0, 0).empty()) continue;
    std::vector<Route> round = ways_by(other.link_ids, exits, kBirdTable, kDetourMetric);
    for (Route& way : round) {
      way.source = source;
      way.mtu = *smallest_mtu(plan);
    }
    add_to_each(round, here.addresses, routes);
  }
  return routes;
}

}  // namespace mesh
