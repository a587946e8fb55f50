#pragma once

#include <string>
#include <vector>

#include "mesh/meshctl/events/timeline.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

struct MeshHistory {
  std::vector<Event> events;
  std::vector<std::string> problems;  // One for each host whose part is missing.
};

// With an empty `since`, all that the journals hold. Throws UsageError if it is no time.
MeshHistory ask_for_history(Fleet& fleet, const Plan& plan, const std::string& since);

std::string events_text(const std::vector<Event>& events);

}  // namespace mesh
