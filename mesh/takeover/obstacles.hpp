// Others' settings that stand in a plan's way on its host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/takeover/displacement.hpp"

namespace mesh {

struct Obstacle {
  std::string what;
  std::string fix;
  std::optional<Displacement> take_over;  // None where that would not be safe.
  std::string caveat;                     // What a take-over leaves in place, and could clash.
  bool may_stay = false;                  // A take-over removes it, but it stops no plain apply.
  bool is_frr = false;                    // Whose routes then need no naming.
};

// The programs, addresses and routes in the way. `live` is the plan that the host holds now.
std::vector<Obstacle> find_obstacles(const HostPlan& plan, const std::optional<HostPlan>& live,
                                     const Surroundings& found);

// Whether the host now has its own address and routes in place of those that are to go.
bool is_replaced(const Displacement& displacement, const HostPlan& plan, const Network& network);

}  // namespace mesh
