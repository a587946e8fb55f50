// Gives the cables OSPF costs under which each pair of hosts has exactly one shortest path. Every
// host can then work out from the plan how BIRD routes on every other, while nothing has failed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// The paths from all hosts to one. Both lists are by host.
struct PathTree {
  std::vector<std::size_t> parent;  // The next host on the way. The root is its own.
  std::vector<int> depth;           // In cables.
};

class ShortestPaths {
 public:
  using Pair = std::pair<std::size_t, std::size_t>;

  // Nothing for a mesh past the limits in the manual, where this would take too long.
  static std::optional<ShortestPaths> of(const Plan& plan);

  // By link id. No path is shorter by these than one that crosses fewer cables.
  const std::map<int, int>& costs() const { return costs_; }
  // The hosts that a cable joins, each pair once.
  const std::map<Pair, int>& neighbours() const { return extras_; }
  PathTree tree_to(std::size_t root) const;

 private:
  explicit ShortestPaths(std::size_t hosts);
  int join(std::size_t one, std::size_t other);

  // A length counts cables, and below that the small extra costs that break ties.
  std::vector<std::vector<std::int64_t>> lengths_;
  std::map<Pair, int> extras_;
  std::map<int, int> costs_;
};

}  // namespace mesh
