#pragma once

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/drain/decide.hpp"
#include "mesh/meshctl/ssh/workstation.hpp"

namespace mesh {

// These return once the traffic has moved. A failure is part of the result.
Result drain(Workstation& here, const Plan& plan, const DrainTarget& target,
             const ApplyOptions& options);
Result undrain(Workstation& here, const Plan& plan, const DrainTarget& target,
               const ApplyOptions& options);

}  // namespace mesh
