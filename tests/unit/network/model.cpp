#include "tests/unit/network/model.hpp"

#include <algorithm>
#include <stdexcept>

#include "mesh/base/text.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/network/reconciler.hpp"

namespace mesh::model {
HostPlan plan_of(std::size_t hosts, const std::vector<Cable>& cables, Routing routing) {
  HostPlan plan{.mesh = {.host_network = kDefaultHostNetwork,
                         .link_network = kDefaultLinkNetwork,
                         .suffix = "-ib",
                         .routing = routing}};
  for (int id = 1; id <= static_cast<int>(hosts); ++id) {
    plan.mesh.hosts.push_back(
        {"h" + std::to_string(id), id, host_address(kDefaultHostNetwork, id)});
  }
  int id = 0;
  for (const Cable& cable : cables) {
    ++id;
    const auto end = [&](std::size_t host, std::size_t side) {
      return Endpoint{host, "", link_address(kDefaultLinkNetwork, id, side)};
    };
    const auto guid = [&](int side) { return sm::Guid{static_cast<std::uint64_t>(2 * id + side)}; };
    plan.mesh.links.push_back({id, {end(cable.first, 0), end(cable.second, 1)}});
    plan.wiring.push_back(
        {{guid(0), guid(1)}, cable.mtu > 4092 ? Mode::Connected : Mode::Datagram, cable.mtu});
  }
  return plan;
}

HostPlan storable(HostPlan plan) {
  for (Link& link : plan.mesh.links) {
    for (Endpoint& end : link.ends) end.port = std::to_string(link.id);
  }
  plan.digest = digest("t");
  return plan;
}

HostPlan with_networks(HostPlan plan) {
  for (Host& host : plan.mesh.hosts) {
    host.networks = {parse_cidr("10.10." + std::to_string(host.id) + ".0/24").value()};
  }
  return plan;
}

std::set<int> all_links(const HostPlan& plan) {
  std::set<int> ids;
  for (const Link& link : plan.mesh.links) ids.insert(link.id);
  return ids;
}

MeshState state_of(const HostPlan& plan, const std::set<int>& trusted, const std::set<int>& dead) {
  MeshState state;
  const auto& hosts = plan.mesh.hosts;
  for (std::size_t i = 0; i < plan.mesh.links.size(); ++i) {
    const Link& link = plan.mesh.links[i];
    if (!is_routed(plan.mesh, link)) continue;
    const Liveness unless_up = dead.contains(link.id) ? Liveness::Down : Liveness::Settling;
    for (const std::size_t side : {0U, 1U}) {
      if (!hosts[link.ends[side].host].managed()) continue;
      const bool is_stub = !hosts[link.ends[1 - side].host].managed();
      const Ipv4 host = *hosts[link.ends[side].host].address;
      state[host].host = host;
      state[host].ends.push_back({.near = link.ends[side].address.address,
                                  .far = link.ends[1 - side].address.address,
                                  .neighbour = *hosts[link.ends[1 - side].host].address,
                                  .link_id = static_cast<std::uint16_t>(link.id),
                                  .mtu = static_cast<std::uint16_t>(plan.wiring[i].mtu),
                                  .liveness = trusted.contains(link.id) ? Liveness::Up : unless_up,
                                  .has_adjacency = !dead.contains(link.id) && !is_stub,
                                  .is_stub = is_stub});
    }
  }
  return state;
}

Choices choices_in(const MeshState& state, const HostPlan& plan) {
  Choices choices{.standby = Graph{plan, {}}.ways()};
  std::vector<Ipv4> neighbours;
  for (const EndState& end : state.at(*plan.mesh.hosts[plan.self].address).ends) {
    neighbours.push_back(end.neighbour);
    if (end.liveness == Liveness::Up) choices.trusted.insert(end.link_id);
    if (end.liveness == Liveness::Down) choices.dead.insert(end.link_id);
  }
  const Graph graph{plan, state};
  for (const auto& [host, ways] : graph.ways()) {
    advance(choices.next_hops[host], host, ways, neighbours, graph,
            [](Ipv4) { return Word::Ready; });
  }
  return choices;
}

std::vector<std::string> Machine::follow(const HostPlan& plan, const std::set<int>& trusted,
                                         const std::set<int>& dead) {
  return follow_state(plan, state_of(plan, trusted, dead));
}

std::vector<std::string> Machine::follow_state(const HostPlan& plan, const MeshState& state) {
  Repairs repairs;
  const Choices choices = choices_in(state, plan);
  Reconciler{system}.reconcile(
      [&] { return observe(WhichRoutes::Meshd); },
      [&](const Network& now) { return desired_network(plan, now, choices); }, repairs);
  if (!repairs.problems.empty()) throw std::runtime_error(repairs.problems.front());
  return std::exchange(made, {});
}

std::vector<std::string> Machine::tear_down() {
  mesh::tear_down(system);
  return std::exchange(made, {});
}

const Route* Machine::look_up_in(std::uint32_t table, Ipv4 address) const {
  const Route* best = nullptr;
  for (const Route& route : std::ranges::equal_range(network.routes, table, {}, &Route::table)) {
    if (!route.destination.contains(address)) continue;
    const Interface* exit = network.interface(route.interface_index);
    if (exit != nullptr && !exit->carrier && exit->sysctls.at("ignore_routes_with_linkdown") == 1) {
      continue;
    }
    if (best == nullptr || std::pair{-route.destination.length, route.metric} <
                               std::pair{-best->destination.length, best->metric}) {
      best = &route;
    }
  }
  return best;
}

const Route* Machine::look_up(Ipv4 address, int incoming, std::optional<Ipv4> source) const {
  const Interface* const entry = network.interface(incoming);
  for (std::uint32_t first = 0; const RoutingRule& rule : network.rules) {
    if (rule.priority < first || rule.has_other_terms) continue;
    if (!rule.incoming.empty() && rule.incoming != (entry ? entry->name : "lo")) continue;
    if ((rule.from && !(source && rule.from->contains(*source))) ||
        (rule.to && !rule.to->contains(address))) {
      continue;
    }
    first = rule.jumps_to;
    const Route* const route = look_up_in(rule.table, address);
    if (route != nullptr && route->type != RTN_THROW) return route;
  }
  return look_up_in(RT_TABLE_MAIN, address);
}

std::vector<std::string> Machine::routes(std::uint32_t table, const char* destination) const {
  std::vector<std::string> found;
  for (const Route& route : network.routes) {
    if (route.table == table && route.destination == parse_cidr(destination)) {
      found.push_back(to_string(route, network));
    }
  }
  return found;
}

}  // namespace mesh::model
