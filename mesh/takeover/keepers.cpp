#include "mesh/takeover/keepers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/model/segments.hpp"
#include "mesh/takeover/frr.hpp"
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

// The bonds, bridges and VLANs that have the interface now, or would take it.
void add_uppers(const PortId& port, const std::string& interface, const Surroundings& found,
                std::vector<Obstacle>& claims) {
  std::set<std::string> named;
  for (const std::string& name : found.names_of(interface)) {
    const auto said = found.ifupdown2_uppers.find(name);
    for (const auto& [path, text] : found.ifupdown_files) {
      const auto also =
          said == found.ifupdown2_uppers.end() ? std::vector<std::string>{} : said->second;
      for (const std::string& upper : interfaces_built_on(text, name, also)) {
        // That is a partition's interface, which the mesh leaves alone.
        if (port.is_guid() && upper.starts_with(name + '.')) continue;
        named.insert(upper);
        claims.push_back(
            {fmt::format("ifupdown builds {} on {}, in {}", upper, name, path),
             how_to_change_generated(path).value_or(fmt::format(
                 "take {} out of the stanza of {} or delete that stanza, and reload the network",
                 name, upper))});
      }
    }
  }
  const auto bond = found.bonds.find(interface);
  if (bond == found.bonds.end() || named.contains(bond->second)) return;
  claims.push_back({fmt::format("{} is part of {}", interface, bond->second),
                    "take it out, also in the settings that put it there"});
}

void add_ifupdown_claims(const std::string& name, const std::vector<std::string>& planned,
                         const Surroundings& found, std::vector<Obstacle>& claims) {
  for (const auto& [path, text] : found.ifupdown_files) {
    const auto at_source = how_to_change_generated(path);
    auto edits = disarm_stanzas(path, text, name, planned);
    const bool may_stay = !is_set_by_ifupdown(text, name);
    if (edits.empty() || (at_source && may_stay)) continue;
    claims.push_back({.what = fmt::format("ifupdown sets {}, in {}", name, path),
                      .fix = at_source.value_or("remove that stanza and its `auto`"),
                      .may_stay = may_stay});
    if (!at_source) claims.back().take_over = {.edits = std::move(edits)};
  }
}

Obstacle networkd_claim(const PortId& port, const std::string& interface, const std::string& file) {
  const Displacement hiding = keep_networkd_off(port, interface);
  const auto name = [](const std::filesystem::path& path) { return path.filename(); };
  const std::string what = fmt::format("systemd-networkd sets {}, by {}", interface, file);
  if (name(file) < name(hiding.edits.front().path)) {
    return {what, fmt::format("keep that file from matching it, or give it a name that sorts "
                              "after {}, and run `networkctl reload`",
                              kNetworkdPrefix)};
  }
  return {what, "keep that file from matching it", hiding};
}

bool lists_all_ports(std::string_view list, const HostPlan& plan, const Surroundings& found) {
  const auto words = split(list, " \t=:;,");
  return std::ranges::all_of(found.interfaces, [&](const auto& each) {
    return !has_port(plan, each.first) || std::ranges::count(words, each.second) > 0;
  });
}

bool mesh_routes_to(Cidr destination, const Plan& plan) {
  const auto is_its = [&](const Host& host) {
    return (host.address && destination == Cidr{*host.address, 32}) ||
           std::ranges::count(host.networks, destination) > 0;
  };
  const auto lies_on = [&](const Link& link) {
    const Cidr subnet = link.ends[0].address;
    return destination.length >= subnet.length && subnet.contains(destination.address);
  };
  return std::ranges::any_of(plan.hosts, is_its) || std::ranges::any_of(plan.links, lies_on) ||
         is_segment_address(IpPrefix::from(destination), plan);
}

