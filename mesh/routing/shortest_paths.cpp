#include "mesh/routing/shortest_paths.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace mesh {
namespace {

constexpr std::size_t kMostHosts = 256;
constexpr std::size_t kMostLinks = 1280;       // Enough for a full mesh of 50.
constexpr std::int64_t kMostPathCost = 20000;  // BIRD is given higher costs for what it must avoid.

constexpr std::int64_t kOneCable = std::int64_t{1} << 32;
constexpr std::int64_t kNoPath = kOneCable << 16;

std::int64_t cables_in(std::int64_t length) { return length / kOneCable; }
std::int64_t extras_in(std::int64_t length) { return length % kOneCable; }

ShortestPaths::Pair hosts_of(const Link& link) {
  return std::minmax(link.ends[0].host, link.ends[1].host);
}

}  // namespace

ShortestPaths::ShortestPaths(std::size_t hosts) : lengths_(hosts, std::vector(hosts, kNoPath)) {
  for (std::size_t host = 0; host < hosts; ++host) lengths_[host][host] = 0;
}

std::optional<ShortestPaths> ShortestPaths::of(const Plan& plan) {
  if (plan.hosts.size() > kMostHosts || plan.links.size() > kMostLinks) return std::nullopt;
  std::map<int, Pair> links;  // By id, so that the order of the file does not matter.
  for (const Link& link : plan.links) {
    if (carries_transit(plan, link)) links[link.id] = hosts_of(link);
  }
  ShortestPaths paths{plan.hosts.size()};
  for (const auto& [id, pair] : links) {
    if (!paths.extras_.contains(pair)) paths.extras_[pair] = paths.join(pair.first, pair.second);
  }

  // One cable costs more than the extras of any shortest path.
  std::int64_t base = 1;
  std::int64_t most_cables = 1;
  for (const auto& row : paths.lengths_) {
    for (const std::int64_t length : row) {
      if (length == kNoPath) continue;
      base = std::max(base, extras_in(length) + 1);
      most_cables = std::max(most_cables, cables_in(length));
    }
  }
  if (base * (most_cables + 1) > kMostPathCost) return std::nullopt;
  for (const auto& [id, pair] : links) {
    paths.costs_[id] = static_cast<int>(base) + paths.extras_.at(pair);
  }
  return paths;
}

// Adds a cable, with the least extra cost at which no path over it is as long as the best without
// it. Shortest paths that were unique thus stay so. Returns that extra.
int ShortestPaths::join(std::size_t one, std::size_t other) {
  std::vector<std::size_t> near_one;
  std::vector<std::size_t> near_other;
  for (std::size_t host = 0; host < lengths_.size(); ++host) {
    const std::int64_t lead = cables_in(lengths_[host][other]) - cables_in(lengths_[host][one]);
    if (lead != 0) (lead > 0 ? near_one : near_other).push_back(host);
  }
  const auto each_path_over_it = [&](const auto& visit) {
    for (const std::size_t from : near_one) {
      for (const std::size_t to : near_other) {
        visit(from, to, lengths_[from][one] + kOneCable + lengths_[other][to]);
      }
    }
  };

  std::set<std::int64_t> tying;
  each_path_over_it([&](std::size_t from, std::size_t to, std::int64_t length) {
    const std::int64_t best = lengths_[from][to];
    if (cables_in(length) == cables_in(best)) tying.insert(best - length);
  });
  int extra = 0;
  while (tying.contains(extra)) ++extra;
  each_path_over_it([&](std::size_t from, std::size_t to, std::int64_t length) {
    if (length + extra < lengths_[from][to]) {
      lengths_[from][to] = lengths_[to][from] = length + extra;
    }
  });
  return extra;
}

PathTree ShortestPaths::tree_to(std::size_t root) const {
  const std::vector<std::int64_t>& lengths = lengths_[root];
  PathTree tree{.parent = std::vector<std::size_t>(lengths.size())};
  std::iota(tree.parent.begin(), tree.parent.end(), 0);
  for (const std::int64_t length : lengths) {
    tree.depth.push_back(static_cast<int>(cables_in(length)));
  }
  for (const auto& [pair, extra] : extras_) {
    const auto [one, other] = pair;
    if (lengths[one] == lengths[other] + kOneCable + extra) tree.parent[one] = other;
    if (lengths[other] == lengths[one] + kOneCable + extra) tree.parent[other] = one;
  }
  return tree;
}

}  // namespace mesh
