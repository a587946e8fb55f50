#include "mesh/media/sockets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mesh/base/error.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/model/numbering.hpp"

namespace mesh {
namespace {

bool was_in_roll_call(const Port& port) {
  return port.ethernet() && (port.ethernet()->token || !port.ethernet()->duty.empty());
}

std::optional<Firmware> far_end_of(const Port& port) {
  return port.infiniband() ? port.infiniband()->far : std::nullopt;
}

void join(Socket& one, Socket& other) {
  one.far = &other;
  other.far = &one;
}

void join_infiniband(std::vector<Socket>& sockets) {
  std::map<sm::Guid, Socket*> by_guid;
  for (Socket& socket : sockets) {
    if (!socket.port->infiniband()) continue;
    const auto [first, is_new] = by_guid.emplace(socket.port->guid, &socket);
    if (is_new) continue;
    throw Refusal(
        {fmt::format("{} and {} have the same GUID; name each machine once, or mend that "
                     "card's GUIDs with mstflint",
                     first->second->name(), socket.name())});
  }
  for (Socket& socket : sockets) {
    const auto found = far_end_of(*socket.port);
    const auto far = found ? by_guid.find(found->guid) : by_guid.end();
    if (far != by_guid.end() && far->second->host != socket.host) join(socket, *far->second);
  }
}

// Twins pair up in their order, the first with the first.
void join_ethernet(std::vector<Socket>& sockets) {
  const auto is_free = [](const Socket& socket) {
    return socket.port->ethernet() && socket.port->ethernet()->token && !socket.far;
  };
  for (Socket& socket : sockets) {
    if (!is_free(socket) || socket.wire.has_switch) continue;
    const auto far = std::ranges::find_if(sockets, [&](const Socket& other) {
      return other.host != socket.host && socket.wire.reaches(other.port) && is_free(other);
    });
    if (far != sockets.end()) join(socket, *far);
  }
}

// Its interface, unless the file cannot hold that name.
std::string ethernet_spelling(const Port& port) {
  const auto spec = parse_port_spec(port.interface->name);
  const auto* named = spec ? std::get_if<NamedPort>(&*spec) : nullptr;
  return named && !named->number ? port.interface->name : to_string(port.ethernet()->mac);
}

std::string why_ethernet_is_unlinked(const Socket& socket, const std::vector<Socket>& all) {
  const Port& port = *socket.port;
  if (!port.ethernet()->duty.empty()) return port.ethernet()->duty;
  if (socket.wire.has_switch) return "is cabled to a switch";
  if (port.state == PortState::Down) return "is free, or its far end is off";
  for (const Socket& other : all) {
    if (&other == &socket || !socket.wire.reaches(other.port)) continue;
    if (other.host != socket.host) return "leads to " + other.name() + ", which is taken";
  }
  if (socket.wire.taps.size() > 1) return "hears only its own host";
  return "has a link, but no free port of these hosts answers on it";
}

}  // namespace

std::vector<Socket> find_sockets(const std::vector<AskedHost>& asked) {
  std::vector<const HostFacts*> all_facts;
  all_facts.reserve(asked.size());
  for (const auto& [host, facts] : asked) all_facts.push_back(&facts);
  const auto wires = trace_wires(all_facts);

  std::vector<Socket> sockets;
  for (const auto& [host, facts] : asked) {
    for (int nth = 0; const Port* port : numbered_ports(facts.ports)) {
      ++nth;
      if (!was_in_roll_call(*port)) sockets.push_back({host.name, std::to_string(nth), port});
    }
    for (const Port& port : facts.ports) {
      if (!was_in_roll_call(port)) continue;
      sockets.push_back({host.name, ethernet_spelling(port), &port});
      sockets.back().wire = wires.at(&port);
    }
  }
  join_infiniband(sockets);
  join_ethernet(sockets);
  return sockets;
}

std::string describe(const Socket& socket) {
  const Port& port = *socket.port;
  if (was_in_roll_call(port)) return fmt::format("{} ({})", socket.name(), to_string(port.id()));
  return fmt::format("{} ({}, {}{})", socket.name(), device_port(port),
                     port.infiniband() && port.interface ? port.interface->name + ", " : "",
                     to_string(port.id()));
}

std::string why_unlinked(const Socket& socket, const std::vector<Socket>& all) {
  const Port& port = *socket.port;
  if (was_in_roll_call(port)) return why_ethernet_is_unlinked(socket, all);
  if (!port.infiniband()) return "is in Ethernet mode";
  if (port.state == PortState::Down) return "is free, or its far end is off";
  const auto found = far_end_of(port);
  if (!found) return "has a link, but its far end could not be asked";
  const std::string far = fmt::format("\"{}\", {}", found->description, to_string(found->guid));
  if (found->is_switch) return "is cabled to a switch: " + far;
  const auto own =
      std::ranges::find(all, found->guid, [](const Socket& each) { return each.port->guid; });
  if (own != all.end()) return "is cabled to its own host, at " + own->name();
  return "is cabled to a host that was not listed: " + far;
}

bool may_still_hold(const Socket& socket, const Link& link, const Socket* facing,
                    const Host& far_host, bool far_was_asked) {
  const Port& port = *socket.port;
  const bool has_link = port.state != PortState::Down;
  const auto as_infiniband = [&](const InfiniBand&) {
    if (port.ethernet()) return false;
    if (socket.far) return socket.far == facing;
    const auto far = far_end_of(port);
    if (!far && far_host.managed() && !far_was_asked) return true;  // It may be off.
    return !far || far->is_switch ? link.external_sm() && has_link : !far_was_asked;
  };
  // A host that was not asked makes no call, and so is never heard. Of twins, any may face any.
  const auto as_ethernet = [&](const Ethernet&) {
    if (!port.ethernet()) return false;
    if (facing) return !socket.wire.has_switch && socket.wire.reaches(facing->port);
    return !far_was_asked && !socket.far && (far_host.managed() || has_link);
  };
  return visit_medium(link.medium, as_infiniband, as_ethernet);
}

Medium medium_for(const Port& port, int link_id, const Plan& known) {
  if (port.ethernet()) return Ethernet{};
  const bool own_prefix = std::ranges::any_of(known.links, has_own_prefix);
  return InfiniBand{link_subnet(link_id, own_prefix), shared_mode(known)};
}

void give_each_link_its_prefix(Plan& plan) {
  if (std::ranges::count_if(plan.links, &Link::has_own_sm) < 2) return;
  for (Link& link : plan.links) {
    if (link.has_own_sm()) std::get<InfiniBand>(link.medium).subnet = link_subnet(link.id, true);
  }
}

}  // namespace mesh
