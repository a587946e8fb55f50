#include "mesh/model/graph.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace mesh {
namespace {

std::pair<std::size_t, std::size_t> hosts_of(const Link& link) {
  return std::minmax(link.ends[0].host, link.ends[1].host);
}

std::size_t count_cabled_pairs(const Plan& plan) {
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  for (const Link& link : plan.links) {
    if (carries_transit(plan, link)) pairs.insert(hosts_of(link));
  }
  return pairs.size();
}

struct Step {
  std::size_t host;
  std::optional<std::size_t> link;  // None leads to the root of a search.
};

// By host: where each of its links that `counts` accepts leads, in the plan's order.
std::vector<std::vector<Step>> steps_from_each(const Plan& plan, const IndexTest& counts) {
  std::vector<std::vector<Step>> steps(plan.hosts.size());
  for (std::size_t link = 0; link < plan.links.size(); ++link) {
    if (!counts(link)) continue;
    const auto [one, other] = hosts_of(plan.links[link]);
    steps[one].push_back({other, link});
    steps[other].push_back({one, link});
  }
  return steps;
}

// Depth first. It goes on from the first host, and from those that `forwards` accepts.
std::vector<std::size_t> walk(const std::vector<std::vector<Step>>& steps, std::size_t first,
                              const IndexTest& forwards) {
  std::vector<std::size_t> order;
  std::vector<bool> seen(steps.size());
  for (std::vector<Step> stack{{first}}; !stack.empty();) {
    const std::size_t host = stack.back().host;
    stack.pop_back();
    if (seen[host]) continue;
    seen[host] = true;
    order.push_back(host);
    if (host == first || forwards(host)) {
      stack.insert(stack.end(), steps[host].rbegin(), steps[host].rend());
    }
  }
  return order;
}

// Hopcroft and Tarjan's depth-first search, with a stack of its own since a line may be long.
class Search {
 public:
  explicit Search(const Plan& plan)
      : unexplored_(steps_from_each(
            plan, [&](std::size_t link) { return carries_transit(plan, plan.links[link]); })),
        nodes_(plan.hosts.size()) {
    for (std::size_t host = 0; host < nodes_.size(); ++host) {
      if (plan.hosts[host].managed() && nodes_[host].order == 0) explore(host);
    }
  }

  std::vector<std::size_t> roots;
  SinglePoints cuts;  // In no order.

 private:
  struct Node {
    int order = 0;     // When the search came here, from 1.
    int earliest = 0;  // The lowest order that a cable from this subtree leads back to.
    int pieces = 0;    // What its part falls into without this host.
  };

  void explore(std::size_t root) {
    roots.push_back(root);
    enter({root, std::nullopt});
    while (!path_.empty()) {
      Node& here = nodes_[path_.back().host];
      std::vector<Step>& unexplored = unexplored_[path_.back().host];
      if (unexplored.empty()) {
        leave();
        continue;
      }
      const Step step = unexplored.back();
      unexplored.pop_back();
      if (nodes_[step.host].order == 0) {
        enter(step);
      } else if (step.link != path_.back().link) {
        here.earliest = std::min(here.earliest, nodes_[step.host].order);
      }
    }
  }

  void enter(Step step) {
    Node& node = nodes_[step.host];
    node.order = node.earliest = ++entered_;
    node.pieces = step.link ? 1 : 0;
    path_.push_back(step);
  }

  void leave() {
    const Step step = path_.back();
    path_.pop_back();
    const Node& child = nodes_[step.host];
    if (child.pieces > 1) cuts.hosts.push_back(step.host);
    if (path_.empty()) return;
    Node& parent = nodes_[path_.back().host];
    parent.earliest = std::min(parent.earliest, child.earliest);
    if (child.earliest >= parent.order) ++parent.pieces;
    if (child.earliest > parent.order) cuts.links.push_back(*step.link);
  }

  std::vector<std::vector<Step>> unexplored_;
  std::vector<Node> nodes_;
  std::vector<Step> path_;
  int entered_ = 0;
};

void add_points_of_unmanaged(const Plan& plan, std::size_t host, const std::vector<Step>& cables,
                             SinglePoints& points) {
  std::map<std::size_t, std::size_t> lowest;  // By neighbour.
  for (const auto& [neighbour, link] : cables) {
    std::size_t& known = lowest.try_emplace(neighbour, *link).first->second;
    if (plan.links[*link].id < plan.links[known].id) known = *link;
  }
  const bool has_address = plan.hosts[host].address.has_value();
  for (const auto& [neighbour, link] : lowest) {
    if (!has_address || cables.size() == 1) points.links.push_back(link);
    if (has_address && lowest.size() == 1 && plan.hosts.size() > 2 &&
        std::ranges::count(points.hosts, neighbour) == 0) {
      points.hosts.push_back(neighbour);
    }
  }
}

}  // namespace

bool is_full_mesh(const Plan& plan) {
  const std::size_t hosts = count_managed(plan);
  return count_cabled_pairs(plan) == hosts * (hosts - 1) / 2;
}

bool is_tree(const Plan& plan) {
  return count_cabled_pairs(plan) + 1 == count_managed(plan) && Search(plan).roots.size() == 1;
}

Routing automatic_routing(const Plan& plan) {
  return is_small(plan) || is_full_mesh(plan) || is_tree(plan) ? Routing::Static : Routing::Bird;
}

std::vector<std::size_t> first_hosts_of_parts(const Plan& plan) { return Search(plan).roots; }

std::set<std::size_t> reachable_from(const Plan& plan, std::size_t from, const IndexTest& works,
                                     const IndexTest& forwards) {
  const auto counts = [&](std::size_t link) {
    return is_routed(plan, plan.links[link]) && works(link);
  };
  const auto passes = [&](std::size_t host) {
    return plan.hosts[host].managed() && forwards(host);
  };
  const auto reached = walk(steps_from_each(plan, counts), from, passes);
  return {reached.begin(), reached.end()};
}

std::vector<std::size_t> depth_first_order(const Plan& plan) {
  const auto any = [](std::size_t) { return true; };
  return walk(steps_from_each(plan, any), 0, any);
}

std::vector<std::size_t> parts_of(const Plan& plan, const IndexTest& works) {
  const std::size_t unknown = plan.hosts.size();
  std::vector<std::size_t> firsts(plan.hosts.size(), unknown);
  const auto joins = [&](std::size_t link) {
    return carries_transit(plan, plan.links[link]) && works(link);
  };
  for (std::size_t first = 0; first < firsts.size(); ++first) {
    if (firsts[first] != unknown) continue;
    for (const std::size_t host : reachable_from(plan, first, joins)) firsts[host] = first;
  }
  return firsts;
}

SinglePoints single_points_of_failure(const Plan& plan) {
  SinglePoints points = Search(plan).cuts;
  const auto steps = steps_from_each(plan, [](std::size_t) { return true; });
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    if (!plan.hosts[host].managed()) add_points_of_unmanaged(plan, host, steps[host], points);
  }
  std::ranges::sort(points.hosts);
  std::ranges::sort(points.links);
  return points;
}

}  // namespace mesh
