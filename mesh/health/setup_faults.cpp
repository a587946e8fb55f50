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
  const auto fault = [&](Cause cause, const Details& details = {}) {
    return make_fault(cause, {host}, details);
  };
  if (!facts.plan_problem.empty()) {
    return fault(facts.plan_is_damaged ? PlanDamaged : PlanUnreadable, {facts.plan_problem});
  }
  if (inquiry.plan.links.empty()) return std::nullopt;
  if (!facts.plan) return fault(NoPlan);
  if (!inquiry.holds_the_plan(host)) return fault(OtherTopology);
  if (!facts.meshd) return fault(MeshdStopped);
  if (!facts.meshd_follows_plan) return fault(MeshdBehind);
  if (facts.bird_is_stopped) return fault(BirdStopped);
  if (!facts.meshd->problems.empty()) return fault(MeshdStuck, {facts.meshd->problems.front()});
  if (std::ranges::any_of(facts.meshd->links, &LinkReport::held)) return fault(Pinned);
  const auto drained = [&](const Drains& drains) { return drained_in(inquiry.plan, drains); };
  const Drains& own = facts.drains;
  if (drained(own) != drained(inquiry.drains) || facts.meshd->drains_serial != own.serial) {
    return fault(DrainsDiffer);
  }
  return std::nullopt;
}

Cause loss_of(const std::string& path) {
  if (path == paths::kLedger) return LedgerLost;
  return path == paths::kTakenOver ? RecordLost : FileDamaged;
}

void check_evidence(Inquiry& inquiry, std::size_t host, const Evidence& evidence) {
  const auto report_each = [&](Cause cause, const std::vector<std::string>& names) {
    for (const std::string& name : names) inquiry.report(cause, {host}, {name});
  };
  report_each(NotEnabled, evidence.units_not_enabled);
  report_each(FileMissing, evidence.files_missing);
  report_each(StartsAtBoot, evidence.idle_rivals);
  report_each(Unchecked, evidence.unchecked);
  if (!evidence.root) inquiry.report(NotRoot, {host});
}

}  // namespace

void check_setup(Inquiry& inquiry, std::size_t host) {
  const auto& [facts, failure, fix, evidence] = inquiry.answers[host];
  if (!failure.empty()) inquiry.report(facts ? AskedOverMesh : Unreachable, {host}, {failure, fix});
  if (!facts) return;
  if (const auto fault = why_not_as_planned(inquiry, host)) inquiry.report(*fault);
  if (inquiry.holds_the_plan(host)) {
    if (!facts->trials) inquiry.report(TrafficUntested, {host});
    if (facts->plan->mesh.routing != inquiry.plan.routing) inquiry.report(ApplyDue, {host});
  }
  for (const std::string& path : facts->damaged_files) {
    inquiry.report(loss_of(path), {host}, {path});
  }
  for (const std::string& name : facts->unforwarded) {
    inquiry.report(NetworkUnforwarded, {host}, {name});
  }
  if (evidence) check_evidence(inquiry, host, *evidence);
}

void check_drains(Inquiry& inquiry) {
  const Plan& plan = inquiry.plan;
  const auto note = [&](const Drain& like, Cause cause, const Place& place) {
    if (const Drain* drain = find_drain(inquiry.drains, like)) {
      inquiry.report(cause, place, {time_text(drain->since)});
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
    if (!end.link || !end.port.interface || !carries_transit(plan, *end.link)) continue;
    neighbours.insert(end.link->across_from(host));
    transit_ends.push_back(end);
  }
  if (neighbours.size() < 2 || plan.routing == Routing::None) return;
  for (const End& end : transit_ends) {
    if (end.in_step && end.port.interface->carrier && end.evidence() && !end.evidence()->forwards) {
      inquiry.report(ForwardingOff, {host}, {end.port.interface->name});
    }
  }
  if (evidence.firewall.drops_out_of_window) {
    inquiry.report(StrictTracking, {host}, {kAcceptUnseenProgress});
  }
  // Until it holds the plan, no trial can go through it.
  if (evidence.firewall.drops_forwarded && !inquiry.holds_the_plan(host)) {
    inquiry.report(DropPolicy, {host}, {how_to_forward(evidence, passage_through(inquiry, host))});
  }
}

}  // namespace mesh::health
