#include "mesh/routing/pins.hpp"

#include <algorithm>

#include "mesh/routing/routes.hpp"

namespace mesh {

bool is_pin(const Route& route) {
  return route.protocol == kRouteProtocol && route.metric == kPinMetric;
}

std::vector<Route> routes_of(const Pin& pin, const HostPlan& plan, const Network& network) {
  const auto cables = attachments(plan);
  const auto cable =
      std::ranges::find(cables, pin.link_id, [](const Attachment& each) { return each.link.id; });
  const Interface* const exit = cable == cables.end() ? nullptr : network.interface(cable->port);
  if (exit == nullptr) return {};

  std::vector<std::uint32_t> transit_tables{kTransitTable, kThroughTables, kThroughTables + 1};
  for (const Attachment& own : cables) {
    if (plan.mesh.routing == Routing::Bird) transit_tables.push_back(descent_table(own.link.id));
  }
  std::vector<Route> routes;
  std::vector<Cidr> targets = pin.networks;
  for (const Ipv4 address : pin.addresses) targets.push_back({address});
  for (const Cidr target : targets) {
    const bool is_near = owner_of(target.address, plan.mesh) == cable->far.host;
    Route route{.destination = target,
                .metric = kPinMetric,
                .scope = static_cast<std::uint8_t>(is_near ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE),
                .interface_index = exit->index,
                .gateway = is_near ? std::nullopt : std::optional(cable->far.address.address),
                .mtu = pin.mtu < cable->wiring.mtu ? pin.mtu : 0};
    for (const std::uint32_t table : transit_tables) {
      route.table = table;
      routes.push_back(route);
    }
    const auto ends_there = [&](const Attachment& own) {
      return own.far.address.address == target.address;
    };
    if (std::ranges::any_of(cables, ends_there)) continue;
    route.source = plan.mesh.hosts[plan.self].address;
    for (const std::uint32_t table : {kBirdTable, std::uint32_t{RT_TABLE_MAIN}}) {
      route.table = table;
      routes.push_back(route);
    }
  }
  return routes;
}

std::map<int, int> unpinned_links(const HostPlan& plan, const Network& network) {
  std::map<int, int> link_ids;  // By interface index.
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const exit = network.interface(cable.port);
    if (exit != nullptr && exit->carrier) link_ids[exit->index] = cable.link.id;
  }
  // Routes are sorted by metric, and BIRD's table is asked first.
  std::map<Cidr, int> chosen;
  for (const std::uint32_t table : {kBirdTable, std::uint32_t{RT_TABLE_MAIN}}) {
    for (const Route& route : network.routes) {
      if (route.table != table || is_pin(route) || !link_ids.contains(route.interface_index)) {
        continue;
      }
      chosen.emplace(route.destination, link_ids.at(route.interface_index));
    }
  }
  std::map<int, int> links;
  for (const Host& host : plan.mesh.hosts) {
    const auto found = host.address ? chosen.find({*host.address}) : chosen.end();
    if (found != chosen.end()) links[host.id] = found->second;
  }
  return links;
}

}  // namespace mesh
