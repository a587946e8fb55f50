#include "mesh/routing/tables.hpp"

#include <algorithm>
#include <optional>

#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

constexpr std::size_t kMostStandbys = 3;

bool is_addressed(const Interface* interface, Cidr address, const Network& network) {
  return interface != nullptr && network.has({interface->index, address});
}

class Tables {
 public:
  Tables(const HostPlan& plan, const Network& network, const Choices& choices)
      : plan_(plan),
        mesh_(plan.mesh),
        network_(network),
        choices_(choices),
        cables_(attachments(plan)),
        leaves_far_hosts_to_bird_(mesh_.routing == Routing::Bird && !is_small(mesh_)) {
    const Ipv4 self = *mesh_.hosts[plan.self].address;
    if (is_addressed(network.dummy(), {self}, network)) source_ = self;
    for (const Attachment& cable : cables_) {
      far_ends_.insert(cable.far.address.address);
      const Host& far = mesh_.hosts[cable.far.host];
      if (far.address) transit_tables_[*far.address] = transit_table(far.id);
      const Interface* const interface = network.interface(cable.port);
      if (is_addressed(interface, cable.near.address, network) && interface->up) {
        usable_.emplace(cable.near.address.address, Usable{cable, interface->index});
      }
    }
  }

  std::vector<Route> routes() && {
    for (const Attachment& cable : cables_) add_cable(cable);
    const auto addresses = addresses_by_host(mesh_);
    for (std::size_t host = 0; host < mesh_.hosts.size(); ++host) {
      const Host& other = mesh_.hosts[host];
      // By a gateway, so that its ARP settings do not matter.
      if (other.address && !other.managed()) add_target({{*other.address}, host, false});
      if (host == plan_.self || !other.managed()) continue;
      for (const Ipv4 address : addresses[host]) {
        if (!far_ends_.contains(address)) add_target({{address}, host, true});
      }
      for (const Cidr behind : other.networks) add_target({behind, host, false});
    }
    add_soft_paths();
    add_fences();
    add_route_for_cephadm();
    std::ranges::sort(routes_);
    return std::move(routes_);
  }

 private:
  struct Usable {
    const Attachment& cable;
    int interface_index;
  };
  struct Target {
    Cidr prefix;
    std::size_t host;
    bool is_on_host;  // Or else behind it.
  };

  void add(Route route, std::uint32_t table, std::optional<Ipv4> source = {}) {
    route.table = table;
    route.source = source;
    routes_.push_back(std::move(route));
  }

  void add_cable(const Attachment& cable) {
    const auto own = usable_.find(cable.near.address.address);
    if (own != usable_.end()) {
      // Stands in for the kernel's own route to the cable, which nothing puts back once deleted.
      add({.destination = cable.near.address.network(),
           .metric = kChosenMetric + (choices_.trusted.contains(cable.link.id) ? 0 : kDemotion),
           .scope = RT_SCOPE_LINK,
           .interface_index = own->second.interface_index},
          RT_TABLE_MAIN, cable.near.address.address);
    }
    if (carries_transit(mesh_, cable.link)) add_far_end(cable);
  }

  // A cable's far address is where RDMA connects to, so it takes no detour. The kernel picks a
  // connection's port by the route, and so a parallel cable can stand in. The connection then comes
  // from that cable's address, which the far end needs to accept it. Only a dead cable is left: a
  // server that listens on that one address refuses what comes by another device.
  void add_far_end(const Attachment& cable) {
    const Cidr far{cable.far.address.address};
    std::vector<int> ids = parallels_of(cable, plan_);
    const bool may_move = has_standby(cable, plan_);
    if (may_move) routes_.push_back({kCableTable, far, kUnreachableMetric, RTN_UNREACHABLE});
    ids.insert(ids.begin(), cable.link.id);
    for (const auto& [near, exit] : usable_) {
      const int id = exit.cable.link.id;
      const auto rank = static_cast<std::uint32_t>(std::ranges::find(ids, id) - ids.begin());
      if (rank == ids.size()) continue;
      Route route{.destination = far,
                  .metric = kChosenMetric + rank,
                  .scope = RT_SCOPE_LINK,
                  .interface_index = exit.interface_index};
      if (may_move && rank == 0) add(route, kCableTable, near);
      if (may_move && choices_.dead.contains(id)) route.metric += kDemotion;
      if (may_move) add(route, RT_TABLE_MAIN, near);
      for (const auto& [from, table] : transit_tables_) {
        if (from != mesh_.hosts[cable.far.host].address) add(route, table);
      }
    }
  }

