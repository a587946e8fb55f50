#include "mesh/meshctl/drain/decide.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/health/judge.hpp"
#include "mesh/health/shared_state.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"

namespace mesh {
namespace {

using HostPair = std::pair<std::size_t, std::size_t>;

// Those that cannot be relied on to pass others' traffic on, as with a firewall that drops it.
std::set<std::size_t> blocking_hosts(const Judgement& judgement) {
  using enum Cause;
  std::set<std::size_t> hosts;
  const auto note = [&](const Fault& fault) {
    if (is_one_of(fault,
                  {TransitBlocked, ForwardingOff, BirdStopped, MeshdStuck, Unrouted, Diverted})) {
      hosts.insert(fault.place.host);
    }
  };
  for (const Fault& fault : judgement.faults) {
    note(fault);
    std::ranges::for_each(fault.consequences, note);
  }
  return hosts;
}

std::vector<std::size_t> working_links(bool must_be_steady, const Plan& plan,
                                       const HostAnswers& answers) {
  const auto shared = health::shared_state_in(plan, answers);
  std::vector<std::size_t> links;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    if (shared) {
      const auto& heard = shared->condition.links[i];
      if (heard && (must_be_steady ? heard->is_steady() : !heard->is_dead())) links.push_back(i);
      continue;
    }
    const auto holds_at = [&](const Endpoint& end) {
      const auto& facts = answers[end.host].facts;
      if (!facts) return !plan.hosts[end.host].managed();
      return (must_be_steady ? is_steady : hears_far_end)(*facts, plan.links[i].id);
    };
    if (std::ranges::all_of(plan.links[i].ends, holds_at)) links.push_back(i);
  }
  return links;
}

// Over those links, the first pair that is joined under one set of drains and not under the other.
std::optional<HostPair> first_pair_lost(const Plan& plan, const std::vector<std::size_t>& links,
                                        const std::set<std::size_t>& blocking,
                                        const Drained& before, const Drained& after) {
  const auto reached = [&](std::size_t from, const Drained& drained) {
    const auto works = [&](std::size_t link) {
      return std::ranges::binary_search(links, link) &&
             !drained.link_ids.contains(plan.links[link].id);
    };
    const auto forwards = [&](std::size_t host) {
      return !blocking.contains(host) && !drained.hosts.contains(host);
    };
    return reachable_from(plan, from, works, forwards);
  };
  for (std::size_t from = 0; from < plan.hosts.size(); ++from) {
    const std::set<std::size_t> left = reached(from, after);
    for (const std::size_t to : reached(from, before)) {
      if (!left.contains(to)) return HostPair{from, to};
    }
  }
  return std::nullopt;
}

// By index: those that meshd at both ends trusts.
std::vector<std::size_t> steady_links(const Plan& plan, const HostAnswers& answers) {
  return working_links(true, plan, answers);
}

// Two hosts whose traffic needs `entry`, which is one of `drains`. All hosts that were asked must
// hold the plan.
std::optional<HostPair> pair_cut_off_by(const Drain& entry, const Drains& drains, const Plan& plan,
                                        const HostAnswers& answers) {
  const std::set<std::size_t> blocking = blocking_hosts(judge(plan, answers));
  const auto lost = [&](const std::vector<std::size_t>& links, const Drains& after) {
    Drains before = after;
    std::erase(before.list, *find_drain(after, entry));
    return first_pair_lost(plan, links, blocking, drained_in(plan, before),
                           drained_in(plan, after));
  };
  // A pair must not lose its last sound way. Nor may it lose its last way of any kind, since
  // traffic takes what is sick or drained if nothing else is left.
  const auto pair = lost(steady_links(plan, answers), drains);
  return pair ? pair : lost(working_links(false, plan, answers), {.list = {entry}});
}

Drain entry_for(const DrainTarget& target, const Plan& plan) {
  return target.host ? drain_of(plan.hosts[*target.host])
                     : drain_of(plan.links[*target.link], plan);
}

void require_hosts_in_step(const Plan& plan, const HostAnswers& answers) {
  if (plan.routing == Routing::None) {
    throw Refusal({"with `routing: none` ibmesh makes no routes; drain it in your own router"});
  }
  std::vector<std::string> problems;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    const auto refuse = [&](std::string_view problem) {
      problems.push_back(fmt::format("{}: {}", plan.hosts[host].name, problem));
    };
    if (!facts) continue;
    if (!facts->plan || !holds_topology(*facts->plan, plan)) {
      refuse("it does not hold this topology; run `meshctl apply` first");
    } else if (!facts->meshd) {
      refuse("meshd is not running; run `systemctl start meshd` there");
    }
  }
  refuse_if_any(std::move(problems));
}

// Only its own meshd can send traffic round a host, so one that ssh cannot reach must really be
// off.
void require_off(const Plan& plan, const HostAnswers& answers, std::size_t host) {
  for (const Link& link : plan.links) {
    const auto& neighbour = answers[link.across_from(host)].facts;
    if (link.touches(host) && neighbour && hears_far_end(*neighbour, link.id)) {
      throw Refusal(
          {plan.hosts[host].name + " is running, but ssh cannot reach it; mend that first"});
    }
  }
}

