// The shape of a mesh. Only managed hosts carry transit, so only they and their cables make it.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// Parallel cables count as one. One host or a pair is both.
bool is_full_mesh(const Plan& plan);
bool is_tree(const Plan& plan);

// Whether meshd finds the routes on any shape of that size.
inline constexpr std::size_t kMostHostsOfAnyShape = 64;
inline bool is_small(const Plan& plan) { return count_managed(plan) <= kMostHostsOfAnyShape; }

inline bool routes_to_unmanaged(const Plan& plan) {
  return plan.routing == Routing::Static || (plan.routing == Routing::Bird && is_small(plan));
}

// What `routing: auto` means.
Routing automatic_routing(const Plan& plan);

// The first managed host of each part that no cable joins to another. A whole mesh has one.
std::vector<std::size_t> first_hosts_of_parts(const Plan& plan);

// The hosts that `from` reaches, itself among them, over the routed links that
// `works` accepts and through the managed hosts that `forwards` accepts. All are indexes into the
// plan.
using IndexTest = std::function<bool(std::size_t)>;
std::set<std::size_t> reachable_from(
    const Plan& plan, std::size_t from, const IndexTest& works,
    const IndexTest& forwards = [](std::size_t) { return true; });

// From the first host, and with unmanaged hosts too. A ring comes out in its order.
std::vector<std::size_t> depth_first_order(const Plan& plan);

// For each host, the first of those that it reaches over such links. An unmanaged host is alone.
std::vector<std::size_t> parts_of(const Plan& plan, const IndexTest& works);

// Indexes into the plan, in its order.
struct SinglePoints {
  std::vector<std::size_t> hosts;
  std::vector<std::size_t> links;

  bool operator==(const SinglePoints&) const = default;
};

// Each host and cable whose loss alone parts two other hosts that reached each other by name. A
// neighbour's name for a host with no address is tied to their lowest cable, which is thus one.
SinglePoints single_points_of_failure(const Plan& plan);

}  // namespace mesh
