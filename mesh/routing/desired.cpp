#include "mesh/routing/desired.hpp"

#include <algorithm>

#include "mesh/routing/exits.hpp"
#include "mesh/routing/pins.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

// The kernel takes the larger of the interface's value and `all`'s for the arp_ and rp_ ones, so
// each is the largest that does the job, and a strict host cannot override it.
const Sysctls kRoutedSysctls = {
    {"arp_announce", 2},  // Ask from the link address, which the neighbour knows on the cable.
    {"arp_ignore", 3},    // Answer for the host address, which is on another interface.
    {"ignore_routes_with_linkdown", 1},
    {"rp_filter", 2},  // Detoured packets come in by another cable than the replies leave by.
};

// By default the kernel hashes addresses alone, and all flows between two hosts take one cable.
constexpr int kHashByPorts = 1;
constexpr int kHashByChosenFields = 3;  // Whoever set that knows what they want.

bool is_addressed(const Interface* interface, Cidr address, const Network& network) {
  return interface != nullptr && network.has({interface->index, address});
}

RoutingRule transit_rule(const Interface& interface) {
  return {kTransitTable, kTransitTable, interface.name};
}

// Hosts with a VRF move the kernel's own such rule behind ours. The transit table would then refuse
// all that comes for the host itself.
RoutingRule local_rule(const Interface& interface) {
  return {kLocalPriority, RT_TABLE_LOCAL, interface.name};
}

void add_fences(const HostPlan& plan, const Network& network, std::vector<Route>& routes) {
  const auto fence = [&](std::uint32_t table, Cidr cidr, std::uint8_t scope = RT_SCOPE_UNIVERSE) {
    routes.push_back({table, cidr, kUnreachableMetric, RTN_UNREACHABLE, scope});
  };
  for (const Cidr cidr : mesh_networks(plan)) {
    // The kernel looks for a gateway among routes of link scope only. It would pass over a wider
    // fence, find the unused route behind it, and send that gateway's packets into mesh0.
    fence(RT_TABLE_MAIN, cidr, cidr == plan.mesh.host_network ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE);
    fence(kTransitTable, cidr);
  }
  // The main table knows where the host's own networks are.
  for (const Cidr own : plan.mesh.hosts[plan.self].networks) {
    routes.push_back({kTransitTable, own, kShortestMetric, RTN_THROW});
  }
  // A host that forwards of its own accord has containers or guests, whose replies must pass.
  if (!network.forwards) fence(kTransitTable, {Ipv4{}, 0});
}

// cephadm knows a host's networks only by routes of this shape. The fence outranks it.
void add_unused_network_route(const Plan& plan, const Interface& dummy, Ipv4 source,
                              std::vector<Route>& routes) {
  if (!dummy.up || !plan.host_network.contains(source)) return;
  routes.push_back({.destination = plan.host_network,
                    .metric = kUnusedMetric,
                    .scope = RT_SCOPE_LINK,
                    .interface_index = dummy.index,
                    .source = source});
}

// To a neighbour there is no gateway, or the kernel's RDMA address resolution would fail.
Route route_by(const Way& way, const Exit& exit, bool to_neighbour) {
  return {.metric = exit.metric(way.metric),
          .scope = static_cast<std::uint8_t>(to_neighbour ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE),
          .interface_index = exit.interface_index,
          .gateway = to_neighbour ? std::nullopt : std::optional{exit.far},
          .mtu = way.mtu < exit.mtu ? way.mtu : 0};
}

// Over the trusted cables that are equal to the best. The routes over each alone stay behind it.
std::optional<Route> balanced_route(const HostPlan& plan, const Destination& destination,
                                    const Exits& exits, bool to_host) {
  if (!plan.mesh.balances) return std::nullopt;
  Route balanced;
  std::vector<NextHop> spread;
  std::optional<std::size_t> best;
  for (const Way& way : destination.ways) {
    const auto exit = exits.find(plan.mesh.links[way.link].id);
    if (way.detour() || exit == exits.end() || !exit->second.trusted || exit->second.drained) {
      continue;
    }
    if (!best) best = way.link;
    if (!are_equal_parallels(plan, *best, way.link)) continue;
    balanced = route_by(way, exit->second, to_host && way.next_host == destination.host);
    spread.push_back(
        {std::exchange(balanced.interface_index, 0), std::exchange(balanced.gateway, {})});
  }
  if (spread.size() < 2) return std::nullopt;
  balanced.metric = kBalanceMetric;
  balanced.spread = std::move(spread);
  return balanced;
}

