#include "mesh/media/settle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

constexpr int kPlainEthernetMtu = 1500;
constexpr int kJumboMtu = 9000;
constexpr int kIpoibHeader = 4;
constexpr int kSafeMtu = 2044;  // Every card carries it, and so does OpenSM's broadcast group.

int datagram_limit(const Port& port) {
  const auto& near = port.infiniband()->near;
  return near ? near->mtu_cap - kIpoibHeader : kMaxDatagramMtu;
}

// What the link runs with now, if it runs at all.
Wiring present_values(const FoundLink& found) {
  if (found.applied) return *found.applied;
  for (const FoundEnd& end : found.ends) {
    if (end.port && end.port->interface->carrier) {
      return {.mode = end.port->interface->mode, .mtu = end.port->interface->mtu};
    }
  }
  return {.mode = Mode::Datagram, .mtu = kSafeMtu};
}

Mode choose_mode(const Link& link, const FoundLink& found) {
  if (link.mode()) return *link.mode();
  if (link.mtu > kMaxDatagramMtu) return Mode::Connected;
  const auto cannot = [](const FoundEnd& end) {
    return end.port && !end.port->interface->can_connect;
  };
  if (std::ranges::any_of(found.ends, cannot)) return Mode::Datagram;
  if (found.ends[0].port && found.ends[1].port) return Mode::Connected;
  return *present_values(found).mode;
}

int choose_mtu(const Link& link, const FoundLink& found, Mode mode) {
  if (link.mtu) return *link.mtu;
  const auto& [first, second] = found.ends;
  const bool both_asked = first.port && second.port;
  if (both_asked && mode == Mode::Connected) return kMaxConnectedMtu;
  // Another SM's broadcast group sets the datagram limit, whatever the cards carry.
  if (both_asked && !link.external_sm()) {
    return std::min(datagram_limit(*first.port), datagram_limit(*second.port));
  }
  const Wiring present = present_values(found);
  if (present.mode == mode) return present.mtu;
  return mode == Mode::Connected ? kMaxConnectedMtu : kSafeMtu;
}

void require_possible(const Wiring& wiring, const Link& link, const FoundEnd& end) {
  if (!end.port) return;
  if (wiring.mode == Mode::Connected && !end.port->interface->can_connect) {
    throw Error(fmt::format("{} has no connected mode", end.name),
                fmt::format("give link {} `mode: datagram` and an `mtu` of at most {}", link.id,
                            datagram_limit(*end.port)));
  }
  if (wiring.mode == Mode::Datagram && wiring.mtu > datagram_limit(*end.port)) {
    throw Error(
        fmt::format("{} cannot carry datagrams of {} bytes", end.name, wiring.mtu),
        fmt::format("give link {} an `mtu` of at most {}", link.id, datagram_limit(*end.port)));
  }
}

std::optional<PortId> choose_port(const FoundLink& found, std::size_t side, bool as_cabled) {
  if (found.ends[side].id) return found.ends[side].id;
  const Port* facing = found.ends[1 - side].port;
  const InfinibandFacts* cable = as_cabled && facing ? facing->infiniband() : nullptr;
  if (cable && cable->far && !cable->faces_switch()) return cable->far->guid;
  return found.applied ? found.applied->ports[side] : std::nullopt;
}

int ethernet_limit(const Port& port) {
  return port.ethernet()->max_mtu > 0 ? port.ethernet()->max_mtu : kMaxConnectedMtu;
}

// An MTU that is not the usual one has been chosen by someone.
bool is_in_use(const Port& port) {
  return port.ethernet()->has_routes || port.interface->mtu != kPlainEthernetMtu;
}

// Many cards take their link down for a new MTU.
int choose_ethernet_mtu(const Link& link, const FoundLink& found) {
  if (link.mtu) return *link.mtu;
  const Port* first = found.ends[0].port;
  const Port* second = found.ends[1].port;
  int most = kMaxConnectedMtu;
  int present = kMaxConnectedMtu;
  for (const Port* port : {first, second}) {
    if (port == nullptr) continue;
    most = std::min(most, ethernet_limit(*port));
    present = std::min(present, std::max(port->interface->mtu, kMinMtu));
  }
  if (found.applied) return std::min(found.applied->mtu, most);
  if (!first && !second) return kPlainEthernetMtu;
  if (!first || !second || is_in_use(*first) || is_in_use(*second)) return present;
  return first->id().is_thunderbolt() ? most : std::min(most, kJumboMtu);
}

Wiring settle_ethernet(const Link& link, const FoundLink& found) {
  // A twin that is down just now is still there.
  Wiring wiring{.ports = {choose_port(found, 0, false), choose_port(found, 1, false)},
                .mode = std::nullopt,
                .mtu = choose_ethernet_mtu(link, found),
                .has_twins = found.applied && found.applied->has_twins};
  for (std::size_t side = 0; side < 2; ++side) {
    const FoundEnd& end = found.ends[side];
    if (!end.port) continue;
    wiring.has_twins |= !end.wire.has_switch && end.wire.ports_on(link.ends[side].host).size() > 1;
    if (wiring.mtu <= ethernet_limit(*end.port)) continue;
    throw Error(
        fmt::format("{} cannot carry packets of {} bytes", end.name, wiring.mtu),
        fmt::format("give link {} an `mtu` of at most {}", link.id, ethernet_limit(*end.port)));
  }
  return wiring;
}

Wiring settle_infiniband(const Link& link, const FoundLink& found, bool as_cabled) {
  const Mode mode = choose_mode(link, found);
  const Wiring wiring{.ports = {choose_port(found, 0, as_cabled), choose_port(found, 1, as_cabled)},
                      .mode = mode,
                      .mtu = choose_mtu(link, found, mode)};
  for (const FoundEnd& end : found.ends) require_possible(wiring, link, end);
  return wiring;
}

}  // namespace

Wiring settle_wiring(const Link& link, const FoundLink& found, bool as_cabled) {
  return visit_medium(
      link.medium, [&](const InfiniBand&) { return settle_infiniband(link, found, as_cabled); },
      [&](const Ethernet&) { return settle_ethernet(link, found); });
}

Wiring settle_as_if_like(const Link& link, FoundLink found, const Port* port) {
  if (!port && link.is_ethernet()) {
    return {.mode = std::nullopt, .mtu = link.mtu.value_or(kJumboMtu)};
  }
  if (!port) {
    const Mode mode = link.mode().value_or(Mode::Connected);
    return {.mode = mode,
            .mtu = link.mtu.value_or(mode == Mode::Connected ? kMaxConnectedMtu : kMaxDatagramMtu)};
  }
  Port like = *port;
  // A cable tells what the firmware at its far end can carry.
  const bool faces_it = found.ends[0].port == port || found.ends[1].port == port;
  if (InfinibandFacts* const cable = like.infiniband(); cable && faces_it && cable->far) {
    cable->near = cable->far;
  }
  for (FoundEnd& end : found.ends) {
    if (!end.host) end.port = &like;
  }
  if (link.is_ethernet()) return {.mode = std::nullopt, .mtu = choose_ethernet_mtu(link, found)};
  const Mode mode = choose_mode(link, found);
  return {.mode = mode, .mtu = choose_mtu(link, found, mode)};
}

}  // namespace mesh
