// Keeps the hosts' lists of drains alike.
#pragma once

#include <set>

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

// The hosts that could hold those drains, and do not yet follow them.
std::set<std::size_t> hosts_behind(const HostAnswers& answers, const Drains& drains);

// Throws Refusal if any of those hosts fails.
void spread_drains(Fleet& fleet, const Plan& plan, const std::set<std::size_t>& hosts,
                   const Drains& drains, Result& result);

inline constexpr const char* kDrainsChange = "update what is drained";

}  // namespace mesh
