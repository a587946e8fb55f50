// What a routing daemon does on a host, as far as a take-over needs to know.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mesh/model/network.hpp"

namespace mesh {

// Empty for a route that no daemon keeps up.
std::string router_behind(const Route& route);

// The interfaces on which a file of FRR's turns a protocol on.
std::vector<std::string> frr_interfaces(std::string_view text);

// The first thing in that file beyond what the plan does in its place on those interfaces. Empty if
// there is none.
std::string frr_work_beyond(std::string_view text, const std::vector<std::string>& interfaces,
                            const Plan& plan);

}  // namespace mesh
