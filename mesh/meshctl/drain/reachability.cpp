#include "mesh/meshctl/drain/reachability.hpp"

#include <algorithm>
#include <set>

#include "mesh/health/judge.hpp"
#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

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

std::vector<std::size_t> links_where(bool (*holds)(const HostFacts&, int link_id), const Plan& plan,
                                     const HostAnswers& answers) {
  std::vector<std::size_t> links;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto holds_at = [&](const Endpoint& end) {
      const auto& facts = answers[end.host].facts;
      return facts && holds(*facts, plan.links[i].id);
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

}  // namespace

std::vector<std::size_t> steady_links(const Plan& plan, const HostAnswers& answers) {
  return links_where(is_steady, plan, answers);
}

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
  return pair ? pair : lost(links_where(hears_far_end, plan, answers), {.list = {entry}});
}

}  // namespace mesh