// Its routes outrank the mesh's, and it may set the host's address. It is stopped whole, since its
// file may be generated.
std::optional<Obstacle> frr_claim(const HostPlan& plan, const std::vector<std::string>& planned,
                                  const Surroundings& found) {
  std::vector<std::string> may_lose = planned;
  may_lose.emplace_back("lo");
  for (const ForeignAddress& each : found.addresses) {
    if (each.address == Cidr{*plan.mesh.hosts[plan.self].address, 32}) {
      may_lose.push_back(each.interface);
    }
  }
  std::optional<Obstacle> claim;
  std::string other_work;
  for (const auto& [path, text] : found.frr_files) {
    const std::vector<std::string> named = frr_interfaces(text);
    const auto ours = std::ranges::find_first_of(named, planned);
    if (ours != named.end() && !claim) {
      claim = {.what = fmt::format("FRR routes over {}, by {}", *ours, path),
               .fix = "take the mesh's interfaces and addresses out of that, and restart FRR",
               .is_frr = true};
    }
    if (other_work.empty()) other_work = frr_work_beyond(text, may_lose, plan.mesh);
  }
  for (const ForeignRoute& each : found.routes) {
    if (router_behind(each.route).starts_with("FRR") && other_work.empty() &&
        !mesh_routes_to(each.route.destination, plan.mesh)) {
      other_work = "its route to " + to_string(each.route.destination);
    }
  }
  if (claim && other_work.empty()) claim->take_over = hold_back(kFrrUnit);
  if (claim && !other_work.empty()) claim->what += ", and stopping it would also end " + other_work;
  return claim;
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

std::vector<Obstacle> other_managers(const PortId& port, const std::string& interface,
                                     const std::vector<std::string>& planned,
                                     const Surroundings& found) {
  std::vector<Obstacle> claims;
  add_uppers(port, interface, found, claims);
  for (const std::string& name : found.names_of(interface)) {
    add_ifupdown_claims(name, planned, found, claims);
  }
  if (const auto file = found.wicked_files.find(interface); file != found.wicked_files.end()) {
    claims.push_back({fmt::format("wicked sets {}, in {}", interface, file->second),
                      "set STARTMODE=off in that file"});
  }
  // With no permanent address, the two newer managers could be told only a name that may move.
  const bool can_be_named = !port.path() || port.is_thunderbolt();
  if (const auto file = found.networkd_files.find(interface); file != found.networkd_files.end()) {
    claims.push_back(networkd_claim(port, interface, file->second));
    if (!can_be_named) claims.back().take_over.reset();
  }
  // Every apply writes the file that tells NetworkManager to keep off.
  if (found.network_manager_interfaces.contains(interface)) {
    claims.push_back({fmt::format("NetworkManager sets {}", interface), "delete that connection",
                      Displacement{.reloaded_units = {"NetworkManager.service"}}});
    if (!can_be_named) claims.back().take_over.reset();
  }
  return claims;
}

std::vector<std::string> planned_interfaces(const HostPlan& plan, const Surroundings& found) {
  std::vector<std::string> planned{kDummyName};
  for (const auto& [port, interface] : found.interfaces) {
    if (!has_port(plan, port)) continue;
    std::ranges::move(found.names_of(interface), std::back_inserter(planned));
  }
  return planned;
}

std::vector<Obstacle> other_keepers(const HostPlan& plan, const Surroundings& found) {
  const std::vector<std::string> planned = planned_interfaces(plan, found);
  std::vector<Obstacle> obstacles;
  for (const auto& cable : attachments(plan)) {
    if (auto sm = other_sm(cable, plan, found)) obstacles.push_back(std::move(*sm));
    const auto interface = found.interfaces.find(cable.port);
    if (interface == found.interfaces.end()) continue;
    std::ranges::move(other_managers(cable.port, interface->second, planned, found),
                      std::back_inserter(obstacles));
  }
  for (const auto& [file, list] : found.network_manager_overrides) {
    if (lists_all_ports(list, plan, found)) continue;
    obstacles.push_back(
        {file + " replaces the list of interfaces that NetworkManager is to leave alone",
         "change its `unmanaged-devices=` to `unmanaged-devices+=`"});
  }
  // With `routing: none`, the routes are for such a daemon to make.
  if (plan.mesh.routing == Routing::None) return obstacles;
  if (auto frr = frr_claim(plan, planned, found)) obstacles.push_back(std::move(*frr));
  return obstacles;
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

}  // namespace mesh
