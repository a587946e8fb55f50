#include "mesh/meshctl/drain/parting.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/apply/rounds.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

// The pairs of hosts that have a way over some links, and past what is shut.
class Service {
 public:
  Service(const Plan& plan, const HostAnswers& answers, const std::vector<std::size_t>& links,
          const Drained& drained, std::set<std::size_t> blocking)
      : drained_(drained), shut_hosts_(std::move(blocking)) {
    shut_hosts_.insert(drained.hosts.begin(), drained.hosts.end());
    for (const std::size_t index : links) {
      const Link& link = plan.links[index];
      if (drained.link_ids.contains(link.id)) continue;
      for (const Endpoint& end : link.ends) {
        neighbours_[end.host].insert(link.across_from(end.host));
      }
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

  std::optional<HostPair> first_that_is_not_in(const Service& other) const {
    const auto lost =
        std::ranges::find_if(pairs_, [&](HostPair pair) { return !other.pairs_.contains(pair); });
    return lost == pairs_.end() ? std::nullopt : std::optional(*lost);
  }

 private:
  bool is_cabled(std::size_t one, std::size_t other) const {
    return neighbours_.contains(one) && neighbours_.at(one).contains(other);
  }

  void add_by_detours(const HostPlan& plan) {
    for (const Destination& to : destinations(plan, drained_)) {
      const auto serves = [&](const Way& way) {
        return is_cabled(plan.self, way.next_host) &&
               (!way.detour() ||
                (!shut_hosts_.contains(way.next_host) && is_cabled(way.next_host, to.host)));
      };
      if (std::ranges::any_of(to.ways, serves)) pairs_.emplace(plan.self, to.host);
    }
  }

  void add_by_any_path(std::size_t from) {
    for (std::vector<std::size_t> queue{from}; !queue.empty();) {
      const std::size_t host = queue.back();
      queue.pop_back();
      for (const std::size_t next : neighbours_.at(host)) {
        const bool is_new = next != from && pairs_.emplace(from, next).second;
        if (is_new && !shut_hosts_.contains(next)) queue.push_back(next);
      }
    }
  }

  Drained drained_;
  std::set<std::size_t> shut_hosts_;
  std::map<std::size_t, std::set<std::size_t>> neighbours_;
  std::set<HostPair> pairs_;
};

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

std::vector<std::size_t> answering_links(const Plan& plan, const HostAnswers& answers) {
  std::vector<std::size_t> links;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto hears = [&](const Endpoint& end) {
      const auto& facts = answers[end.host].facts;
      return facts && hears_far_end(*facts, plan.links[i].id);
    };
    if (std::ranges::all_of(plan.links[i].ends, hears)) links.push_back(i);
  }
  return links;
}

}  // namespace

bool hears_far_end(const HostFacts& host, int link_id) {
  const LinkReport* const report = host.meshd ? host.meshd->link(link_id) : nullptr;
  return report != nullptr && report->health >= LinkHealth::Settling;
}

std::optional<HostPair> parted_by(const Drain& entry, const Drains& drains, const Plan& plan,
                                  const HostAnswers& answers) {
  const std::set<std::size_t> blocking = blocking_hosts(judge(plan, answers));
  const auto lost = [&](const std::vector<std::size_t>& links, const Drains& after) {
    Drains before = after;
    std::erase(before.list, *find_drain(after, entry));
    return Service{plan, answers, links, drained_in(plan, before), blocking}.first_that_is_not_in(
        {plan, answers, links, drained_in(plan, after), blocking});
  };
  // A pair must not lose its last sound way. Nor may it lose its last way of any kind, since
  // traffic takes what is sick or drained if nothing else is left.
  const auto pair = lost(steady_links(plan, answers), drains);
  return pair ? pair : lost(answering_links(plan, answers), {.list = {entry}});
}

}  // namespace mesh
