// The marked block of /etc/hosts.
#pragma once

#include <string>
#include <string_view>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/names.hpp"

namespace mesh {

// With its markers.
std::string hosts_block(const HostPlan& plan);

// The file with this block in place of any that it has. Every other byte is kept, so an empty
// block gives back the file as it was before the first one.
std::string with_hosts_block(std::string_view file, std::string_view block);

}  // namespace mesh
