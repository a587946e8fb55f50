#include "mesh/media/locate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "mesh/media/advice.hpp"
#include "mesh/media/resolve.hpp"

namespace mesh {
namespace {

using EndNames = std::pair<std::string, std::string>;
using AppliedLinks = std::map<EndNames, Wiring>;

// With `own_only` the work is small, however large the mesh.
AppliedLinks applied_links(const HostPlan& stored, bool own_only) {
  AppliedLinks applied;
  for (std::size_t i = 0; i < stored.wiring.size(); ++i) {
    const auto& [first, second] = stored.mesh.links[i].ends;
    if (own_only && first.host != stored.self && second.host != stored.self) continue;
    const EndNames names{to_string(stored.mesh, first), to_string(stored.mesh, second)};
    Wiring wiring = stored.wiring[i];
    applied[names] = wiring;
    std::swap(wiring.ports[0], wiring.ports[1]);
    applied[{names.second, names.first}] = wiring;
  }
  return applied;
}

// The same names may have meant ports of the other medium.
std::optional<Wiring> look_up(const AppliedLinks& applied, const EndNames& names,
                              const Link& link) {
  const auto found = applied.find(names);
  if (found == applied.end() || found->second.mode.has_value() == link.is_ethernet()) {
    return std::nullopt;
  }
  return found->second;
}

Fault missing_port_fault(const Link& link, const PortSpec& spec, const Place& place,
                         const std::vector<Port>& ports) {
  const auto* named = std::get_if<NamedPort>(&spec);
  const bool may_be_ethernet =
      !link.is_ethernet() && named && !named->number && !named->name.starts_with("ib");
  const std::string hint =
      may_be_ethernet ? "; if it is an Ethernet port, set `medium: ethernet`" : "";
  const std::string list = link.is_ethernet() ? list_ethernet_ports(ports) : list_ports(ports);
  if (!list.empty()) {
    return make_fault(Cause::NoSuchPort, place, with<"ports">(list), with<"hint">(hint));
  }
  return make_fault(Cause::NoPorts, place,
                    with<"medium">(link.is_ethernet() ? "Ethernet" : "InfiniBand"),
                    with<"hint">(hint));
}

// What to do about a port that is in one mode, and is wanted in the other.
Fault wrong_medium_fault(const Place& place, const Port& port, const HostAnswer& host) {
  std::string fix = "it has no other mode";
  if (!port.device.empty()) {
    fix = host.evidence ? how_to_change_mode(*host.evidence, port, card_of(port, host))
                        : fmt::format("set the port to {}, as `meshctl doctor` there tells",
                                      port.infiniband() ? "Ethernet" : "InfiniBand");
  }
  if (place.link) {
    fix += fmt::format(
        "; to use it as it is, give the link `medium: {}`, with such a port at both ends",
        port.infiniband() ? "infiniband" : "ethernet");
  }
  return port.infiniband() ? make_fault(Cause::InfinibandPort, place, with<"fix">(fix))
                           : make_fault(Cause::EthernetPort, place, with<"fix">(fix));
}

std::optional<Fault> why_unusable(const Ethernet&, const Port& port, const Place& place,
                                  const HostAnswer& host) {
  if (port.infiniband()) return wrong_medium_fault(place, port, host);
  if (!port.ethernet()) return make_fault(Cause::NoEthernetInterface, place);
  if (port.ethernet()->duty.empty()) return std::nullopt;
  return make_fault(Cause::PortInUse, place, with<"duty">(port.ethernet()->duty));
}

std::optional<Fault> why_unusable(const InfiniBand& link, const Port& port, const Place& place,
                                  const HostAnswer& host) {
  if (!port.infiniband()) return wrong_medium_fault(place, port, host);
  if (port.virtual_function && link.subnet) return make_fault(Cause::VirtualPort, place);
  if (port.interface) return std::nullopt;
  return make_fault(Cause::NoIpoib, place,
                    with<"fix">(how_to_load(host.evidence.value_or(Evidence{}), "ib_ipoib")));
}

using Wires = std::map<const Port*, Wire>;

// A name means the port that it meant when the plan was applied, and null while that is away. It
// passes on only to a new port, or to the one in which the cable has turned up instead.
const Port* follow_ethernet_port(const HostFacts& host, const PortId& before, const Port* by_name,
                                 std::size_t far_host, const Wires& wires) {
  const auto leads_there = [&](const Port* port) {
    return wires.contains(port) && !wires.at(port).ports_on(far_host).empty();
  };
  const Port* same = find_port(host.ports, before);
  if (leads_there(by_name) && !leads_there(same)) return by_name;
  if (same) return same;
  return by_name && !has_port(*host.plan, by_name->id()) ? by_name : nullptr;
}

void locate_end(FoundEnd& end, const Link& link, const Place& place, const HostAnswer& host,
                const Wires& wires) {
  const std::size_t side = link.side_of(place.host);
  const std::string& spelling = link.ends[side].port;
  const PortSpec spec = *parse_port_spec(spelling);
  if (const auto* guid = std::get_if<sm::Guid>(&spec)) end.id = *guid;
  if (!end.host) return;

  end.seen = resolve_port(spec, end.host->ports);
  if (link.is_ethernet() && end.host->plan) {
    end.id = ethernet_port_named(*end.host->plan, spelling);
    if (end.id) {
      end.seen =
          follow_ethernet_port(*end.host, *end.id, end.seen, link.across_from(place.host), wires);
    }
    if (end.id && !end.seen) return;
  } else if (end.applied && end.applied->ports[side]) {
    if (const Port* same = find_port(end.host->ports, *end.applied->ports[side])) end.seen = same;
  }
  if (!end.seen) {
    end.fault = missing_port_fault(link, spec, place, end.host->ports);
    return;
  }
  end.fault =
      std::visit([&](const auto& medium) { return why_unusable(medium, *end.seen, place, host); },
                 link.medium);
  if (end.fault) return;
  end.port = end.seen;
  end.id = end.port->id();
  if (wires.contains(end.port)) end.wire = wires.at(end.port);
}

// Two spellings can mean one port, which only its host can tell.
void refuse_ports_named_twice(const Plan& plan, std::vector<FoundLink>& links) {
  std::map<std::pair<const HostFacts*, PortId>, std::string> names;  // A GUID needs no host.
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (std::size_t side = 0; side < 2; ++side) {
      FoundEnd& end = links[i].ends[side];
      if (!end.port) continue;
      const auto [first, is_new] =
          names.emplace(std::pair(end.id->is_guid() ? nullptr : end.host, *end.id), end.name);
      if (is_new) continue;
      end.fault = make_fault(Cause::PortNamedTwice, {plan.links[i].ends[side].host, i},
                             with<"other">(first->second));
      end.port = end.seen = nullptr;
    }
  }
}

}  // namespace

