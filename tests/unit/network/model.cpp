#include "tests/unit/network/model.hpp"

#include <algorithm>
#include <stdexcept>

#include "mesh/base/text.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/network/tear_down.hpp"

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

std::vector<std::string> Machine::follow(const HostPlan& plan, const std::set<int>& trusted,
                                         const std::set<int>& dead) {
  Repairs repairs;
  if (plan != repair_is_for_) repair_ = plan_local_repair(plan);
  repair_is_for_ = plan;
  Reconciler{system}.reconcile(
      [&] { return observe(WhichRoutes::Meshd); },
      [&](const Network& now) { return desired_network(plan, repair_, now, {trusted, dead}); },
      repairs);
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
  for (const RoutingRule& rule : network.rules) {
    if (!rule.incoming.empty() && rule.incoming != (entry ? entry->name : kOwnPackets)) continue;
    if ((rule.from && !(source && rule.from->contains(*source))) ||
        (rule.to && !rule.to->contains(address))) {
      continue;
    }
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
