// PathRecord and MultiPathRecord. There are four unicast paths: each way, and each port to itself.
#pragma once

#include "sm/sa/groups.hpp"
#include "sm/sa/request.hpp"

namespace sm {

Answer query_paths(const Request& request, const Subnet& subnet, const Groups& groups);
Answer query_multipath(const Request& request, const Subnet& subnet);

}  // namespace sm
