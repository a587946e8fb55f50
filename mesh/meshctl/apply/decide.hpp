// All that `apply` decides between surveying the hosts and changing them.
#pragma once

#include <string>
#include <vector>

#include "mesh/meshctl/apply/impact.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/model/answer.hpp"

namespace mesh {

// How far this run can answer for a link.
enum class Expectation {
  Up,       // Both ends are being set, and the cable is right.
  Perhaps,  // The far end is someone else's to set.
  Broken,   // The cable is wrong or missing, and was let pass.
  Nothing,  // Neither end is being set.
};

struct Decision {
  std::vector<Wiring> wiring;             // One for each of plan.links.
  std::vector<Expectation> expectations;  // Likewise.
  std::vector<Host> leaving;
  std::vector<std::string> warnings;
  Holds holds;
  Drains drains;  // Those that outlast the change.
};

// Throws Refusal, with every reason that there is not to go on.
Decision decide(const Plan& plan, const HostAnswers& answers, const ApplyOptions& options);

}  // namespace mesh
