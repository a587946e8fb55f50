#include "mesh/routing/local_repair.hpp"

#include <algorithm>
#include <set>

#include "mesh/routing/pins.hpp"

namespace mesh {
namespace {

bool is_birds(const Route& route) { return route.protocol == RTPROT_BIRD && is_ours(route); }

// This host's cables to one neighbour.
struct CablesTo {
  std::vector<int> link_ids;
  std::set<int> interfaces;  // Of those that can hold routes, by index.
  std::vector<Route> ways;   // By those that may carry anything, best first; to nowhere yet.
  bool is_lately_dead = false;
};

std::map<std::size_t, CablesTo> cables_by_neighbour(const HostPlan& plan, const Exits& exits) {
  std::map<std::size_t, CablesTo> all;
  for (const Attachment& cable : attachments(plan)) {
    if (carries_transit(plan.mesh, cable.link)) {
      all[cable.far.host].link_ids.push_back(cable.link.id);
    }
  }
  for (auto& [neighbour, cables] : all) {
    std::ranges::sort(cables.link_ids);
    cables.ways = ways_by(cables.link_ids, exits, 0, kShortestMetric);
    std::ranges::sort(cables.ways, {}, &Route::metric);
    for (const int id : cables.link_ids) {
      if (!exits.contains(id)) continue;
      cables.interfaces.insert(exits.at(id).interface_index);
      cables.is_lately_dead |= exits.at(id).lately_dead;
    }
  }
  return all;
}

// Where BIRD still leads into a dead cable that has a parallel one.
void add_parallel_routes(const std::map<std::size_t, CablesTo>& neighbours, const Network& network,
                         std::vector<Route>& routes) {
  for (const auto& [neighbour, cables] : neighbours) {
    if (cables.ways.empty()) continue;
    for (const Route& birds : network.routes) {
      if (!is_birds(birds) || !cables.interfaces.contains(birds.interface_index) ||
          std::ranges::count(cables.ways, birds.interface_index, &Route::interface_index) > 0) {
        continue;
      }
      Route& route = routes.emplace_back(cables.ways.front());
      route.table = kBirdTable;
      route.destination = birds.destination;
      route.metric = kDetourMetric;
      route.source = birds.source;
      route.mtu = birds.mtu;
    }
  }
}

// An escape holds only for as long as BIRD's route is the one that it was worked out for.
class EscapeRoutes {
 public:
  EscapeRoutes(const HostPlan& plan, const std::map<std::size_t, CablesTo>& neighbours,
               const Network& network)
      : plan_(plan),
        neighbours_(neighbours),
        birds_(bird_exits(network)),
        sink_(network.dummy()->index),
        mtu_(*smallest_mtu(plan)) {
    const std::uint32_t own_table = turn_table(plan.mesh.hosts[plan.self].id);
    for (const Route& route : network.routes) {
      if (route.table == own_table) turned_.insert(route.destination);
    }
  }

  void add(const Escape& escape) {
    const CablesTo& usual = neighbours_.at(escape.parent);
    const auto birds = birds_.find({address_of(escape.destination)});
    // The kernel deletes BIRD's routes with their interface.
    const bool holds =
        birds == birds_.end() ? usual.interfaces.empty() : usual.interfaces.contains(birds->second);
    if (holds) {
      for (const int id : usual.link_ids) add_way_down(escape, descent_table(id));
    }
    // When a host dies, BIRD's first new route may lead to it through another of its neighbours.
    const bool lingers = usual.is_lately_dead && turned_.contains({address_of(escape.destination)});
    if (usual.ways.empty() && (holds || lingers)) add_turns(escape);
  }

  void move_into(RoutesAndRules& all) {
    std::ranges::move(routes_, std::back_inserter(all.routes));
    std::ranges::move(rules_, std::back_inserter(all.rules));
  }

 private:
  Ipv4 address_of(std::size_t host) const { return *plan_.mesh.hosts[host].address; }

  void add_to(const Escape& escape, std::uint32_t table, Route route) {
    route.table = table;
    for (const Cidr target : prefixes_of(plan_.mesh.hosts[escape.destination])) {
      route.destination = target;
      routes_.push_back(route);
    }
  }

