#include "mesh/health/symptoms.hpp"

#include "mesh/model/graph.hpp"

namespace mesh::health {
namespace {

using enum Cause;

// Of one host. In a large mesh that is cut in two, the rest cost much to trace and add nothing.
constexpr int kMostFailedRoutes = 16;

bool link_fault_explains(const Fault& fault, Cause lack) {
  if (harm_of(fault) >= Harm::Down || fault.cause == Lossy) return true;
  if (is_one_of(fault, {NoConnectedMode, WrongMode, WrongMtu, MtusDiffer, LosesLargePackets})) {
    return lack == NoFullSize;
  }
  return lack == NoAnswer && is_one_of(fault, {NoMaster, SaFails});
}

bool host_fault_explains(const Fault& fault, const Symptom& symptom) {
  const std::size_t host = fault.place.host;
  const bool is_middle = symptom.path.passes(host);
  const bool is_end = host == symptom.journey.from || host == symptom.journey.to;
  if (harm_of(fault) == Harm::Setup) return (is_end || is_middle) && symptom.is_total();
  switch (fault.cause) {
    // Its answers on the cable itself go the same wrong way.
    case Diverted: return symptom.kind() == Trial::Path::Cable && host == symptom.journey.to;
    case ForwardingOff:
    case TransitBlocked: return is_middle;
    // Of a trial on one cable, the checks know better which end to blame.
    case FirewallDrops: return is_end && !symptom.path.turns.empty();
    case FirewallAtEitherEnd:
      return !symptom.path.turns.empty() && (is_end || fault.place.peer == symptom.journey.from ||
                                             fault.place.peer == symptom.journey.to);
    default: return false;
  }
}

// The fault at the edge of what the sender can reach, if the other host lies beyond that.
Fault* find_cut(Inquiry& inquiry, const Journey& journey) {
  std::map<std::size_t, Fault*> on_links;
  std::map<std::size_t, Fault*> on_hosts;
  for (Fault& fault : inquiry.faults) {
    // An unsteady cable may have been down when the routes were read.
    if (cuts_link(fault) || fault.cause == Unsteady) on_links.emplace(*fault.place.link, &fault);
    if (harm_of(fault) == Harm::Setup) on_hosts.emplace(fault.place.host, &fault);
  }
  const auto reached = reachable_from(
      inquiry.plan, journey.from, [&](std::size_t link) { return !on_links.contains(link); },
      [&](std::size_t host) { return !on_hosts.contains(host); });
  if (reached.contains(journey.to)) return nullptr;
  Fault* cut = nullptr;
  for (const auto& [index, fault] : on_links) {
    const Link& link = inquiry.plan.links[index];
    if (reached.contains(link.ends[0].host) == reached.contains(link.ends[1].host)) continue;
    if (!cut || link.touches(journey.to)) cut = fault;
  }
  for (const auto& [host, fault] : on_hosts) {
    if (!cut && reached.contains(host)) cut = fault;
  }
  return cut;
}

}  // namespace

bool lacks(const Reach& reach, Cause lack) {
  if (lack == NoTcp) return !reach.tcp;
  return lack == NoFullSize ? !reach.full_size : !reach.small;
}

std::vector<Symptom> find_symptoms(const Paths& paths) {
  std::vector<Symptom> symptoms;
  std::map<std::size_t, int> failed_routes;
  for (const Journey& journey : paths.journeys()) {
    const Reach& reach = journey.trial->reach;
    if (reach.works()) continue;
    const bool is_route = journey.trial->path == Trial::Path::Route;
    if (is_route && ++failed_routes[journey.from] > kMostFailedRoutes) continue;
    const Path path = paths.trace(journey);
    if (path.may_meet_sender && !reach.small) continue;
    const auto add = [&](Cause lack) { symptoms.push_back({journey, path, lack}); };
    if (!reach.small) add(journey.first_link ? NoAnswer : NoRoute);
    if (reach.small && !reach.full_size) add(NoFullSize);
    if (reach.small && !reach.tcp) add(NoTcp);
  }
  return symptoms;
}

std::string what_is_stopped(const Symptom& symptom) {
  if (symptom.lack == NoTcp) return "TCP";
  return symptom.lack == NoFullSize
             ? "packets of " + std::to_string(symptom.journey.trial->size) + " bytes"
             : "packets";
}

Fault as_fault(const Plan& plan, const Symptom& symptom) {
  const auto& [from, to, trial, first_link] = symptom.journey;
  const Place place{.host = from, .peer = to};
  if (!first_link) return make_fault(NoRoute, place);
  const Link& link = plan.links[*first_link];
  if (trial->path == Trial::Path::Transit) {
    return make_fault(BrokenDetour, place, with<"middle">(plan.hosts[link.across_from(from)].name),
                      with<"traffic">(what_is_stopped(symptom)));
  }
  const auto address = trial->path == Trial::Path::Cable
                           ? link.ends[1 - link.side_of(from)].address.address
                           : plan.hosts[to].address.value_or(Ipv4{});
  const auto where = with<"address">(to_string(address));
  if (symptom.lack == NoAnswer) return make_fault(NoAnswer, place, where);
  if (symptom.lack == NoTcp) return make_fault(NoTcp, place, where);
  return make_fault(NoFullSize, place, where, with<"size">(trial->size));
}

Fault* find_explanation(Inquiry& inquiry, const Symptom& symptom) {
  const auto& dead_end = symptom.path.dead_end;
  if (dead_end && symptom.is_total()) {
    const bool is_diverted = !dead_end->trial->interface.empty();
    Fault* fault = inquiry.find([&](const Fault& each) {
      return is_diverted && each.cause == Diverted && each.place.host == dead_end->from;
    });
    if (!fault) fault = find_cut(inquiry, *dead_end);
    if (fault) return fault;
  }
  Fault* const on_link = inquiry.find([&](const Fault& fault) {
    return harms_link(fault) && symptom.path.links.contains(*fault.place.link) &&
           link_fault_explains(fault, symptom.lack);
  });
  if (on_link) return on_link;
  return inquiry.find([&](const Fault& fault) { return host_fault_explains(fault, symptom); });
}

}  // namespace mesh::health
