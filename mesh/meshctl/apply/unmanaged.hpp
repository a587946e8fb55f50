// What the owner of each unmanaged host must set there.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"

namespace mesh {

// In sentences.
std::vector<std::string> unmanaged_settings(const Plan& plan, const std::vector<Wiring>& wiring);

// By name, for each that has an address: a script for sh that does the rest.
std::map<std::string, std::string> unmanaged_scripts(const Plan& plan,
                                                     const std::vector<Wiring>& wiring);

}  // namespace mesh
