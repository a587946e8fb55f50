// What the routes of a host are made from.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "mesh/model/network.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {

// What meshd thinks of the host's cables, by link id.
struct Trust {
  std::set<int> trusted;      // Their routes are not demoted.
  std::set<int> dead;         // Those of the others that carry nothing at all.
  Drained drained;            // What the owner wants left alone, in the whole mesh.
  std::set<int> lately_dead;  // OSPF may so far know only a part of what has happened.

  bool operator==(const Trust&) const = default;
};

// One of the host's cables whose interface can hold routes.
struct Exit {
  int interface_index = 0;
  Cidr near;
  Ipv4 far{};
  int mtu = 0;
  bool trusted = false;
  bool dead = false;  // It carries nothing at all.
  bool drained = false;
  bool lately_dead = false;

  // A drained cable that works is still better than one that does not.
  std::uint32_t metric(std::uint32_t base) const {
    if (!trusted) return base + kDemotion;
    return drained ? base + kDrainPenalty : base;
  }
};

using Exits = std::map<int, Exit>;  // By link id.

// A route to no destination yet, by each of those cables that may carry anything. Each adds its
// place in the list to the metric.
std::vector<Route> ways_by(const std::vector<int>& link_ids, const Exits& exits,
                           std::uint32_t table, std::uint32_t metric);

}  // namespace mesh
