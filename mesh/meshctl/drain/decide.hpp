// All that `drain` and `undrain` decide between surveying the hosts and changing them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/answer.hpp"

namespace mesh {

// One of the two, by its index into the plan.
struct DrainTarget {
  std::optional<std::size_t> host;
  std::optional<std::size_t> link;
};

// As "link 2" or "node1".
std::string to_string(const DrainTarget& target, const Plan& plan);

struct DrainDecision {
  Drains drains;  // What all hosts are to hold.
  std::vector<std::string> warnings;
};

// These throw Refusal.
DrainDecision decide_drain(const Plan& plan, const HostAnswers& answers, const DrainTarget& target,
                           std::int64_t now);
DrainDecision decide_undrain(const Plan& plan, const HostAnswers& answers,
                             const DrainTarget& target);

}  // namespace mesh
