#pragma once

#include <string>
#include <vector>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/apply/decide.hpp"
#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

// What must yet hold before `apply` may say that the mesh works.
struct Shortfall {
  std::vector<std::string> required;  // `apply` fails while any is left.
  std::vector<std::string> hoped;     // Worth a short wait, and then a warning.
};

Shortfall shortfall(const Plan& plan, const std::vector<Expectation>& expectations,
                    const Judgement& judgement, bool renumber);

// Waits until the links are up and the hosts answer each other. Throws Refusal at the timeout.
void verify(Fleet& fleet, const Plan& plan, const Decision& decision, const ApplyOptions& options,
            Result& result);

}  // namespace mesh
