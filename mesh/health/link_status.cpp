// What `status` shows of each link.
#include "mesh/health/paths.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/model/graph.hpp"

namespace mesh::health {
namespace {

LinkState state_after(Harm harm) {
  switch (harm) {
    case Harm::AtRisk:
    case Harm::Degraded: return LinkState::Degraded;
    case Harm::Down: return LinkState::Down;
    case Harm::Miswired: return LinkState::Miswired;
    default: return LinkState::Up;
  }
}

// Whether its trials found that packets to the far host do not get there, or not all of them.
bool traffic_fails(const End& end, const Host& far) {
  if (!end.in_step || !end.host.facts->trials) return false;
  const auto& trials = *end.host.facts->trials;
  const auto route = std::ranges::find_if(trials, [&](const Trial& trial) {
    return trial.path == Trial::Path::Route && trial.host_id == far.id;
  });
  if (route != trials.end()) return !route->reach.works();
  return !end.trial() || !end.trial()->reach.full_size;
}

std::optional<Hop> first_hop(const Plan& plan, const End& end) {
  const HostFacts& host = *end.host.facts;
  const auto egress = host.egress.find(end.link->id);
  if (!end.in_step || egress == host.egress.end()) return std::nullopt;
  for (const Attachment& cable : attachments(*host.plan)) {
    const Port* port = find_port(host.ports, cable.port);
    if (!port || !port->interface || port->interface->name != egress->second) continue;
    if (!port->interface->carrier) return std::nullopt;
    const auto link = std::ranges::find(plan.links, cable.link.id, &Link::id);
    const auto taken = static_cast<std::size_t>(link - plan.links.begin());
    const bool shares_the_load = plan.balances && end.report() &&
                                 end.report()->health == LinkHealth::Steady &&
                                 are_equal_parallels(*host.plan, taken, *end.place.link);
    return Hop{shares_the_load ? *end.place.link : taken, cable.far.host};
  }
  return std::nullopt;
}

// A detour at either end is the more worth telling.
std::optional<Hop> traffic_of(const Plan& plan, std::size_t link, const Ends& ends) {
  std::optional<Hop> shown;
  for (const End& end : ends) {
    if (traffic_fails(end, plan.hosts[end.link->across_from(end.place.host)])) return std::nullopt;
    const auto hop = first_hop(plan, end);
    if (hop && (!shown || shown->link == link)) shown = hop;
  }
  return shown;
}

// What a spare path may not use, since it is drained or known not to work.
struct Exclusions {
  std::set<std::size_t> links;
  std::set<std::size_t> transit_hosts;
};

Exclusions exclusions(const Inquiry& inquiry) {
  using enum Cause;
  Exclusions excluded;
  for (const Fault& fault : inquiry.faults) {
    if (cuts_link(fault) || fault.cause == LinkDrained) excluded.links.insert(*fault.place.link);
    if (is_one_of(fault, {ForwardingOff, TransitBlocked, HostDrained})) {
      excluded.transit_hosts.insert(fault.place.host);
    }
  }
  return excluded;
}

// The host's other cables by which it could reach the far host. Its own trials prove the first two
// hops of each path.
std::optional<int> spare_paths(const Inquiry& inquiry, const Paths& paths, const End& end) {
  if (!end.in_step || !end.host.facts->trials) return std::nullopt;
  const std::size_t self = end.place.host;
  const std::size_t far = end.link->across_from(self);
  const Exclusions excluded = exclusions(inquiry);
  const auto works = [&](std::size_t link) { return !excluded.links.contains(link); };
  const auto leads_there = [&](std::size_t middle, std::size_t next) {
    const auto forwards = [&](std::size_t host) {
      return host != self && host != middle && !excluded.transit_hosts.contains(host);
    };
    return middle != far && !excluded.transit_hosts.contains(middle) &&
           (next == far ||
            (forwards(next) && reachable_from(inquiry.plan, next, works, forwards).contains(far)));
  };
  std::set<std::size_t> spares;
  for (const auto& [from, to, trial, cable] : paths.journeys()) {
    if (from != self || trial->path == Trial::Path::Route || !trial->reach.works()) continue;
    if (cable == end.place.link || !works(*cable) || spares.contains(*cable)) continue;
    const std::size_t neighbour = inquiry.plan.links[*cable].across_from(self);
    if (trial->path == Trial::Path::Cable ? neighbour == far : leads_there(neighbour, to)) {
      spares.insert(*cable);
    }
  }
  return static_cast<int>(spares.size());
}

void add_details(LinkStatus& status, const End& end) {
  if (const LinkReport* report = end.report()) {
    status.loss = std::max(status.loss, report->loss);
    status.since = std::max(status.since, report->since);
    status.flaps = std::max(status.flaps, report->flaps);
    status.rdma_detour |= report->rdma_detour;
  }
  const Port& port = end.port;
  if (port.state == PortState::Down || !port.interface) return;
  status.rate = port.rate;
  status.mode = port.interface->mode;
  status.mtu = port.interface->mtu;
  if (const auto is_near = master_is_near(port)) {
    status.master = *is_near ? end.place.host : end.link->across_from(end.place.host);
  }
}

// Where neither end was asked, and for the part of a path that lies beyond this host.
void add_shared_state(LinkStatus& status, const SharedState& shared, std::size_t index,
                      bool was_asked) {
  const Plan& plan = shared.plan->mesh;
  const auto& link = shared.condition.links[index];
  if (!link) return;
  if (!was_asked && !status.reason) status.state = LinkState::Up;
  if (!was_asked && !link->is_dead()) status.mtu = link->worst.mtu;
  // To follow a path takes a graph for each host on it.
  const bool is_in_doubt = !link->is_steady() || link->worst.is_drained;
  if (plan.routing == Routing::None || (!is_small(plan) && !is_in_doubt)) return;
  std::size_t host = plan.links[index].ends[0].host;
  status.path.clear();
  for (const std::size_t hop :
       path_between(*shared.plan, shared.state, host, plan.links[index].ends[1].host)) {
    host = plan.links[hop].across_from(host);
    status.path.push_back({hop, host});
  }
  if (!was_asked && !status.path.empty()) status.traffic = status.path.front();
}

}  // namespace

LinkStatus describe_link(const Inquiry& inquiry, const Paths& paths, std::size_t link,
                         const Ends& ends) {
  LinkStatus status{.traffic = traffic_of(inquiry.plan, link, ends)};
  status.has_rdma =
      has_rdma(inquiry.plan.links[link], nullptr) ||
      std::ranges::any_of(ends, [](const End& end) { return has_rdma(*end.link, &end.port); });
  for (const Fault& fault : inquiry.faults) {
    if (fault.place.link != link) continue;
    status.has_old_numbers |= fault.cause == Cause::OldNumbers;
    if (!status.reason || harm_of(fault) > harm_of(*status.reason)) status.reason = fault;
  }
  if (status.reason || !ends.empty()) {
    status.state = state_after(status.reason ? harm_of(*status.reason) : Harm::None);
  }
  const auto& [first, second] = inquiry.plan.links[link].ends;
  if (status.traffic) status.path = paths.hops(first.host, second.host);
  for (const End& end : ends) {
    add_details(status, end);
    const auto spare = spare_paths(inquiry, paths, end);
    if (spare) status.spare_paths = std::min(*spare, status.spare_paths.value_or(*spare));
    const auto hop = first_hop(inquiry.plan, end);
    status.is_detoured |= hop && hop->host != end.link->across_from(end.place.host);
  }
  if (inquiry.shared) add_shared_state(status, *inquiry.shared, link, !ends.empty());
  return status;
}

}  // namespace mesh::health
