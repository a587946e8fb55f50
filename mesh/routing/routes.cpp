#include "mesh/routing/routes.hpp"

namespace mesh {

std::vector<std::vector<Ipv4>> addresses_by_host(const Plan& plan) {
  std::vector<std::vector<Ipv4>> addresses(plan.hosts.size());
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (plan.hosts[i].address) addresses[i].push_back(*plan.hosts[i].address);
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
    if (host.address) cover({*host.address});
    if (&host != &plan.hosts[own_plan.self]) {
      networks.insert(host.networks.begin(), host.networks.end());
    }
  }
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) cover(end.address);
  }
  return networks;
}

std::set<Cidr> all_networks(const HostPlan& own_plan) {
  std::set<Cidr> networks = mesh_networks(own_plan);
  const std::vector<Cidr>& own = own_plan.mesh.hosts[own_plan.self].networks;
  networks.insert(own.begin(), own.end());
  return networks;
}

std::vector<Cidr> prefixes_of(const Host& host) {
  std::vector<Cidr> prefixes{{*host.address}};
  prefixes.insert(prefixes.end(), host.networks.begin(), host.networks.end());
  return prefixes;
}

std::vector<Transit> transits(const HostPlan& plan) {
  const Plan& mesh = plan.mesh;
  std::vector<Transit> all;
  // A cable to an unmanaged host limits only the paths that end there.
  std::vector<int> mtus(mesh.hosts.size(), smallest_mtu(plan).value_or(0));
  for (std::size_t link = 0; link < mesh.links.size(); ++link) {
    for (const Endpoint& end : mesh.links[link].ends) {
      if (mesh.hosts[end.host].managed()) continue;
      mtus[end.host] = std::min(mtus[end.host], plan.wiring[link].mtu);
    }
  }
  for (std::size_t link = 0; mesh.routing != Routing::None && link < mesh.links.size(); ++link) {
    if (!mesh.links[link].touches(plan.self) || !carries_transit(mesh, mesh.links[link])) continue;
    const std::size_t middle = mesh.links[link].across_from(plan.self);
    std::set<std::size_t> seen{plan.self};
    for (const Link& onward : mesh.links) {
      if (!onward.touches(middle) || !is_routed(mesh, onward)) continue;
      const std::size_t host = onward.across_from(middle);
      if (seen.insert(host).second) all.push_back({link, host, mtus[host]});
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
