#include "mesh/meshctl/apply/rounds.hpp"

#include <algorithm>
#include <set>

#include "mesh/meshctl/apply/upheaval.hpp"

namespace mesh {
namespace {

using Links = std::vector<std::size_t>;

// A host's place in the tree of shortest paths to another.
struct Branch {
  std::size_t host = 0;
  std::size_t link = 0;  // Towards the root.
  std::size_t depth = 0;
  std::size_t cost = 0;
};

// Of leaving that host by that link, in the same order as OSPF's costs.
std::size_t cost_of(const Link& link, std::size_t host, const Plan& plan, const Drained& drained) {
  if (drained.link_ids.contains(link.id)) return 2 * plan.hosts.size();
  return drained.hosts.contains(host) ? plan.hosts.size() + 1 : 1;
}

// Calls `visit` for each host, with a branch for each other that the links join to it, nearest
// first.
void for_each_tree(const Plan& plan, const Links& links, const Drained& drained,
                   const auto& visit) {
  std::vector<Links> links_of(plan.hosts.size());
  for (const std::size_t link : links) {
    for (const Endpoint& end : plan.links[link].ends) links_of[end.host].push_back(link);
  }
  for (std::size_t root = 0; root < plan.hosts.size(); ++root) {
    std::vector<Branch> tree;
    std::set<std::size_t> reached;
    for (std::multimap<std::size_t, Branch> by_cost{{0, {root}}}; !by_cost.empty();) {
      const Branch branch = by_cost.extract(by_cost.begin()).mapped();
      if (!reached.insert(branch.host).second) continue;
      if (branch.host != root) tree.push_back(branch);
      for (const std::size_t link : links_of[branch.host]) {
        const std::size_t far = plan.links[link].across_from(branch.host);
        const std::size_t cost = branch.cost + cost_of(plan.links[link], far, plan, drained);
        if (!reached.contains(far)) {
          by_cost.emplace(cost, Branch{far, link, branch.depth + 1, cost});
        }
      }
    }
    if (!tree.empty()) visit(root, tree);
  }
}

std::vector<Ipv4> addresses_of(const Plan& plan, std::size_t host, const Links& links) {
  std::vector<Ipv4> addresses{*plan.hosts[host].address};
  for (const std::size_t index : links) {
    const Link& link = plan.links[index];
    if (link.touches(host)) addresses.push_back(link.ends[link.side_of(host)].address.address);
  }
  return addresses;
}

request::Steer& turn_of(const Branch& branch, std::vector<Round>& rounds) {
  if (rounds.size() < branch.depth) rounds.resize(branch.depth);
  return rounds[branch.depth - 1][branch.host];
}

}  // namespace

Links steady_links(const Plan& plan, const HostAnswers& answers) {
  Links links;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto holds = [&](const Endpoint& end) {
      const auto& facts = answers[end.host].facts;
      return facts && is_steady(*facts, plan.links[i].id);
    };
    if (std::ranges::all_of(plan.links[i].ends, holds)) links.push_back(i);
  }
  return links;
}

std::vector<Round> pinning_rounds(const Plan& plan, const std::vector<Wiring>& wiring,
                                  const Links& links, const Drained& drained) {
  std::vector<Round> rounds;
  for_each_tree(plan, links, drained, [&](std::size_t root, const std::vector<Branch>& tree) {
    const auto addresses = addresses_of(plan, root, links);
    std::map<std::size_t, int> mtus;
    for (const Branch& branch : tree) {
      const Link& link = plan.links[branch.link];
      const auto onward = mtus.find(link.across_from(branch.host));
      const int own = wiring[branch.link].mtu;
      const int mtu = onward == mtus.end() ? own : std::min(own, onward->second);
      mtus[branch.host] = mtu;
      turn_of(branch, rounds).pins.push_back({addresses, link.id, mtu, plan.hosts[root].networks});
    }
  });
  return rounds;
}

bool routes_have_settled(const Plan& plan, const HostAnswers& answers, const Drained& drained) {
  const Links links = steady_links(plan, answers);
  std::map<int, const Link*> by_id;
  for (const std::size_t link : links) by_id[plan.links[link].id] = &plan.links[link];
  bool have_settled = true;
  for_each_tree(plan, links, drained, [&](std::size_t root, const std::vector<Branch>& tree) {
    std::map<std::size_t, std::size_t> costs{{root, 0}};
    for (const Branch& branch : tree) costs[branch.host] = branch.cost;
    have_settled &= std::ranges::all_of(tree, [&](const Branch& branch) {
      const auto& chosen = answers[branch.host].facts->unpinned_links;
      const auto route = chosen.find(plan.hosts[root].id);
      const auto link = route == chosen.end() ? by_id.end() : by_id.find(route->second);
      return link != by_id.end() && link->second->touches(branch.host) &&
             costs.at(link->second->across_from(branch.host)) +
                     cost_of(*link->second, branch.host, plan, drained) ==
                 branch.cost;
    });
  });
  return have_settled;
}

std::vector<Round> releasing_rounds(const Plan& plan, const HostAnswers& answers,
                                    const Drained& drained) {
  const Links links = steady_links(plan, answers);
  std::vector<Round> rounds;
  for_each_tree(plan, links, drained, [&](std::size_t root, const std::vector<Branch>& tree) {
    auto addresses = addresses_of(plan, root, links);
    for (const Cidr network : plan.hosts[root].networks) addresses.push_back(network.address);
    for (const Branch& branch : tree) {
      std::ranges::copy(addresses, std::back_inserter(turn_of(branch, rounds).released));
    }
  });
  return rounds;
}

}  // namespace mesh
