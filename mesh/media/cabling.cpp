#include "mesh/media/cabling.hpp"

#include <fmt/format.h>

#include <map>

#include "mesh/media/resolve.hpp"

namespace mesh {
namespace {

using PortNames = std::map<PortId, std::string>;

// Every port that is known, by the name that its owner would use.
PortNames name_ports(const Plan& plan, const HostAnswers& answers,
                     const std::vector<FoundLink>& links) {
  PortNames names;
  for (const FoundLink& link : links) {
    for (std::size_t side = 0; side < 2; ++side) {
      const FoundEnd& end = link.ends[side];
      const auto guid = end.id || !link.applied ? end.id : link.applied->ports[side];
      if (guid && guid->is_guid()) names.emplace(*guid, end.name);
    }
  }
  for (std::size_t host = 0; host < answers.size(); ++host) {
    if (!answers[host].facts) continue;
    for (int n = 0; const Port* port : numbered_ports(answers[host].facts->ports)) {
      names.emplace(port->guid, fmt::format("{}:{}", plan.hosts[host].name, ++n));
    }
  }
  return names;
}

std::optional<Fault> check_infiniband_end(const FoundEnd& near, const FoundEnd& far,
                                          const Link& link, const Place& place,
                                          const PortNames& names) {
  if (!near.seen || !near.seen->infiniband()) return std::nullopt;
  if (near.seen->state == PortState::Down) {
    return make_fault(Cause::NoLink, place, with<"rating">("InfiniBand"));
  }
  if (!near.seen->infiniband()->near) return std::nullopt;  // The cable could not be asked.
  const auto& found = near.seen->infiniband()->far;
  // Another SM may have set an M_Key, and may manage a switch.
  if ((!found || found->is_switch) && link.external_sm()) return std::nullopt;
  if (!found) return make_fault(Cause::Mute, place);
  if (found->is_switch) {
    return make_fault(Cause::Switch, place,
                      with<"otherwise">(", or run OpenSM and set `sm: external`"));
  }
  // A far end that nobody has named may be any port that is not known to be another.
  const auto known = names.find(found->guid);
  const bool expected =
      far.id ? found->guid == *far.id : known == names.end() || known->second == far.name;
  if (expected) return std::nullopt;
  const std::string other =
      known != names.end()
          ? known->second
          : fmt::format("port {} ({})", to_string(found->guid), found->description);
  return make_fault(Cause::Miswired, place, with<"other">(other));
}

std::string how_to_bring_back(const PortId& port) {
  if (port.is_thunderbolt()) {
    return "a Thunderbolt port has one only while its cable is in, the far host is on, and both "
           "have loaded thunderbolt-net";
  }
  return "check the card and its driver; if it was replaced, write the new port in the file";
}

std::optional<Fault> check_ethernet_end(const FoundEnd& near, const FoundEnd& far, const Plan& plan,
                                        const Place& place) {
  if (near.is_absent()) {
    return make_fault(Cause::Absent, place, with<"fix">(how_to_bring_back(*near.id)));
  }
  // A port that is set down tells nothing of its cable, and leaves the far end with no link.
  const auto is_set_down = [](const FoundEnd& end) {
    return end.port && !end.port->ethernet()->up;
  };
  if (!near.port || is_set_down(near) || is_set_down(far)) return std::nullopt;
  if (near.port->state == PortState::Down) {
    return make_fault(Cause::NoLink, place, with<"rating">("these ports"));
  }
  if (near.wire.has_switch) return make_fault(Cause::Switch, place, with<"otherwise">(""));
  if (near.wire.reaches(far.port)) return std::nullopt;
  // Twins hear each other whatever becomes of their cable, so only another host's port tells.
  if (const Tap* other = near.wire.first_beyond(place.host)) {
    return make_fault(
        Cause::Miswired, place,
        with<"other">(plan.hosts[other->host].name + ':' + other->port->interface->name));
  }
  const bool both_called = far.port && near.port->ethernet()->token && far.port->ethernet()->token;
  if (both_called && far.port->state != PortState::Down) return make_fault(Cause::Mute, place);
  return std::nullopt;
}

// Of two faults that one cable's ends show, the one that stands earlier here explains the other.
auto rank_of(const Fault& fault) {
  using enum Cause;
  constexpr std::array kOrder{Miswired, Switch, Absent, Mute, NoLink};
  return std::ranges::find(kOrder, fault.cause) - kOrder.begin();
}

// Whether the cable from `near` does reach the far host, whose plug is then the wrong one.
bool reaches_host_of(const FoundEnd& near, const FoundEnd& far, const Link& link) {
  if (link.is_ethernet()) return !near.wire.ports_on(link.ends[1].host).empty();
  const InfinibandFacts* const cable = near.seen ? near.seen->infiniband() : nullptr;
  return cable && cable->far && far.host && resolve_port(cable->far->guid, far.host->ports);
}

bool leads_to(const FoundEnd& near, const FoundEnd& far) {
  const InfinibandFacts* const cable = near.seen ? near.seen->infiniband() : nullptr;
  return cable ? cable->far && far.id == PortId{cable->far->guid}
               : far.port && near.wire.reaches(far.port);
}

// One slip of the hand is one fault, though it spoils two links.
void name_swapped_plugs(const Plan& plan, const std::vector<FoundLink>& links,
                        std::vector<std::optional<Fault>>& faults) {
  std::vector<Place> places;
  for (const auto& fault : faults) {
    if (fault && fault->cause == Cause::Miswired) places.push_back(fault->place);
  }
  const auto end_at = [&](const Place& place, std::size_t across) -> const FoundEnd& {
    return links[*place.link].ends[plan.links[*place.link].side_of(place.host) ^ across];
  };
  for (const Place& one : places) {
    for (const Place& other : places) {
      if (one.host != other.host || !leads_to(end_at(one, 0), end_at(other, 1)) ||
          !leads_to(end_at(other, 0), end_at(one, 1))) {
        continue;
      }
      const auto [first, second] = std::minmax(end_at(one, 0).name, end_at(other, 0).name);
      faults[*one.link] =
          make_fault(Cause::Swapped, one, with<"one">(first), with<"other">(second));
    }
  }
}

}  // namespace

std::vector<std::optional<Fault>> check_cables(const Plan& plan, const HostAnswers& answers,
                                               const std::vector<FoundLink>& links) {
  const PortNames names = name_ports(plan, answers, links);
  std::vector<std::optional<Fault>> faults;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Link& link = plan.links[i];
    const auto& [first, second] = links[i].ends;
    const auto check = [&](const FoundEnd& near, const FoundEnd& far, const Place& place) {
      return visit_medium(
          link.medium,
          [&](const InfiniBand&) { return check_infiniband_end(near, far, link, place, names); },
          [&](const Ethernet&) { return check_ethernet_end(near, far, plan, place); });
    };
    const auto one = check(first, second, {link.ends[0].host, i});
    const auto other = check(second, first, {link.ends[1].host, i});
    const bool other_is_deeper =
        one && other &&
        (rank_of(*other) < rank_of(*one) ||
         (other->cause == one->cause && reaches_host_of(first, second, link)));
    faults.push_back(!one || other_is_deeper ? other : one);
  }
  name_swapped_plugs(plan, links, faults);
  return faults;
}

std::string why_not_asked(const Port& port, const Link& link) {
  return visit_medium(
      link.medium,
      [&](const InfiniBand& medium) {
        return port.infiniband()->near || !medium.subnet
                   ? ""
                   : "does not answer management queries; `meshctl doctor` there tells why";
      },
      [&](const Ethernet&) {
        return port.ethernet()->token && port.ethernet()->up
                   ? ""
                   : "could not be set up and asked where its cable leads; see `dmesg` there";
      });
}

}  // namespace mesh
