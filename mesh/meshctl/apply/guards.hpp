// What keeps an edit, or a wrong file, from harming a mesh that is in use.
#pragma once

#include <string>
#include <vector>

#include "mesh/meshctl/options.hpp"
#include "mesh/model/answer.hpp"

namespace mesh {

struct Transition {
  std::vector<Host> leaving;  // As the stored topology has them.
  std::vector<std::string> problems;
  std::vector<std::string> warnings;
};

// Compares the next plan with each one that the hosts hold.
Transition check_transition(const Plan& next, const std::vector<Wiring>& wiring,
                            const HostAnswers& answers, const ApplyOptions& options);

// What a host would lose is a problem, or a warning if it `may_cut`.
void weigh_uses(const std::string& host, const std::vector<Use>& uses, bool may_cut,
                std::vector<std::string>& warnings, std::vector<std::string>& problems);

// One for each host that is reached over the very mesh that is to be destroyed.
std::vector<std::string> check_destroy(const Plan& plan, const HostAnswers& answers);

// The running neighbours of the plan's hosts that the plan lacks.
std::vector<std::string> stranded_hosts(const Plan& plan, const HostAnswers& answers);

}  // namespace mesh
