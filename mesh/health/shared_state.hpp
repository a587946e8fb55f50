// What one host has heard of all the others. It stands in for their answers where there is no ssh.
#pragma once

#include <optional>

#include "mesh/model/answer.hpp"
#include "mesh/routing/condition.hpp"

namespace mesh::health {

// It points into the answers.
struct SharedState {
  const HostPlan* plan = nullptr;
  MeshState state;
  MeshCondition condition;
};

// Nothing unless a host was asked for it, and holds that topology.
std::optional<SharedState> shared_state_in(const Plan& plan, const HostAnswers& answers);

// Those that the hosts hold, less another host's that it is heard to have ended.
Drains stored_drains(const Plan& plan, const HostAnswers& answers);

// A drain that was made with --local is stored on its own host alone.
Drains with_shared_drains(Drains drains, const Plan& plan, const MeshCondition& condition);

}  // namespace mesh::health
