// A host's routing rules, as docs/routes.md lists them.
#pragma once

#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"

namespace mesh {

// Sorted. Some of them depend on the rules that other programs have now.
std::vector<RoutingRule> desired_rules(const HostPlan& plan, const Network& network);

}  // namespace mesh
