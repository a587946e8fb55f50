#pragma once

#include <string>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

// Asks for all that the judge can use, once the ports that are coming up have had time to.
HostAnswers examine_thoroughly(Fleet& fleet, bool with_states = false);

// A fault in the judgement, with the names of all hosts that have one in the same words.
struct Finding {
  const Fault* fault = nullptr;
  std::string hosts;
};

std::vector<Finding> distinct_findings(const Plan& plan, const Judgement& judgement);

// For a terminal. Hosts with the same finding share it.
std::string findings_text(const Plan& plan, const Judgement& judgement);

}  // namespace mesh
