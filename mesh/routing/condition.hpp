// What the shared state says of each host and link of the plan, as one host holds it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/link_state.hpp"

namespace mesh {

struct HostCondition {
  bool has_spoken = false;
  bool is_heard = false;    // A chain of running meshds leads to its own.
  bool is_drained = false;  // By its last word.
  bool forwards = true;
  bool is_seen = false;  // From the far end of one of its cables, at least.
  bool answers = false;  // On one of those.

  // Nothing speaks for it or against it.
  bool is_unknown() const { return !has_spoken && (answers || !is_seen); }
};

struct LinkCondition {
  EndState worst;                          // Of what its ends say.
  std::size_t witness = 0;                 // The host at an end that is heard.
  std::array<std::optional<int>, 2> mtus;  // By side.

  bool is_dead() const { return worst.liveness == Liveness::Down; }
  bool is_sick() const { return worst.loss_percent > 0 || worst.loses_large; }
  bool is_steady() const { return worst.liveness == Liveness::Up && !is_sick(); }
  bool mtus_differ() const { return mtus[0] && mtus[1] && mtus[0] != mtus[1]; }
};

// Both are in the plan's order.
struct MeshCondition {
  std::vector<HostCondition> hosts;
  std::vector<std::optional<LinkCondition>> links;  // None if neither end is heard.
};

MeshCondition condition_of(const HostPlan& plan, const MeshState& state);

// The links that packets take, if every host holds that state. Empty if none get there.
std::vector<std::size_t> path_between(HostPlan plan, const MeshState& state, std::size_t from,
                                      std::size_t to);

}  // namespace mesh
