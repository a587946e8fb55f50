#include "mesh/routing/routes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace mesh {
namespace {

// All cables between two hosts.
struct Bundle {
  std::vector<std::size_t> links;             // Lowest id first.
  int mtu = std::numeric_limits<int>::max();  // The smallest, as any of them may be in use.
};

using Neighbours = std::map<std::size_t, Bundle>;  // By host.

std::vector<Neighbours> neighbours_by_host(const HostPlan& plan) {
  const auto& links = plan.mesh.links;
  std::map<int, std::size_t> by_id;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (carries_transit(plan.mesh, links[i])) by_id[links[i].id] = i;
  }
  std::vector<Neighbours> neighbours(plan.mesh.hosts.size());
  for (const auto& [id, i] : by_id) {
    for (const std::size_t end : {0U, 1U}) {
      Bundle& bundle = neighbours[links[i].ends[end].host][links[i].ends[1 - end].host];
      bundle.links.push_back(i);
      bundle.mtu = std::min(bundle.mtu, plan.wiring[i].mtu);
    }
  }
  return neighbours;
}

// The neighbour that a path starts with, and the smallest MTU beyond that neighbour.
struct Onward {
  std::size_t next_host = 0;
  int mtu = std::numeric_limits<int>::max();
};

// By host, breadth first. Without `far`, only the neighbours.
std::map<std::size_t, Onward> shortest_paths(const std::vector<Neighbours>& neighbours,
                                             std::size_t self, bool far) {
  std::map<std::size_t, Onward> paths;
  std::vector<std::size_t> queue;
  for (const auto& [host, bundle] : neighbours[self]) {
    paths[host] = {host};
    queue.push_back(host);
  }
  for (std::size_t i = 0; far && i < queue.size(); ++i) {
    const Onward path = paths[queue[i]];
    for (const auto& [host, bundle] : neighbours[queue[i]]) {
      const Onward longer{path.next_host, std::min(path.mtu, bundle.mtu)};
      if (host != self && paths.emplace(host, longer).second) queue.push_back(host);
    }
  }
  return paths;
}

// Through the shared neighbour with nothing drained on the way, then the largest MTU, then the
// lowest id. Both ends thus choose the same one, whose firewall sees both halves of a connection.
std::optional<Onward> detour(const HostPlan& plan, const std::vector<Neighbours>& neighbours,
                             std::size_t target, const Drained& drained) {
  const auto is_open = [&](const Bundle& leg) {
    return std::ranges::any_of(leg.links, [&](std::size_t link) {
      return !drained.link_ids.contains(plan.mesh.links[link].id);
    });
  };
  std::optional<Onward> best;
  std::tuple<bool, int, int> best_merit;
  for (const auto& [middle, first_leg] : neighbours[plan.self]) {
    const auto second_leg = neighbours[middle].find(target);
    if (second_leg == neighbours[middle].end()) continue;
    const int mtu = second_leg->second.mtu;
    const bool is_clear =
        !drained.hosts.contains(middle) && is_open(first_leg) && is_open(second_leg->second);
    const std::tuple merit{is_clear, std::min(first_leg.mtu, mtu), -plan.mesh.hosts[middle].id};
    if (best && merit < best_merit) continue;
    best = {middle, mtu};
    best_merit = merit;
  }
  return best;
}

}  // namespace

std::vector<std::vector<Ipv4>> addresses_by_host(const Plan& plan) {
  std::vector<std::vector<Ipv4>> addresses(plan.hosts.size());
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (plan.hosts[i].managed()) addresses[i].push_back(*plan.hosts[i].address);
  }
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) addresses[end.host].push_back(end.address.address);
  }
  return addresses;
}

std::set<Cidr> mesh_networks(const HostPlan& own_plan) {
  const Plan& plan = own_plan.mesh;
  std::set<Cidr> networks{plan.host_network, plan.link_network};
  const auto cover = [&](Cidr cidr) {
    if (!plan.host_network.contains(cidr.address) && !plan.link_network.contains(cidr.address)) {
      networks.insert(cidr.network());
    }
  };
  for (const Host& host : plan.hosts) {
    if (host.managed()) cover({*host.address});
    if (&host != &plan.hosts[own_plan.self]) {
      networks.insert(host.networks.begin(), host.networks.end());
    }
  }
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) cover(end.address);
  }
  return networks;
}

std::vector<Cidr> prefixes_of(const Host& host) {
  std::vector<Cidr> prefixes{{*host.address}};
  prefixes.insert(prefixes.end(), host.networks.begin(), host.networks.end());
  return prefixes;
}

std::vector<Destination> destinations(const HostPlan& plan, const Drained& drained) {
  if (plan.mesh.routing == Routing::None) return {};
  const bool is_static = plan.mesh.routing == Routing::Static;
  const auto neighbours = neighbours_by_host(plan);
  auto addresses = addresses_by_host(plan.mesh);

  std::vector<Destination> all;
  for (const auto& [host, shortest] : shortest_paths(neighbours, plan.self, is_static)) {
    Destination destination{host, std::move(addresses[host])};
    const auto add_ways = [&](Onward onward, std::uint32_t metric) {
      for (const std::size_t link : neighbours[plan.self].at(onward.next_host).links) {
        destination.ways.push_back(
            {link, onward.next_host, metric++, std::min(plan.wiring[link].mtu, onward.mtu)});
      }
    };
    add_ways(shortest, kShortestMetric);
    if (is_static && shortest.next_host == host) {
      if (const auto around = detour(plan, neighbours, host, drained)) {
        add_ways(*around, kDetourMetric);
      }
    }
    all.push_back(std::move(destination));
  }
  return all;
}

std::vector<Transit> transits(const HostPlan& plan, const Drained& drained) {
  const auto neighbours = neighbours_by_host(plan);
  std::vector<Transit> all;
  for (const Destination& destination : destinations(plan, drained)) {
    for (const Way& way : destination.ways) {
      const Neighbours& beyond = neighbours[way.next_host];
      if (beyond.contains(destination.host)) all.push_back({way.link, destination.host, way.mtu});
      if (plan.mesh.routing != Routing::Bird) continue;
      // These ways lead to the neighbours only, and OSPF may go on from there in any direction.
      for (const auto& [host, bundle] : beyond) {
        if (host != plan.self) all.push_back({way.link, host, *smallest_mtu(plan)});
      }
    }
  }
  return all;
}

std::optional<int> smallest_mtu(const HostPlan& plan) {
  std::optional<int> smallest;
  for (std::size_t i = 0; i < plan.wiring.size(); ++i) {
    if (!carries_transit(plan.mesh, plan.mesh.links[i])) continue;
    if (!smallest || plan.wiring[i].mtu < *smallest) smallest = plan.wiring[i].mtu;
  }
  return smallest;
}

}  // namespace mesh
