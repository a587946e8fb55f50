#include "mesh/meshctl/drain/decide.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/health/judge.hpp"
#include "mesh/meshctl/apply/rounds.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

using HostPair = std::pair<std::size_t, std::size_t>;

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
    if (!facts->drains) {
      refuse("its ibmesh cannot drain; install the same version everywhere");
    } else if (!facts->plan || facts->plan->mesh != plan) {
      refuse("it does not hold this topology; run `meshctl apply` first");
    } else if (!facts->meshd) {
      refuse("meshd is not running; run `systemctl start meshd` there");
    }
  }
  refuse_if_any(std::move(problems));
}

// The pairs of hosts whose traffic has a way that is neither drained nor broken.
class Service {
 public:
  Service(const Plan& plan, const HostAnswers& answers, const Drains& drains)
      : drained_(drained_in(plan, drains)) {
    for (const std::size_t index : steady_links(plan, answers)) {
      const Link& link = plan.links[index];
      if (drained_.link_ids.contains(link.id)) continue;
      for (const Endpoint& end : link.ends)
        neighbours_[end.host].insert(link.across_from(end.host));
    }
    const bool has_one_detour = plan.routing == Routing::Static && is_full_mesh(plan);
    for (const auto& [host, neighbours] : neighbours_) {
      if (has_one_detour) {
        add_by_detours(*answers[host].facts->plan);
      } else {
        add_by_any_path(host);
      }
    }
  }

  std::set<HostPair> pairs;

 private:
  bool is_cabled(std::size_t one, std::size_t other) const {
    return neighbours_.contains(one) && neighbours_.at(one).contains(other);
  }

  void add_by_detours(const HostPlan& plan) {
    for (const Destination& to : destinations(plan, drained_)) {
      const auto serves = [&](const Way& way) {
        return is_cabled(plan.self, way.next_host) &&
               (!way.detour() ||
                (!drained_.hosts.contains(way.next_host) && is_cabled(way.next_host, to.host)));
      };
      if (std::ranges::any_of(to.ways, serves)) pairs.emplace(plan.self, to.host);
    }
  }

  void add_by_any_path(std::size_t from) {
    for (std::vector<std::size_t> queue{from}; !queue.empty();) {
      const std::size_t host = queue.back();
      queue.pop_back();
      for (const std::size_t next : neighbours_.at(host)) {
        const bool is_new = next != from && pairs.emplace(from, next).second;
        if (is_new && !drained_.hosts.contains(next)) queue.push_back(next);
      }
    }
  }

  Drained drained_;
  std::map<std::size_t, std::set<std::size_t>> neighbours_;
};

void require_no_parting(const Plan& plan, const HostAnswers& answers, const DrainTarget& target,
                        const Drains& before, const Drains& after) {
  const Service left{plan, answers, after};
  for (const HostPair& pair : Service{plan, answers, before}.pairs) {
    if (left.pairs.contains(pair)) continue;
    throw Refusal({fmt::format(
        "without {}, no working path is left from {} to {}; mend or undrain what `meshctl status` "
        "shows, or add a cable",
        to_string(target, plan), plan.hosts[pair.first].name, plan.hosts[pair.second].name)});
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
    if (drained.link_ids.contains(spare.id) || !judgement.links[other].has_rdma ||
        !spare.touches(link.ends[0].host) || !spare.touches(link.ends[1].host)) {
      continue;
    }
    return fmt::format(
        "RDMA between {} stays on link {} until it is pulled; connections then break, and new ones "
        "take link {}",
        hosts, link.id, spare.id);
  }
  return fmt::format(
      "link {} is the only cable for RDMA between {}, and RDMA takes no detour; it stops when the "
      "cable is pulled",
      link.id, hosts);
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
                   " leads to an unmanaged host, whose traffic takes no detour; stop that traffic "
                   "yourself"});
  }
  const Drains before = within(plan, latest_drains(answers));
  DrainDecision decision{before};
  if (Drain entry = entry_for(target, plan); !find_drain(before, entry)) {
    entry.since = now;
    decision.drains.list.push_back(entry);
    ++decision.drains.serial;
    require_no_parting(plan, answers, target, before, decision.drains);
  }
  if (!target.link) return decision;
  if (auto warning = rdma_warning(plan, answers, *target.link, drained_in(plan, decision.drains))) {
    decision.warnings.push_back(std::move(*warning));
  }
  return decision;
}

DrainDecision decide_undrain(const Plan& plan, const HostAnswers& answers,
                             const DrainTarget& target) {
  require_hosts_in_step(plan, answers);
  const Drain entry = entry_for(target, plan);
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const Host& each = plan.hosts[host];
    if (answers[host].facts || !each.managed() || !entry.hosts.contains(each.name)) continue;
    throw Refusal(
        {each.name + " cannot be reached, so it would not learn of this; start it first"});
  }
  DrainDecision decision{within(plan, latest_drains(answers))};
  if (const Drain* const found = find_drain(decision.drains, entry)) {
    std::erase(decision.drains.list, Drain{*found});
    ++decision.drains.serial;
  }
  return decision;
}

}  // namespace mesh
