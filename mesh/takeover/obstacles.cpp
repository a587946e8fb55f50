#include "mesh/takeover/obstacles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/model/segments.hpp"
#include "mesh/takeover/frr.hpp"
#include "mesh/takeover/ifupdown.hpp"
#include "mesh/takeover/keepers.hpp"

namespace mesh {
namespace {

std::vector<ForeignAddress> planned_addresses(const HostPlan& plan, const Surroundings& found) {
  std::vector<ForeignAddress> addresses{{kDummyName, {*plan.mesh.hosts[plan.self].address, 32}}};
  for (const auto& cable : attachments(plan)) {
    const auto interface = found.interfaces.find(cable.port);
    if (interface == found.interfaces.end()) continue;
    addresses.push_back({interface->second, cable.near.address});
  }
  return addresses;
}

// Only a setting at least as narrow as a planned network can win against our routes.
std::optional<Cidr> planned_network_around(Cidr other, const HostPlan& own_plan) {
  const Plan& plan = own_plan.mesh;
  const auto covers = [&](Cidr ours) {
    return ours.length <= other.length && ours.contains(other.address);
  };
  for (const Cidr network : {plan.host_network, plan.link_network}) {
    if (covers(network)) return network;
  }
  for (const Host& host : plan.hosts) {
    if (host.address && covers({*host.address, 32})) return Cidr{*host.address, 32};
    // The host's own networks are for its owner to set up.
    const auto network = std::ranges::find_if(host.networks, covers);
    if (network != host.networks.end() && &host != &plan.hosts[own_plan.self]) return *network;
  }
  for (const Link& link : plan.links) {
    if (covers(link.ends[0].address)) return link.ends[0].address.network();
  }
  return std::nullopt;
}

std::string how_to_clear(Cidr network, const Plan& plan) {
  const auto owner = std::ranges::find_if(
      plan.hosts, [&](const Host& host) { return std::ranges::count(host.networks, network) > 0; });
  if (owner != plan.hosts.end()) return "remove it, or change the `networks` of " + owner->name;
  return "remove it, or change `host_network` or `link_network`";
}

struct MeshInterface {
  int link_id = 0;
  bool has_other_manager = false;
};
using MeshInterfaces = std::map<std::string, MeshInterface>;

Obstacle address_to_move(const ForeignAddress& address, const std::string& name,
                         const MeshInterfaces& ours, const Surroundings& found) {
  std::vector<std::string> disarmed;
  for (const auto& [interface, role] : ours) {
    std::ranges::move(found.names_of(interface), std::back_inserter(disarmed));
  }
  Displacement moving{.addresses = {address}};
  std::string setters;
  for (const auto& [path, text] : found.ifupdown_files) {
    const auto edits = disarm_address(path, text, address.address.address, disarmed);
    if (edits.empty()) continue;
    if (const auto at_source = how_to_change_generated(path)) {
      return {fmt::format("ifupdown sets {}, in {}", name, path), *at_source};
    }
    setters += fmt::format("{} {}", setters.empty() ? ", which ifupdown sets in" : " and", path);
    merge(moving, {.edits = edits});
  }
  Obstacle obstacle{name + setters + (setters.empty() ? "" : ",") + " is to move to mesh0",
                    "remove it", moving};
  if (setters.empty()) obstacle.caveat = "if something adds " + name + " at boot, remove that too";
  return obstacle;
}

std::optional<Obstacle> address_in_the_way(const ForeignAddress& other, const HostPlan& plan,
                                           const MeshInterfaces& ours, const Surroundings& found) {
  const Ipv4 address = other.address.address;
  const auto network = planned_network_around({address, 32}, plan);
  const auto interface = ours.find(other.interface);
  const bool on_mesh = interface != ours.end();
  // Its manager is about to let go, so it would vanish at the next boot with nobody told.
  const bool orphaned = on_mesh && interface->second.has_other_manager;
  // The kernel would answer for both on either cable.
  const bool shares_subnet =
      on_mesh && std::ranges::any_of(found.addresses, [&](const ForeignAddress& any) {
        return any.interface != other.interface && ours.contains(any.interface) &&
               any.address.overlaps(other.address) && other.address.length < 32 &&
               !planned_network_around({any.address.address, 32}, plan);
      });
  if (!network && !orphaned && !shares_subnet) return std::nullopt;

  const std::string name = fmt::format("{} on {}", to_string(other.address), other.interface);
  // A hand-made mesh keeps its host address on a loopback or dummy, from where it only moves.
  const bool moves =
      address == plan.mesh.hosts[plan.self].address && (on_mesh || other.address.length == 32);
  if (!on_mesh && !moves) {
    return Obstacle{fmt::format("{} lies in the mesh's {}", name, to_string(*network)),
                    how_to_clear(*network, plan.mesh)};
  }
  if (moves) return address_to_move(other, name, ours, found);
  Obstacle obstacle{
      name + " is not in the file",
      fmt::format("to keep it, put it in the `addresses` of link {}{}; else remove it",
                  interface->second.link_id,
                  shares_subnet ? " with a subnet that no other link has" : "")};
  if (std::ranges::count(found.ssh_addresses, address) == 0) {
    obstacle.take_over = {.addresses = {other}};
  } else {
    obstacle.fix += ", but not over this ssh connection, which uses it";
  }
  return obstacle;
}

std::optional<Obstacle> route_in_the_way(const ForeignRoute& route, const HostPlan& plan,
                                         const MeshInterfaces& ours) {
  const Cidr to = route.route.destination;
  const auto network = to.length == 32 && is_segment_address(IpPrefix::from(to), plan.mesh)
                           ? to
                           : planned_network_around(to, plan);
  if (!network || plan.mesh.routing == Routing::None) return std::nullopt;
  const std::string router = router_behind(route.route);
  Obstacle obstacle{
      fmt::format("a route to {}{}{} lies in the mesh's {}", to_string(route.route.destination),
                  route.interface.empty() ? "" : " on " + route.interface,
                  router.empty() ? "" : ", made by " + router + ",", to_string(*network)),
      how_to_clear(*network, plan.mesh)};
  // The router would only make it again.
  if (!router.empty() && ours.contains(route.interface)) {
    obstacle.fix = "take the mesh's interfaces out of that router's configuration file";
    return obstacle;
  }
  if (!route.route.partial && (route.interface.empty() || ours.contains(route.interface))) {
    obstacle.take_over = {.routes = {route}};
  }
  return obstacle;
}

// The mesh may lie inside a wider network of the host's, but not on top of what it relies on there.
std::vector<Obstacle> lifelines_covered(const HostPlan& plan, const std::optional<HostPlan>& live,
                                        const MeshInterfaces& ours, const Surroundings& found) {
  std::map<Ipv4, std::string> lifelines;
  for (const auto& [interface, route, port] : found.routes) {
    if (route.gateway && !ours.contains(interface)) lifelines[*route.gateway] = "the gateway";
  }
  const auto& ssh = found.ssh_addresses;
  if (ssh.size() == 2 && !planned_network_around({ssh[1], 32}, plan)) {
    lifelines[ssh[0]] = "the ssh client";
  }
  std::vector<Obstacle> obstacles;
  for (const auto& [address, role] : lifelines) {
    const auto network = planned_network_around({address, 32}, plan);
    if (!network || (live && planned_network_around({address, 32}, *live))) continue;
    obstacles.push_back(
        {fmt::format("{} {} lies in the mesh's {}", role, to_string(address), to_string(*network)),
         "give the mesh other addresses"});
  }
  return obstacles;
}

// A segment's subnet would draw the traffic of any wider one.
std::vector<Obstacle> subnets_of_segments(const HostPlan& plan, const MeshInterfaces& ours,
                                          const Surroundings& found) {
  std::vector<Obstacle> obstacles;
  for (const Segment* segment : own_segments(plan)) {
    for (const IpPrefix& own : addresses_on(*segment, plan.mesh.hosts[plan.self])) {
      const auto clash = std::ranges::find_if(found.addresses, [&](const ForeignAddress& other) {
        return other.address.length < 32 && own.overlaps(IpPrefix::from(other.address)) &&
               other.details.metric != kSegmentAddressMetric && !ours.contains(other.interface) &&
               other.interface != segment->bridge && other.interface != "lo";
      });
      if (clash == found.addresses.end()) continue;
      obstacles.push_back(
          {fmt::format("{} on {} overlaps {} of segment {}", to_string(clash->address),
                       clash->interface, to_string(own), segment->name),
           "remove it, or give the segment another subnet"});
    }
  }
  return obstacles;
}

}  // namespace

std::vector<Obstacle> find_obstacles(const HostPlan& plan, const std::optional<HostPlan>& live,
                                     const Surroundings& found) {
  std::vector<Obstacle> obstacles = other_keepers(plan, found);
  const auto add = [&](std::optional<Obstacle> obstacle) {
    if (obstacle) obstacles.push_back(std::move(*obstacle));
  };

  std::ranges::for_each(other_thunderbolt_ports(plan, found), add);

  MeshInterfaces interfaces;
  for (const auto& cable : attachments(plan)) {
    const auto interface = found.interfaces.find(cable.port);
    if (interface == found.interfaces.end()) continue;
    interfaces[interface->second] = {
        cable.link.id,
        !std::ranges::all_of(other_managers(cable.port, interface->second, {}, found),
                             &Obstacle::may_stay)};
    if (!cable.link.is_ethernet() || (live && has_port(*live, cable.port))) continue;
    // An Ethernet port may serve anything, so even a script's address on it needs a take-over.
    interfaces[interface->second].has_other_manager = true;
    if (const auto duty = found.duties.find(interface->second); duty != found.duties.end()) {
      add(Obstacle{interface->second + ' ' + duty->second, "name another port"});
    }
  }

  auto ours = planned_addresses(plan, found);
  if (live) std::ranges::copy(planned_addresses(*live, found), std::back_inserter(ours));
  for (const ForeignAddress& address : found.addresses) {
    if (std::ranges::count(ours, address) > 0) continue;
    add(address_in_the_way(address, plan, interfaces, found));
  }
  const bool names_frr = std::ranges::any_of(obstacles, &Obstacle::is_frr);
  for (const ForeignRoute& route : found.routes) {
    if (names_frr && router_behind(route.route).starts_with("FRR")) continue;
    add(route_in_the_way(route, plan, interfaces));
  }
  std::ranges::for_each(lifelines_covered(plan, live, interfaces, found), add);
  std::ranges::for_each(subnets_of_segments(plan, interfaces, found), add);
  return obstacles;
}

bool is_replaced(const Displacement& displacement, const HostPlan& plan, const Network& network) {
  const Ipv4 own = *plan.mesh.hosts[plan.self].address;
  const bool has_address = network.dummy() && network.has({network.dummy()->index, {own, 32}});
  if (!has_address && !displacement.addresses.empty()) return false;

  const auto loses_its_route = [&](const Host& host) {
    if (!host.address || host.address == own) return false;
    const auto old_route = [&](const ForeignRoute& old) {
      return !old.interface.empty() && old.route.destination.contains(*host.address);
    };
    const auto new_route = [&](const Route& route) {
      return is_ours(route) && route.destination == Cidr{*host.address, 32};
    };
    return std::ranges::any_of(displacement.routes, old_route) &&
           std::ranges::none_of(network.routes, new_route);
  };
  return std::ranges::none_of(plan.mesh.hosts, loses_its_route);
}

}  // namespace mesh
