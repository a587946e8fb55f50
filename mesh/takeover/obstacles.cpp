#include "mesh/takeover/obstacles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/base/paths.hpp"
#include "mesh/takeover/ifupdown.hpp"

namespace mesh {
namespace {

// What else would lose its subnet manager, or end with that one's unit.
std::vector<std::string> casualties(const SmHolder& holder, const HostPlan& plan,
                                    const Surroundings& found) {
  std::vector<std::string> names = holder.dependents;
  for (const int key : holder.partitions) names.push_back(fmt::format("partition {:#06x}", key));
  auto unplanned = found.sm_holders;
  for (const auto& cable : attachments(plan)) {
    if (cable.link.has_own_sm()) unplanned.erase(cable.port);
  }
  for (const auto& [port, other] : unplanned) {
    if (!holder.unit.empty() && other.unit == holder.unit) {
      names.push_back("port " + to_string(port));
    }
  }
  for (const auto& [pid, program] : holder.company) {
    names.push_back(fmt::format("{} (process {})", program, pid));
  }
  return names;
}

std::optional<Obstacle> other_sm(const Attachment& cable, const HostPlan& plan,
                                 const Surroundings& found) {
  const auto held = found.sm_holders.find(cable.port);
  if (!cable.link.has_own_sm() || held == found.sm_holders.end()) return std::nullopt;
  const SmHolder& holder = held->second;
  if (holder.unit.starts_with("mesh-sm@")) return std::nullopt;
  const std::string what = fmt::format(
      "{} ({}) is the subnet manager of port {}", holder.program,
      holder.unit.empty() ? fmt::format("process {}", holder.pid) : holder.unit, cable.near.port);
  const std::string keep_it = fmt::format("give link {} `sm: external`", cable.link.id);
  if (const auto lost = casualties(holder, plan, found); !lost.empty()) {
    return Obstacle{
        fmt::format("{}, and stopping it would also take down {}", what, fmt::join(lost, ", ")),
        keep_it};
  }
  Obstacle obstacle{what, "stop it for good, or " + keep_it};
  if (!holder.unit.empty()) obstacle.take_over = hold_back(holder.unit);
  return obstacle;
}

// An Ethernet port may come back under another name.
Displacement keep_networkd_off(const PortId& port, const std::string& interface) {
  if (port.is_thunderbolt()) return hide_from_networkd("thunderbolt", "Driver=thunderbolt-net");
  if (!port.mac()) return hide_from_networkd(interface, "Name=" + interface);
  std::string digits = to_string(port);
  std::erase(digits, ':');
  return hide_from_networkd(digits, "PermanentMACAddress=" + to_string(port));
}

// Neither manager can be told of one Thunderbolt socket alone.
std::vector<Obstacle> other_thunderbolt_ports(const HostPlan& plan, const Surroundings& found) {
  bool has_any = false;
  bool displaces_networkd = false;
  for (const auto& [port, interface] : found.interfaces) {
    if (!port.is_thunderbolt() || !has_port(plan, port)) continue;
    has_any = true;
    displaces_networkd |= found.networkd_files.contains(interface);
  }
  std::vector<Obstacle> obstacles;
  for (const auto& [port, interface] : found.interfaces) {
    if (!has_any || !port.is_thunderbolt() || has_port(plan, port)) continue;
    const bool by_manager = found.network_manager_interfaces.contains(interface);
    if (!by_manager && !(displaces_networkd && found.networkd_files.contains(interface))) continue;
    obstacles.push_back(
        {fmt::format("{} sets {}, and would have to be kept off all Thunderbolt interfaces",
                     by_manager ? "NetworkManager" : "systemd-networkd", interface),
         "add that cable to the file, or take it out of that manager's settings"});
  }
  return obstacles;
}

std::vector<Obstacle> other_managers(const PortId& port, const std::string& interface,
                                     const std::vector<std::string>& planned,
                                     const Surroundings& found) {
  // With no permanent address, the two newer managers could be told only a name that may move.
  const bool can_be_named = !port.path() || port.is_thunderbolt();
  std::vector<Obstacle> obstacles;
  for (const auto& [path, text] : found.ifupdown_files) {
    if (auto edits = disarm_stanzas(path, text, interface, planned); !edits.empty()) {
      obstacles.push_back({fmt::format("ifupdown sets {}, in {}", interface, path),
                           "remove that stanza and its `auto`",
                           Displacement{.edits = std::move(edits)}});
      obstacles.back().may_stay = !is_set_by_ifupdown(text, interface);
    }
  }
  if (const auto file = found.networkd_files.find(interface); file != found.networkd_files.end()) {
    obstacles.push_back({fmt::format("systemd-networkd sets {}, by {}", interface, file->second),
                         "keep that file from matching it", keep_networkd_off(port, interface)});
    if (!can_be_named) obstacles.back().take_over.reset();
  }
  if (const auto bond = found.bonds.find(interface); bond != found.bonds.end()) {
    obstacles.push_back({fmt::format("{} is part of {}", interface, bond->second), "take it out"});
  }
  // Every apply writes the file that tells NetworkManager to keep off.
  if (found.network_manager_interfaces.contains(interface)) {
    obstacles.push_back({fmt::format("NetworkManager sets {}", interface), "delete that connection",
                         Displacement{.reloaded_units = {"NetworkManager.service"}}});
    if (!can_be_named) obstacles.back().take_over.reset();
  }
  return obstacles;
}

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
  for (const auto& [interface, role] : ours) disarmed.push_back(interface);
  Displacement moving{.addresses = {address}};
  std::string setters;
  for (const auto& [path, text] : found.ifupdown_files) {
    const auto edits = disarm_address(path, text, address.address.address, disarmed);
    if (!edits.empty()) {
      setters += fmt::format("{} {}", setters.empty() ? ", which ifupdown sets in" : " and", path);
    }
    merge(moving, {.edits = edits});
  }
  Obstacle obstacle{name + setters + (setters.empty() ? "" : ",") + " is to move to mesh0",
                    "remove it", moving};
  if (setters.empty()) obstacle.caveat = "if something adds " + name + " at boot, remove that too";
  return obstacle;
}

// Empty for a route that no daemon keeps up.
std::string router_behind(const Route& route) {
  static const std::map<int, std::string> kRouters{
      {RTPROT_ZEBRA, "FRR"},        {RTPROT_BIRD, "BIRD"},
      {RTPROT_BABEL, "Babel"},      {RTPROT_BGP, "FRR's BGP"},
      {RTPROT_ISIS, "FRR's IS-IS"}, {RTPROT_OSPF, "FRR's OSPF"},
      {RTPROT_RIP, "FRR's RIP"},    {196, "FRR"},
      {197, "FRR's OpenFabric"}};
  return kRouters.contains(route.protocol) ? kRouters.at(route.protocol) : "";
}

std::optional<Obstacle> address_in_the_way(const ForeignAddress& other, const HostPlan& plan,
                                           const MeshInterfaces& ours, const Surroundings& found) {
  const Ipv4 address = other.address.address;
  const auto network = planned_network_around({address, 32}, plan);
  const auto interface = ours.find(other.interface);
  const bool on_mesh = interface != ours.end();
  // Its manager is about to let go, so it would vanish at the next boot with nobody told.
  const bool orphaned = on_mesh && interface->second.has_other_manager;
  if (!network && !orphaned) return std::nullopt;

  const std::string name = fmt::format("{} on {}", to_string(other.address), other.interface);
  // A hand-made mesh keeps its host address on a loopback or dummy, from where it only moves.
  const bool moves =
      address == plan.mesh.hosts[plan.self].address && (on_mesh || other.address.length == 32);
  if (!on_mesh && !moves) {
    return Obstacle{fmt::format("{} lies in the mesh's {}", name, to_string(*network)),
                    how_to_clear(*network, plan.mesh)};
  }
  if (moves) return address_to_move(other, name, ours, found);
  Obstacle obstacle{name + " is not in the file",
                    fmt::format("to keep it, put it in the `addresses` of link {}; else remove it",
                                interface->second.link_id)};
  if (std::ranges::count(found.ssh_addresses, address) == 0) {
    obstacle.take_over = {.addresses = {other}};
  } else {
    obstacle.fix += ", but not over this ssh connection, which uses it";
  }
  return obstacle;
}

std::optional<Obstacle> route_in_the_way(const ForeignRoute& route, const HostPlan& plan,
                                         const MeshInterfaces& ours) {
  const auto network = planned_network_around(route.route.destination, plan);
  if (!network || plan.mesh.routing == Routing::None) return std::nullopt;
  const std::string router = router_behind(route.route);
  Obstacle obstacle{
      fmt::format("a route to {}{}{} lies in the mesh's {}", to_string(route.route.destination),
                  route.interface.empty() ? "" : " on " + route.interface,
                  router.empty() ? "" : ", made by " + router + ",", to_string(*network)),
      how_to_clear(*network, plan.mesh)};
  // The router would only make it again. It withdraws it once the far host's address has moved.
  if (!router.empty() && ours.contains(route.interface)) {
    obstacle.fix = "take the mesh's interfaces out of that router's configuration";
    obstacle.take_over.emplace();
    obstacle.caveat =
        router + " is left as it is, and its routes outrank the mesh's; " + obstacle.fix;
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
  for (const auto& [interface, route] : found.routes) {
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

}  // namespace

// A condition, not a mask: it also works for a unit file in /etc, and others' starts still succeed.
Displacement hold_back(const std::string& unit) {
  return {.edits = {{.path = fmt::format("/etc/systemd/system/{}.d/ibmesh.conf", unit),
                     .after = fmt::format("# Written by `meshctl apply --take-over`.\n"
                                          "[Unit]\nConditionPathExists=!{}\n",
                                          paths::kPlan)}},
          .stopped_units = {unit}};
}

// networkd goes by the first file that matches.
Displacement hide_from_networkd(const std::string& name, std::string_view match) {
  return {
      .edits = {{.path = fmt::format("/etc/systemd/network/{}{}.network", kNetworkdPrefix, name),
                 .after = fmt::format("# Written by `meshctl apply --take-over`.\n"
                                      "[Match]\n{}\n\n[Link]\nUnmanaged=yes\n",
                                      match)}},
      .reloaded_units = {"systemd-networkd.service"}};
}

std::vector<Obstacle> other_keepers(const HostPlan& plan, const Surroundings& found) {
  std::vector<std::string> planned;
  std::ranges::transform(planned_addresses(plan, found), std::back_inserter(planned),
                         &ForeignAddress::interface);
  std::vector<Obstacle> obstacles;
  for (const auto& cable : attachments(plan)) {
    if (auto sm = other_sm(cable, plan, found)) obstacles.push_back(std::move(*sm));
    const auto interface = found.interfaces.find(cable.port);
    if (interface == found.interfaces.end()) continue;
    std::ranges::move(other_managers(cable.port, interface->second, planned, found),
                      std::back_inserter(obstacles));
  }
  return obstacles;
}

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
  for (const ForeignRoute& route : found.routes) {
    add(route_in_the_way(route, plan, interfaces));
  }
  std::ranges::for_each(lifelines_covered(plan, live, interfaces, found), add);
  return obstacles;
}

bool is_replaced(const Displacement& displacement, const HostPlan& plan, const Network& network) {
  const Ipv4 own = *plan.mesh.hosts[plan.self].address;
  const bool has_address = network.dummy() && network.has({network.dummy()->index, {own, 32}});
  if (!has_address && !displacement.addresses.empty()) return false;

  const auto loses_its_route = [&](const Host& host) {
    if (!host.managed() || host.address == own) return false;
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
