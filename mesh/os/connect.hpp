// Trials by ordinary sockets, for addresses of either family that need no choice of path.
#pragma once

#include <optional>
#include <vector>

#include "mesh/base/ip_prefix.hpp"

namespace mesh {

// Of those that neither accept nor refuse a connection to the discard port.
std::optional<IpPrefix> first_unanswered(const std::vector<IpPrefix>& addresses);

}  // namespace mesh
