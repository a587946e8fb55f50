// Faults of what ibmesh itself keeps on a host: its plan, its daemons and its units.
#include <set>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/health/firewall_advice.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

// The first of them, since each explains those after it.
std::optional<Fault> why_not_as_planned(const Inquiry& inquiry, std::size_t host) {
  const HostFacts& facts = *inquiry.answers[host].facts;
  const auto fault = [&](CauseWith<> cause) { return make_fault(cause, {host}); };
  if (!facts.plan_problem.empty()) {
    const auto problem = with<"problem">(facts.plan_problem);
    return facts.plan_is_damaged ? make_fault(PlanDamaged, {host}, problem)
                                 : make_fault(PlanUnreadable, {host}, problem);
  }
  if (inquiry.plan.links.empty()) return std::nullopt;
  if (!facts.plan) return fault(NoPlan);
  if (!inquiry.in_step[host]) return fault(OtherTopology);
  if (!facts.meshd) return fault(MeshdStopped);
  if (facts.meshd_is_stuck) return fault(MeshdStuck);
  if (!facts.meshd_follows_plan) return fault(MeshdBehind);
  if (facts.bird_is_stopped) return fault(BirdStopped);
  if (!facts.meshd->problems.empty()) {
    return make_fault(MeshdFails, {host}, with<"problem">(facts.meshd->problems.front()));
  }
  if (std::ranges::any_of(facts.meshd->links, &LinkReport::held)) return fault(LinksHeld);
  // One that was made with --local is stored by no host that it does not concern.
  const auto is_missed = [&](const Drain& drain) {
    if (!drain.hosts.contains(applied_name(facts)) || find_drain(facts.drains, drain)) return false;
    return std::ranges::any_of(inquiry.answers, [&](const HostAnswer& each) {
      return each.facts && !drain.hosts.contains(applied_name(*each.facts)) &&
             find_drain(each.facts->drains, drain);
    });
  };
  if (std::ranges::any_of(inquiry.drains.list, is_missed) ||
      facts.meshd->drains_serial != facts.drains.serial) {
    return fault(DrainsDiffer);
  }
  return std::nullopt;
}

Fault loss_of(const std::string& path, const Place& place) {
  if (path == paths::kLedger) return make_fault(LedgerLost, place);
  if (path == paths::kTakenOver) return make_fault(RecordLost, place);
  return make_fault(FileDamaged, place, with<"file">(path));
}

template <DetailName name>
void report_each(Inquiry& inquiry, CauseWith<name> cause, std::size_t host,
                 const std::vector<std::string>& values) {
  for (const std::string& value : values) inquiry.report(cause, {host}, with<name>(value));
}

void check_evidence(Inquiry& inquiry, std::size_t host, const Evidence& evidence) {
  report_each<"unit">(inquiry, NotEnabled, host, evidence.units_not_enabled);
  report_each<"file">(inquiry, FileMissing, host, evidence.files_missing);
  report_each<"unit">(inquiry, StartsAtBoot, host, evidence.idle_rivals);
  report_each<"what">(inquiry, Unchecked, host, evidence.unchecked);
  if (!evidence.undone_by_frr.empty()) {
    inquiry.report(FrrHeldBack, {host}, with<"work">(evidence.undone_by_frr));
  }
  if (!evidence.root) inquiry.report(NotRoot, {host});
}

}  // namespace

void check_setup(Inquiry& inquiry, std::size_t host) {
  const auto& [facts, failure, fix, evidence] = inquiry.answers[host];
  if (!failure.empty()) {
    using Failure = CauseWith<"failure", "fix">;
    inquiry.report(facts ? Failure{AskedOverMesh} : Failure{Unreachable}, {host},
                   with<"failure">(failure), with<"fix">(fix));
  }
  if (!facts) return;
  if (const auto fault = why_not_as_planned(inquiry, host)) inquiry.report(*fault);
  if (inquiry.in_step[host]) {
    if (!facts->trials) inquiry.report(TrafficUntested, {host});
    if (facts->plan->mesh.routing != inquiry.plan.routing) inquiry.report(ApplyDue, {host});
  }
  for (const std::string& path : facts->damaged_files) inquiry.report(loss_of(path, {host}));
  for (const auto& [name, wanted, found] : facts->misnamed) {
    inquiry.report(Misnamed, {host}, with<"name">(name), with<"address">(to_string(wanted)),
                   with<"found">(found ? to_string(*found) : "nothing"));
  }
  if (evidence) check_evidence(inquiry, host, *evidence);
}

void check_drains(Inquiry& inquiry) {
  const Plan& plan = inquiry.plan;
  const auto note = [&](const Drain& like, CauseWith<"time"> cause, const Place& place) {
    if (const Drain* drain = find_drain(inquiry.drains, like)) {
      inquiry.report(cause, place, with<"time">(time_text(drain->since)));
    }
  };
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    note(drain_of(plan.hosts[i]), HostDrained, {i});
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    note(drain_of(plan.links[i], plan), LinkDrained, {plan.links[i].ends[0].host, i});
  }
}

void check_forwarding(Inquiry& inquiry, std::size_t host) {
  const Plan& plan = inquiry.plan;
  const Evidence& evidence = *inquiry.answers[host].evidence;
  std::set<std::size_t> neighbours;
  Ends transit_ends;
  for (const End& end : inquiry.ends_on[host]) {
    if (!end.link || !end.port.interface || !is_routed(plan, *end.link)) continue;
    neighbours.insert(end.link->across_from(host));
    transit_ends.push_back(end);
  }
  const bool has_guests = !plan.hosts[host].networks.empty();
  if ((neighbours.size() < 2 && !has_guests) || plan.routing == Routing::None) return;
  for (const End& end : transit_ends) {
    if (end.in_step && end.port.interface->carrier && end.evidence() && !end.evidence()->forwards) {
      inquiry.report(ForwardingOff, {host}, with<"interface">(end.port.interface->name));
    }
  }
  if (evidence.firewall.drops_invalid && !evidence.firewall.picks_up) {
    inquiry.report(StrictTracking, {host});
  }
  // No trial can go through it until it holds the plan, and none goes on to its guests.
  if (evidence.firewall.drops_forwarded && (has_guests || !inquiry.in_step[host])) {
    inquiry.report(DropPolicy, {host},
                   with<"fix">(how_to_forward(evidence, passage_through(inquiry, host))));
  }
}

}  // namespace mesh::health
