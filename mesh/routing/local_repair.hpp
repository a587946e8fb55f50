// The routes that carry a mesh on BIRD through a failure, for the second or so that BIRD needs.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "mesh/routing/escapes.hpp"
#include "mesh/routing/ring.hpp"

namespace mesh {

// What is worked out beforehand, once for each plan. A ring has a scheme of its own, whose tables
// do not grow with it. Any other shape has escapes.
struct LocalRepair {
  std::map<int, int> costs;  // For OSPF, by link id.
  std::optional<Ring> ring;
  std::vector<Escape> escapes;

  bool sends_packets_back() const { return ring || !escapes.empty(); }
};

LocalRepair plan_local_repair(const HostPlan& plan);

// By destination: the index of the interface that BIRD's route leaves by.
using BirdExits = std::map<Cidr, int>;
BirdExits bird_exits(const Network& network);

struct RoutesAndRules {
  std::vector<Route> routes;
  std::vector<RoutingRule> rules;
};

// `source` is the host's address, if it has that yet.
RoutesAndRules repair_routes(const HostPlan& plan, const LocalRepair& repair,
                             const Network& network, const Exits& exits,
                             std::optional<Ipv4> source);

}  // namespace mesh
