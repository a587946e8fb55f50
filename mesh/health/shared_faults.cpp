// Faults of the hosts and links that were not asked, by the state that meshd has heard from them.
#include "mesh/health/firewall_advice.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

void check_heard_link(Inquiry& inquiry, std::size_t index, const LinkCondition& link) {
  const Place place{link.witness, index};
  if (inquiry.find([&](const Fault& fault) {
        return fault.place.link == index && harms_link(fault) && fault.cause != Unsteady;
      })) {
    return;
  }
  if (link.is_dead()) {
    inquiry.report(SaidDead, place);
  } else if (link.mtus_differ()) {
    inquiry.report(MtusDiffer, {inquiry.plan.links[index].ends[0].host, index},
                   with<"mtu">(*link.mtus[0]), with<"far_mtu">(*link.mtus[1]));
  } else if (link.worst.loses_large) {
    inquiry.report(LosesLargePackets, place, with<"mtu">(link.worst.mtu),
                   with<"fix">("look for a filter on its interfaces, and replace the cable"));
  } else if (link.is_sick()) {
    inquiry.report(Lossy, place, with<"percent">(int{link.worst.loss_percent}));
  } else if (!link.is_steady() && !inquiry.find([&](const Fault& fault) {
               return fault.place.link == index && fault.cause == Unsteady;
             })) {
    inquiry.report(Unsteady, place);
  }
}

// Another host may still hold an earlier file.
void check_both_ends_have(Inquiry& inquiry, std::size_t index) {
  const Link& link = inquiry.plan.links[index];
  const MeshCondition& condition = inquiry.shared->condition;
  for (std::size_t side = 0; side < 2 && is_routed(inquiry.plan, link); ++side) {
    const std::size_t host = link.ends[side].host;
    const bool has_it = condition.links[index] && condition.links[index]->mtus[side];
    if (condition.hosts[host].is_heard && !has_it) inquiry.report(NotApplied, {host, index});
  }
}

}  // namespace

std::optional<SharedState> shared_state_in(const Plan& plan, const HostAnswers& answers) {
  for (const HostAnswer& answer : answers) {
    const auto& facts = answer.facts;
    if (!facts || facts->states.empty() || !facts->plan || !holds_topology(*facts->plan, plan)) {
      continue;
    }
    MeshState state;
    for (const HostState& each : facts->states) state[each.host] = each;
    return SharedState{&*facts->plan, state, condition_of(*facts->plan, state)};
  }
  return std::nullopt;
}

void check_shared_state(Inquiry& inquiry) {
  if (!inquiry.shared) return;
  const Plan& plan = inquiry.plan;
  const MeshCondition& condition = inquiry.shared->condition;
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    const HostCondition& said = condition.hosts[host];
    if (!plan.hosts[host].managed()) continue;
    if (!said.is_heard && said.is_unknown()) {
      inquiry.report(NeverHeard, {host});
    } else if (!said.is_heard) {
      inquiry.report(said.answers ? CauseWith<>{FellSilent} : CauseWith<>{Unheard}, {host});
    }
    if (!said.forwards) {
      inquiry.report(TransitBlocked, {host}, with<"traffic">("TCP"),
                     with<"fix">(firewall_advice(inquiry, host, how_to_forward)));
    }
    if (said.is_drained && !find_drain(inquiry.drains, drain_of(plan.hosts[host]))) {
      inquiry.report(SaidDrained, {host});
    }
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto& link = condition.links[i];
    check_both_ends_have(inquiry, i);
    if (!link) continue;
    check_heard_link(inquiry, i, *link);
    if (link->worst.is_drained && !find_drain(inquiry.drains, drain_of(plan.links[i], plan))) {
      inquiry.report(SaidDrained, {link->witness, i});
    }
  }
}

Drains stored_drains(const Plan& plan, const HostAnswers& answers) {
  Drains drains = within(plan, latest_drains(answers));
  const auto shared = shared_state_in(plan, answers);
  if (!shared) return drains;
  const std::size_t self = shared->plan->self;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const HostCondition& host = shared->condition.hosts[i];
    if (i != self && host.is_heard && !host.is_drained) drains.remove(drain_of(plan.hosts[i]));
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto& link = shared->condition.links[i];
    if (!plan.links[i].touches(self) && link && !link->worst.is_drained) {
      drains.remove(drain_of(plan.links[i], plan));
    }
  }
  return drains;
}

Drains with_shared_drains(Drains drains, const Plan& plan, const MeshCondition& condition) {
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (condition.hosts[i].is_drained) drains.add(drain_of(plan.hosts[i]));
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto& link = condition.links[i];
    if (link && link->worst.is_drained) drains.add(drain_of(plan.links[i], plan));
  }
  return drains;
}

}  // namespace mesh::health