  // A route that is idle still serves the kernel, which accepts a connection only if it has a way
  // back by the same interface.
  void add_soft_paths() {
    const auto tunnel = std::ranges::find(network_.interfaces, kRdmaInterface, &Interface::name);
    if (tunnel == network_.interfaces.end() || !tunnel->up) return;
    std::set<Route> locals;
    for (const SoftPath& path : soft_paths(mesh_, plan_.self)) {
      // The address must outlast its own interface, which on Thunderbolt goes with the cable.
      const Route local{.table = RT_TABLE_LOCAL,
                        .destination = {path.near},
                        .metric = kChosenMetric,
                        .type = RTN_LOCAL,
                        .scope = RT_SCOPE_HOST,
                        .interface_index = tunnel->index};
      if (locals.insert(local).second) routes_.push_back(local);
      if (!std::ranges::binary_search(network_.routes, local)) continue;
      Route route{.destination = {path.far},
                  .metric = kIdleSoftRoceMetric,
                  .scope = RT_SCOPE_LINK,
                  .interface_index = tunnel->index};
      if (path.link_id) add(route, kCableTable, path.near);
      if (!path.link_id || choices_.rdma_detoured.contains(*path.link_id)) {
        route.metric = kSoftRoceMetric;
      }
      add(route, RT_TABLE_MAIN, path.near);
      if (!path.link_id && mesh_.routing == Routing::Bird) add(route, kBirdTable, path.near);
    }
  }

  void add_target(const Target& target) {
    const Ipv4 host = *mesh_.hosts[target.host].address;
    const auto hops = choices_.next_hops.find(host);
    const bool is_chosen = hops != choices_.next_hops.end();
    if (is_chosen && hops->second.forwarded) {
      for (const auto& [from, exits] : *hops->second.forwarded) {
        if (!transit_tables_.contains(from)) continue;
        for (const Route& route : routes_by(exits, target)) add(route, transit_tables_.at(from));
      }
    } else {
      keep_forwarded(target.prefix);
    }
    if (!source_) return;
    if (is_chosen) add_own(hops->second.own, target);
    if (const auto ways = choices_.standby.find(host); ways != choices_.standby.end()) {
      for (std::uint32_t rank = 0; rank < std::min(ways->second.size(), kMostStandbys); ++rank) {
        const Way& way = ways->second[rank];
        const auto route = route_by({way.cable, way.mtu}, target, kStandbyMetric + rank);
        if (route) add(*route, RT_TABLE_MAIN, source_);
      }
    }
  }

  void add_own(const Exits& exits, const Target& target) {
    // BIRD's table is read first. Its routes have a gateway even to a neighbour.
    const bool outranks_bird =
        mesh_.routing == Routing::Bird && !exits.empty() && leads_straight(exits.front(), target);
    for (const Route& route : routes_by(exits, target)) {
      add(route, RT_TABLE_MAIN, source_);
      if (outranks_bird) add(route, kBirdTable, source_);
    }
  }

  void keep_forwarded(Cidr prefix) {
    for (const auto& [from, table] : transit_tables_) {
      const auto place = [](const Route& route) {
        return std::pair{route.table, route.destination};
      };
      for (const Route& route :
           std::ranges::equal_range(network_.routes, std::pair{table, prefix}, {}, place)) {
        if (is_meshds(route) && route.metric < kUnreachableMetric && route.type == RTN_UNICAST) {
          routes_.push_back(route);
        }
      }
    }
  }

  bool leads_straight(const Exit& exit, const Target& target) const {
    const auto usable = usable_.find(exit.cable);
    return usable != usable_.end() && usable->second.cable.far.host == target.host;
  }

  // To a neighbour there is no gateway, or the kernel's RDMA address resolution would fail.
  std::optional<Route> route_by(const Exit& exit, const Target& target,
                                std::uint32_t metric) const {
    const bool is_straight = leads_straight(exit, target);
    if (!usable_.contains(exit.cable) || (leaves_far_hosts_to_bird_ && !is_straight)) return {};
    const auto& [cable, interface_index] = usable_.at(exit.cable);
    const bool is_on_link = is_straight && target.is_on_host;
    return Route{.destination = target.prefix,
                 .metric = metric,
                 .scope = static_cast<std::uint8_t>(is_on_link ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE),
                 .interface_index = interface_index,
                 .gateway = is_on_link ? std::nullopt : std::optional{cable.far.address.address},
                 .mtu = exit.mtu < cable.wiring.mtu ? exit.mtu : 0};
  }