void add_host_routes(const HostPlan& plan, const Drained& drained, const Exits& exits,
                     std::optional<Ipv4> source, std::vector<Route>& routes) {
  // A cable's ends never detour each other's address on it: that is where RDMA connects to.
  std::set<Cidr> on_own_cables;
  for (const Attachment& cable : attachments(plan)) {
    on_own_cables.insert({cable.far.address.address});
  }

  const auto add_way = [&](Cidr target, const Route& shape, bool is_detour) {
    const auto add = [&](std::uint32_t table, std::optional<Ipv4> from) {
      Route& route = routes.emplace_back(shape);
      route.table = table;
      route.destination = target;
      route.source = from;
    };
    // Forwarded packets take no detour, so they cannot loop.
    if (!is_detour) add(kTransitTable, std::nullopt);
    if (!source || on_own_cables.contains(target)) return;
    add(RT_TABLE_MAIN, source);
    // BIRD's table is read first. There a trusted cable outranks whatever BIRD says.
    if (plan.mesh.routing == Routing::Bird && shape.metric < kBirdMetric) add(kBirdTable, source);
  };
  // The target is one of the host's own addresses, or else a network behind it.
  const auto add_target = [&](const Destination& destination, Cidr target, bool is_on_host) {
    for (const Way& way : destination.ways) {
      const auto exit = exits.find(plan.mesh.links[way.link].id);
      if (exit == exits.end()) continue;
      add_way(target, route_by(way, exit->second, is_on_host && way.next_host == destination.host),
              way.detour());
    }
    if (const auto route = balanced_route(plan, destination, exits, is_on_host)) {
      add_way(target, *route, false);
    }
  };
  for (const Destination& destination : destinations(plan, drained)) {
    for (const Ipv4 address : destination.addresses) add_target(destination, {address}, true);
    for (const Cidr network : plan.mesh.hosts[destination.host].networks) {
      add_target(destination, network, false);
    }
  }
}