// One that is down for a reason that nobody has stated may be rebooting, or may be needed.
void require_heard(const Plan& plan, const MeshCondition& condition, const Drained& drained) {
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    if (!plan.hosts[host].managed() || condition.hosts[host].is_heard) continue;
    if (drained.hosts.contains(host)) continue;
    throw Refusal({plan.hosts[host].name + " is not heard on the mesh; mend that first"});
  }
}

// Under --local, a meshd that is stuck tells nothing of the others.
void require_answers(const Plan& plan, const HostAnswers& answers, const Drained& drained) {
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    if (!plan.hosts[host].managed() || answers[host].facts || drained.hosts.contains(host)) {
      continue;
    }
    throw Refusal(
        {fmt::format("nothing is known of {}; see `meshctl status`", plan.hosts[host].name)});
  }
}

std::optional<std::string> rdma_warning(const Plan& plan, const HostAnswers& answers,
                                        std::size_t index, const Drained& drained) {
  const Judgement judgement = judge(plan, answers);
  if (!judgement.links[index].has_rdma) return std::nullopt;
  const Link& link = plan.links[index];
  const std::string hosts = fmt::format("{} and {}", plan.hosts[link.ends[0].host].name,
                                        plan.hosts[link.ends[1].host].name);
  for (const std::size_t other : steady_links(plan, answers)) {
    const Link& spare = plan.links[other];
    if (drained.link_ids.contains(spare.id) || !can_stand_in(spare) ||
        !spare.touches(link.ends[0].host) || !spare.touches(link.ends[1].host)) {
      continue;
    }
    return fmt::format(
        "RDMA between {} stays on link {} until it is pulled; connections then break, and new ones "
        "take link {}",
        hosts, link.id, spare.id);
  }
  if (has_rdma_detour(plan)) {
    return fmt::format(
        "RDMA between {} stays on link {} until it is pulled, and then takes the slow path", hosts,
        link.id);
  }
  return fmt::format(
      "link {} is the only cable for RDMA between {}, and RDMA takes no detour; it stops when the "
      "cable is pulled",
      link.id, hosts);
}

bool is_drained_afar(const health::SharedState& shared, const Link& link) {
  const Ipv4 far = link.ends[1 - link.side_of(shared.plan->self)].address.address;
  return std::ranges::any_of(shared.state, [&](const auto& host) {
    return std::ranges::any_of(
        host.second.ends, [&](const EndState& end) { return end.near == far && end.is_drained; });
  });
}

}  // namespace

std::string to_string(const DrainTarget& target, const Plan& plan) {
  return target.host ? plan.hosts[*target.host].name
                     : fmt::format("link {}", plan.links[*target.link].id);
}

DrainDecision decide_drain(const Plan& plan, const HostAnswers& answers, const DrainTarget& target,
                           std::int64_t now) {
  require_hosts_in_step(plan, answers);
  if (target.link && !carries_transit(plan, plan.links[*target.link])) {
    throw Refusal({to_string(target, plan) +
                   " leads to an unmanaged host, which would not learn of a drain; stop its "
                   "traffic yourself, or just pull the cable if it has an address and another"});
  }
  DrainDecision decision{health::stored_drains(plan, answers)};
  Drain entry = entry_for(target, plan);
  entry.since = now;
  decision.drains.add(entry);
  Drains in_force = decision.drains;
  if (const auto shared = health::shared_state_in(plan, answers)) {
    in_force = health::with_shared_drains(in_force, plan, shared->condition);
    require_heard(plan, shared->condition, drained_in(plan, in_force));
  } else {
    require_answers(plan, answers, drained_in(plan, in_force));
    if (target.host && !answers[*target.host].facts) require_off(plan, answers, *target.host);
  }
  // Also if it is drained already: the other path may have failed since.
  if (const auto pair = pair_cut_off_by(entry, in_force, plan, answers)) {
    throw Refusal({fmt::format(
        "without {}, no working path is left from {} to {}; mend or undrain what `meshctl status` "
        "shows, or add a cable",
        to_string(target, plan), plan.hosts[pair->first].name, plan.hosts[pair->second].name)});
  }
  if (!target.link) return decision;
  if (auto warning = rdma_warning(plan, answers, *target.link, drained_in(plan, in_force))) {
    decision.warnings.push_back(std::move(*warning));
  }
  return decision;
}

DrainDecision decide_undrain(const Plan& plan, const HostAnswers& answers,
                             const DrainTarget& target) {
  require_hosts_in_step(plan, answers);
  const Drain entry = entry_for(target, plan);
  const auto shared = health::shared_state_in(plan, answers);
  for (std::size_t host = 0; !shared && host < answers.size(); ++host) {
    const Host& each = plan.hosts[host];
    if (answers[host].facts || !each.managed() || !entry.hosts.contains(each.name)) continue;
    throw Refusal(
        {each.name + " cannot be reached, so it would not learn of this; start it first"});
  }
  DrainDecision decision{health::stored_drains(plan, answers)};
  decision.drains.remove(entry);
  if (shared && target.link && is_drained_afar(*shared, plan.links[*target.link])) {
    decision.warnings.push_back(to_string(target, plan) +
                                " is drained at its other end too; undrain it there as well");
  }
  return decision;
}

}  // namespace mesh