  // One by each cable, and ahead of them one by all that share the load.
  std::vector<Route> routes_by(const Exits& exits, const Target& target) const {
    std::vector<Route> routes;
    std::vector<NextHop> spread;
    const Wiring* first = nullptr;
    for (std::uint32_t metric = kChosenMetric; const Exit& exit : exits) {
      const auto route = route_by(exit, target, metric++);
      if (!route) continue;
      routes.push_back(*route);
      const Wiring& wiring = usable_.at(exit.cable).cable.wiring;
      if (first == nullptr) first = &wiring;
      if (mesh_.balances && exit.equals_first && wiring.mode == first->mode &&
          wiring.mtu == first->mtu) {
        spread.push_back({route->interface_index, route->gateway});
      }
    }
    if (spread.size() < 2) return routes;
    routes.push_back({.destination = target.prefix,
                      .metric = kBalanceMetric,
                      .scope = routes.front().scope,
                      .mtu = routes.front().mtu,
                      .spread = std::move(spread)});
    return routes;
  }

  void add_fences() {
    const auto fence = [](Cidr cidr, std::uint8_t scope = RT_SCOPE_UNIVERSE) {
      return Route{RT_TABLE_MAIN, cidr, kUnreachableMetric, RTN_UNREACHABLE, scope};
    };
    const Interface* const dummy = network_.dummy();
    std::vector<Route> in_transit;
    for (const Cidr cidr : mesh_networks(plan_)) {
      // The kernel looks for a gateway among routes of link scope only. It would pass over a wider
      // fence, find the unused route behind it, and send that gateway's packets into mesh0.
      routes_.push_back(
          fence(cidr, cidr == mesh_.host_network ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE));
      // rp_filter looks for a forwarded packet's source in the table of the neighbour that it goes
      // to. With `unreachable` there, one direction would fail while the other has no route.
      if (dummy == nullptr || !dummy->up) continue;
      in_transit.push_back(
          {.destination = cidr, .metric = kUnreachableMetric, .interface_index = dummy->index});
    }
    // The main table knows where the host's own networks are.
    for (const Cidr own : mesh_.hosts[plan_.self].networks) {
      in_transit.push_back({RT_TABLE_MAIN, own, kChosenMetric, RTN_THROW});
    }
    // A host that forwards of its own accord has containers or guests, whose replies must pass.
    if (!network_.forwards) in_transit.push_back(fence({Ipv4{}, 0}));
    for (const auto& [from, table] : transit_tables_) {
      for (const Route& route : in_transit) add(route, table);
    }
  }

  // cephadm knows a host's networks only by routes of this shape. The fence outranks it.
  void add_route_for_cephadm() {
    if (!source_ || !network_.dummy()->up || !mesh_.host_network.contains(*source_)) return;
    add({.destination = mesh_.host_network,
         .metric = kUnusedMetric,
         .scope = RT_SCOPE_LINK,
         .interface_index = network_.dummy()->index},
        RT_TABLE_MAIN, source_);
  }

  const HostPlan& plan_;
  const Plan& mesh_;
  const Network& network_;
  const Choices& choices_;
  const std::vector<Attachment> cables_;
  const bool leaves_far_hosts_to_bird_;
  std::optional<Ipv4> source_;                    // The host's address, if it has that yet.
  std::map<Ipv4, Usable> usable_;                 // By this host's address on the cable.
  std::map<Ipv4, std::uint32_t> transit_tables_;  // By neighbour.
  std::set<Ipv4> far_ends_;
  std::vector<Route> routes_;
};

}  // namespace

std::vector<Route> desired_routes(const HostPlan& plan, const Network& network,
                                  const Choices& choices) {
  return Tables{plan, network, choices}.routes();
}

bool is_in_use(const Attachment& cable, const Network& network) {
  const Interface* interface = network.interface(cable.port);
  if (!is_addressed(interface, cable.near.address, network) || !interface->carrier) return false;
  return std::ranges::none_of(network.routes, [&](const Route& route) {
    return is_meshds(route) && route.table == RT_TABLE_MAIN &&
           route.interface_index == interface->index && route.metric >= kDemotion;
  });
}

std::vector<int> parallels_of(const Attachment& cable, const HostPlan& plan) {
  std::vector<int> ids;
  if (!carries_transit(plan.mesh, cable.link)) return ids;
  for (const Link& other : plan.mesh.links) {
    if (other.touches(plan.self) && other.touches(cable.far.host) && other.id != cable.link.id) {
      ids.push_back(other.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

bool has_standby(const Attachment& cable, const HostPlan& plan) {
  return !parallels_of(cable, plan).empty() ||
         (has_rdma_detour(plan.mesh) && carries_transit(plan.mesh, cable.link));
}

}  // namespace mesh
