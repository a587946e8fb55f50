#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/report.hpp"

namespace mesh {

// The ids of the hosts named, else of the neighbours, else of all in reach. Throws UsageError for a
// name that this host has no way to.
std::vector<int> hosts_to_await(const HostPlan& plan, const std::vector<std::string>& names,
                                bool neighbours);

// Whether meshd trusts a cable to each neighbour.
bool neighbours_are_steady(const HostPlan& plan, const std::optional<MeshdReport>& report);

}  // namespace mesh
