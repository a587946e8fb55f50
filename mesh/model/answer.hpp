// All that is known of a host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/evidence.hpp"
#include "mesh/model/facts.hpp"

namespace mesh {

// It is empty for a host that was not asked. One that was asked over the mesh has both facts and a
// failure.
struct HostAnswer {
  std::optional<HostFacts> facts;
  std::string failure;  // Why it could not be asked.
  std::string fix;
  std::optional<Evidence> evidence;
};

using HostAnswers = std::vector<HostAnswer>;  // One for each of Plan::hosts.

// By its own plan. Empty if it has none.
std::string applied_name(const HostFacts& facts);

// The hosts that a drain concerns have the last word on it, unless they have missed it. All else is
// as the host that was told last has it.
Drains latest_drains(const HostAnswers& answers);

// As meshd on that host has it: that it trusts the link, and that the far end answers at all.
bool is_steady(const HostFacts& host, int link_id);
bool hears_far_end(const HostFacts& host, int link_id);

}  // namespace mesh