std::vector<FoundLink> locate_links(const Plan& plan, const HostAnswers& answers) {
  std::vector<AppliedLinks> applied_on(answers.size());
  AppliedLinks applied_anywhere;
  std::vector<const HostFacts*> asked;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    asked.push_back(facts ? &*facts : nullptr);
    if (!facts || !facts->plan) continue;
    applied_on[host] = applied_links(*facts->plan, true);
    if (applied_anywhere.empty()) applied_anywhere = applied_links(*facts->plan, false);
  }

  const auto wires = trace_wires(asked);
  std::vector<FoundLink> links;
  for (const Link& link : plan.links) {
    const EndNames names{to_string(plan, link.ends[0]), to_string(plan, link.ends[1])};
    FoundLink& found =
        links.emplace_back(FoundLink{.applied = look_up(applied_anywhere, names, link)});
    for (std::size_t side = 0; side < 2; ++side) {
      const std::size_t host = link.ends[side].host;
      FoundEnd& end = found.ends[side];
      end = {.name = side == 0 ? names.first : names.second,
             .host = asked[host],
             .applied = look_up(applied_on[host], names, link)};
      if (end.applied) found.applied = end.applied;
      locate_end(end, link, {host, links.size() - 1}, answers[host], wires);
    }
  }
  refuse_ports_named_twice(plan, links);
  return links;
}

const Card* card_of(const Port& port, const HostAnswer& host) {
  if (!host.evidence) return nullptr;
  const auto found = std::ranges::find(host.evidence->cards, port.pci_address, &Card::address);
  return found == host.evidence->cards.end() ? nullptr : &*found;
}

// A spare InfiniBand port is new, or was meant. Else a port in the other mode may be the one.
std::vector<Fault> explain_missing_ports(const Plan& plan, std::size_t host,
                                         const HostAnswer& answer,
                                         const std::vector<const FoundEnd*>& ends) {
  const auto lacks = [&](const Medium& medium) {
    return std::ranges::any_of(ends, [&](const FoundEnd* end) {
      return end->is_missing() &&
             plan.links[*end->fault->place.link].medium.index() == medium.index();
    });
  };
  const auto is_spare = [&](const Port& port) {
    return !port.virtual_function && !(plan.links.empty() && port.infiniband()) &&
           std::ranges::count(ends, &port, &FoundEnd::seen) == 0;
  };
  const auto needs_no_infiniband = [&](const Link& link) {
    return link.is_ethernet() || !link.touches(host);
  };
  const bool has_only_ethernet =
      !plan.links.empty() && std::ranges::all_of(plan.links, needs_no_infiniband);
  const auto& ports = answer.facts->ports;
  const auto newcomer = std::ranges::find_if(
      ports, [&](const Port& port) { return port.infiniband() && is_spare(port); });

  std::vector<Fault> faults;
  for (const Port& port : ports) {
    if (!is_spare(port) || !card_of(port, answer)) continue;
    if (port.infiniband() ? !lacks(Ethernet{}) : has_only_ethernet) continue;
    faults.push_back(wrong_medium_fault({.host = host, .port = device_port(port)}, port, answer));
    if (!port.infiniband() && (!lacks(InfiniBand{}) || newcomer != ports.end())) {
      faults.back().severity = Severity::Info;
    }
  }
  for (const FoundEnd* end : ends) {
    if (!end->is_missing()) continue;
    const bool was_known = end->fault->cause == Cause::NoSuchPort && (end->id || end->applied);
    faults.push_back(
        was_known && newcomer != ports.end()
            ? make_fault(Cause::PortGone, end->fault->place, with<"spare">(device_port(*newcomer)))
            : *end->fault);
  }
  return faults;
}

}  // namespace mesh
