#include "mesh/routing/escapes.hpp"

#include <optional>
#include <tuple>
#include <utility>

namespace mesh {
namespace {

constexpr int kNoRank = 1 << 20;

// A cable that is not in the tree, taken in one direction. The paths from its two ends meet at a
// host, and each end has the child of that host which it lies under.
struct Crossing {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t from_branch = 0;
  std::size_t to_branch = 0;
};

std::vector<Crossing> crossings_of(const PathTree& tree, const ShortestPaths& paths) {
  std::vector<Crossing> crossings;
  for (const auto& [pair, extra] : paths.neighbours()) {
    auto [one, other] = pair;
    if (tree.parent[one] == other || tree.parent[other] == one) continue;
    while (tree.parent[one] != tree.parent[other]) {
      std::size_t& deeper = tree.depth[one] > tree.depth[other] ? one : other;
      deeper = tree.parent[deeper];
    }
    crossings.push_back({pair.first, pair.second, one, other});
    crossings.push_back({pair.second, pair.first, other, one});
  }
  return crossings;
}

// By host: how many of its siblings' branches a packet must cross to get round their parent.
std::vector<int> ranks_in(const PathTree& tree, const std::vector<Crossing>& crossings) {
  std::vector<int> ranks(tree.parent.size(), kNoRank);
  for (const Crossing& crossing : crossings) {
    for (auto host = crossing.from; host != crossing.from_branch; host = tree.parent[host]) {
      ranks[host] = 0;
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Crossing& crossing : crossings) {
      if (ranks[crossing.to_branch] + 1 >= ranks[crossing.from_branch]) continue;
      ranks[crossing.from_branch] = ranks[crossing.to_branch] + 1;
      changed = true;
    }
  }
  return ranks;
}

struct WayOut {
  const Crossing* crossing = nullptr;
  std::size_t next_host = 0;
};

class Branches {
 public:
  Branches(const ShortestPaths& paths, const Plan& plan, std::size_t root)
      : tree_(paths.tree_to(root)),
        crossings_(crossings_of(tree_, paths)),
        ranks_(ranks_in(tree_, crossings_)),
        ways_out_(plan.hosts.size()) {
    // Ids settle a draw, since the hosts' plans may list them in different orders.
    const auto demerit = [&](const Crossing& c) {
      return std::tuple{tree_.depth[c.to_branch], ranks_[c.to_branch],
                        tree_.depth[c.from] + tree_.depth[c.to], plan.hosts[c.from].id,
                        plan.hosts[c.to].id};
    };
    for (const Crossing& crossing : crossings_) {
      const std::size_t meeting = tree_.parent[crossing.from_branch];
      for (auto next = crossing.to, host = crossing.from; host != meeting;
           next = std::exchange(host, tree_.parent[host])) {
        WayOut& best = ways_out_[host];
        if (!best.crossing || demerit(crossing) < demerit(*best.crossing)) best = {&crossing, next};
      }
    }
  }

  Branches(const Branches&) = delete;
  Branches& operator=(const Branches&) = delete;

  std::size_t parent(std::size_t host) const { return tree_.parent[host]; }
  const WayOut& way_out(std::size_t host) const { return ways_out_[host]; }

  bool may_turn(std::size_t host, std::size_t source) const {
    std::size_t branch = source;
    while (tree_.depth[branch] > tree_.depth[host]) branch = parent(branch);
    while (branch != host && ranks_[branch] > 0 && ranks_[branch] != kNoRank) {
      branch = ways_out_[branch].crossing->to_branch;
    }
    return branch == host;
  }

 private:
  PathTree tree_;
  std::vector<Crossing> crossings_;
  std::vector<int> ranks_;
  std::vector<WayOut> ways_out_;  // By host. They refer into crossings_.
};

}  // namespace

std::vector<Escape> escapes_of(std::size_t self, const ShortestPaths& paths, const Plan& plan) {
  std::vector<std::size_t> others;
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    if (host != self && plan.hosts[host].managed()) others.push_back(host);
  }
  std::vector<Escape> escapes;
  for (const std::size_t destination : others) {
    const Branches branches{paths, plan, destination};
    if (branches.way_out(self).crossing == nullptr) continue;
    Escape escape{destination, branches.parent(self), branches.way_out(self).next_host};
    for (const std::size_t source : others) {
      if (branches.may_turn(self, source)) escape.sources.push_back(source);
    }
    escapes.push_back(std::move(escape));
  }
  return escapes;
}

}  // namespace mesh
