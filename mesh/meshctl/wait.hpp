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

// The managed neighbours, and the unmanaged hosts that those settings name, as fstab does a server.
std::vector<int> hosts_needed_at_boot(const HostPlan& plan, std::string_view storage_settings);

// Whether meshd trusts a cable to that host, which is then as good as an answer.
bool is_steady_neighbour(const HostPlan& plan, const std::optional<MeshdReport>& report,
                         int host_id);

}  // namespace mesh