  // Packets end in mesh0. An `unreachable` route would also make rp_filter drop those that come
  // from that destination.
  void add_sink(const Escape& escape, std::uint32_t table) {
    add_to(escape, table,
           {.metric = kUnreachableMetric, .scope = RT_SCOPE_LINK, .interface_index = sink_});
  }

  void add_way_down(const Escape& escape, std::uint32_t table) {
    for (const Route& way : neighbours_.at(escape.instead).ways) add_to(escape, table, way);
    add_sink(escape, table);
  }

  void add_turns(const Escape& escape) {
    add_sink(escape, kTransitTable);
    const std::vector<Route>& ways = neighbours_.at(escape.instead).ways;
    if (ways.empty()) return;
    for (const std::size_t source : escape.sources) {
      const std::uint32_t table = turn_table(plan_.mesh.hosts[source].id);
      for (const Cidr from : prefixes_of(plan_.mesh.hosts[source])) {
        rules_.insert({kTurnPriority, table, "", from});
      }
      add_to(escape, table, ways.front());
    }
    const std::uint32_t table = turn_table(plan_.mesh.hosts[plan_.self].id);
    rules_.insert({kTurnPriority, table, kOwnPackets});
    for (const Cidr from : plan_.mesh.hosts[plan_.self].networks) {
      rules_.insert({kTurnPriority, table, "", from});
    }
    Route own = ways.front();
    own.source = address_of(plan_.self);
    own.mtu = mtu_;
    add_to(escape, table, own);
  }

  const HostPlan& plan_;
  const std::map<std::size_t, CablesTo>& neighbours_;
  BirdExits birds_;
  int sink_;
  int mtu_;
  std::set<Cidr> turned_;  // The destinations whose packets are being turned already.
  std::vector<Route> routes_;
  std::set<RoutingRule> rules_;
};

std::vector<RoutingRule> descent_rules(const HostPlan& plan, const Network& network) {
  std::vector<RoutingRule> rules;
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface == nullptr || !carries_transit(plan.mesh, cable.link)) continue;
    rules.push_back({kDescentPriority, descent_table(cable.link.id), interface->name});
  }
  return rules;
}

}  // namespace

LocalRepair plan_local_repair(const HostPlan& plan) {
  if (plan.mesh.routing != Routing::Bird) return {};
  if (auto ring = ring_of(plan)) return {.costs = ring_costs(plan), .ring = std::move(ring)};
  if (const auto paths = ShortestPaths::of(plan.mesh)) {
    return {.costs = paths->costs(), .escapes = escapes_of(plan.self, *paths, plan.mesh)};
  }
  LocalRepair none;
  for (const Link& link : plan.mesh.links) none.costs[link.id] = 1;
  return none;
}

BirdExits bird_exits(const Network& network) {
  BirdExits exits;
  for (const Route& route : network.routes) {
    if (is_birds(route)) exits.emplace(route.destination, route.interface_index);
  }
  return exits;
}

RoutesAndRules repair_routes(const HostPlan& plan, const LocalRepair& repair,
                             const Network& network, const Exits& exits,
                             std::optional<Ipv4> source) {
  RoutesAndRules all;
  if (plan.mesh.routing != Routing::Bird) return all;
  if (repair.ring) {
    all = {ring_routes(plan, *repair.ring, exits, source), ring_rules(plan, *repair.ring, network)};
  }
  if (!repair.escapes.empty()) all.rules = descent_rules(plan, network);
  if (!source) return all;

  const auto neighbours = cables_by_neighbour(plan, exits);
  add_parallel_routes(neighbours, network, all.routes);
  // Pins may send a packet from a parent to its child, which must not take it for a turned one.
  if (repair.escapes.empty() || !network.dummy()->up ||
      std::ranges::any_of(network.routes, is_pin)) {
    return all;
  }
  EscapeRoutes routes{plan, neighbours, network};
  for (const Escape& escape : repair.escapes) routes.add(escape);
  routes.move_into(all);
  return all;
}

}  // namespace mesh
