#pragma once

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/meshctl/ssh/workstation.hpp"

namespace mesh {

// Locks and surveys every host, decides, has each rehearse, commits, and proves that the mesh
// answers. A failure is part of the result; only a mistake in the options throws, as UsageError.
Result apply_plan(Workstation& here, const Plan& plan, const ApplyOptions& options);

}  // namespace mesh