// This host's other cables to the same neighbour, by id.
std::vector<int> parallels_of(const Attachment& cable, const HostPlan& plan) {
  std::vector<int> ids;
  if (!carries_transit(plan.mesh, cable.link)) return ids;
  for (const Attachment& other : attachments(plan)) {
    if (other.far.host == cable.far.host && other.link.id != cable.link.id) {
      ids.push_back(other.link.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

bool has_parallels(const HostPlan& plan) {
  return std::ranges::any_of(attachments(plan), [&](const Attachment& cable) {
    return !parallels_of(cable, plan).empty();
  });
}

// Answers to probes must stay on their cable, or a cable that fails one way would pass for sound.
RoutingRule cable_rule(const Attachment& cable) {
  return {kTransitTable, kCableTable, "", Cidr{cable.near.address.address},
          Cidr{cable.far.address.address}};
}

// The kernel picks an RDMA connection's port by the route to its address, so a new connection to
// the far end of a failed cable can take a parallel one. It then comes from that cable's address,
// which the far end needs to accept it. Only a dead cable is left: a server that listens on that
// one address refuses what comes by another device.
void add_stand_in_routes(const HostPlan& plan, const Exits& exits, std::vector<Route>& routes) {
  for (const Attachment& cable : attachments(plan)) {
    std::vector<int> ids = parallels_of(cable, plan);
    if (ids.empty()) continue;
    routes.push_back(
        {kCableTable, {cable.far.address.address}, kUnreachableMetric, RTN_UNREACHABLE});
    ids.insert(ids.begin(), cable.link.id);
    for (std::uint32_t rank = 0; rank < ids.size(); ++rank) {
      const auto exit = exits.find(ids[rank]);
      if (exit == exits.end()) continue;
      Route route{.destination = {cable.far.address.address},
                  .metric = kShortestMetric + rank + (exit->second.dead ? kDemotion : 0),
                  .scope = RT_SCOPE_LINK,
                  .interface_index = exit->second.interface_index,
                  .source = exit->second.near.address};
      routes.push_back(route);
      if (rank > 0) continue;
      route.table = kCableTable;
      route.metric = kShortestMetric;
      routes.push_back(route);
    }
  }
}

// With the rules that only some of those routes need.
RoutesAndRules desired_routes(const HostPlan& plan, const LocalRepair& repair,
                              const Network& network, const Trust& trust) {
  std::vector<Route> routes;
  Exits exits;
  for (const Attachment& cable : attachments(plan)) {
    const Interface* interface = network.interface(cable.port);
    if (!is_addressed(interface, cable.near.address, network) || !interface->up) continue;
    const Exit exit{interface->index,
                    cable.near.address,
                    cable.far.address.address,
                    cable.wiring.mtu,
                    trust.trusted.contains(cable.link.id),
                    trust.dead.contains(cable.link.id),
                    trust.drained.link_ids.contains(cable.link.id),
                    trust.lately_dead.contains(cable.link.id)};
    exits[cable.link.id] = exit;
    // Pins are for `apply` to make and remove, unless their cable fails.
    std::ranges::copy_if(network.routes, std::back_inserter(routes), [&](const Route& route) {
      return is_pin(route) && route.interface_index == exit.interface_index && exit.trusted;
    });
    // Stands in for the kernel's own route to the cable, which nothing puts back once deleted.
    routes.push_back({.destination = exit.near.network(),
                      .metric = exit.metric(kShortestMetric),
                      .scope = RT_SCOPE_LINK,
                      .interface_index = exit.interface_index,
                      .source = exit.near.address});
  }
  auto source = plan.mesh.hosts[plan.self].address;
  if (!is_addressed(network.dummy(), {*source}, network)) source.reset();
  add_host_routes(plan, trust.drained, exits, source, routes);
  add_stand_in_routes(plan, exits, routes);
  add_fences(plan, network, routes);
  if (source) add_unused_network_route(plan.mesh, *network.dummy(), *source, routes);
  RoutesAndRules all = repair_routes(plan, repair, network, exits, source);
  std::ranges::move(routes, std::back_inserter(all.routes));
  std::ranges::sort(all.routes);
  return all;
}

// UCX uses an interface for a peer only if, in some table, it has as narrow a route to that peer as
// any other interface has. Its packets then take the real routes.
std::vector<Route> desired_hints(const HostPlan& plan, const Interface* dummy) {
  std::vector<Route> hints;
  if (dummy == nullptr || !dummy->up) return hints;
  for (std::size_t i = 0; i < plan.mesh.hosts.size(); ++i) {
    const Host& host = plan.mesh.hosts[i];
    if (i == plan.self || !host.managed()) continue;
    hints.push_back({.table = kHintTable,
                     .destination = {*host.address},
                     .scope = RT_SCOPE_LINK,
                     .interface_index = dummy->index});
  }
  std::ranges::sort(hints);
  return hints;
}

// No packet leaves by mesh0, but tunnels from the host address take their size from its MTU. A
// dummy that someone else made keeps its own, which `destroy` would not put back.
InterfaceSetup dummy_setup(const HostPlan& plan, const Interface* dummy) {
  return {.address = {*plan.mesh.hosts[plan.self].address},
          .mtu = dummy != nullptr && is_ours(*dummy) ? smallest_mtu(plan) : std::nullopt};
}

}  // namespace

DesiredNetwork desired_network(const HostPlan& plan, const LocalRepair& repair,
                               const Network& network, const Trust& trust) {
  const bool routed = plan.mesh.routing != Routing::None;
  DesiredNetwork desired;
  if (routed) {
    auto [routes, rules] = desired_routes(plan, repair, network, trust);
    desired = {.routes = std::move(routes),
               .rules = std::move(rules),
               .hints = desired_hints(plan, network.dummy())};
  }
  if (plan.mesh.balances && has_parallels(plan)) {
    desired.hash_policy =
        network.hash_policy == kHashByChosenFields ? kHashByChosenFields : kHashByPorts;
  }
  desired.interfaces[kDummyName] = dummy_setup(plan, network.dummy());
  for (const Attachment& cable : attachments(plan)) {
    InterfaceSetup& setup = desired.interfaces[to_string(cable.port)];
    // Without promote_secondaries, removing our address would take others' in its subnet along.
    setup = {cable.near.address, cable.wiring.mode, cable.wiring.mtu, {{"promote_secondaries", 1}}};
    // Of two interfaces that hear a question, only the one that leads back to the asker answers.
    if (cable.wiring.has_twins) setup.sysctls["arp_filter"] = 1;
    const Interface* interface = network.interface(cable.port);
    if (!routed || interface == nullptr || !carries_transit(plan.mesh, cable.link)) continue;
    setup.sysctls.insert(kRoutedSysctls.begin(), kRoutedSysctls.end());
    if (repair.sends_packets_back()) setup.sysctls["accept_local"] = 1;  // The host's own too.
    const RoutingRule rule = transit_rule(*interface);
    desired.rules.insert(desired.rules.end(), {local_rule(*interface), rule});
    if (!parallels_of(cable, plan).empty()) desired.rules.push_back(cable_rule(cable));
    if (std::ranges::binary_search(network.rules, rule)) setup.sysctls["forwarding"] = 1;
  }
  if (plan.mesh.routing == Routing::Bird) desired.rules.push_back({kBirdTable, kBirdTable});
  std::ranges::sort(desired.rules);
  return desired;
}

bool is_in_use(const Attachment& cable, const Network& network) {
  const Interface* interface = network.interface(cable.port);
  if (!is_addressed(interface, cable.near.address, network) || !interface->carrier) return false;
  return std::ranges::none_of(network.routes, [&](const Route& route) {
    return route.protocol == kRouteProtocol && route.table == RT_TABLE_MAIN &&
           route.interface_index == interface->index && route.metric >= kDemotion;
  });
}

}  // namespace mesh
