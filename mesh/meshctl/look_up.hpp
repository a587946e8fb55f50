// From what was typed on the command line to an index into the plan.
#pragma once

#include <optional>
#include <string>

#include "mesh/model/plan.hpp"

namespace mesh {

std::optional<std::size_t> find_managed(const Plan& plan, const std::string& name);

// These throw UsageError.
std::size_t require_managed(const Plan& plan, const std::string& name, const std::string& fix);
std::size_t require_link(const Plan& plan, int id);

}  // namespace mesh
