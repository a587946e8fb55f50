// One history of the mesh, from those of its hosts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mesh/model/history.hpp"
#include "mesh/model/plan.hpp"

namespace mesh {

struct Event {
  Episode episode;
  std::size_t host = 0;  // The first to see it.
  std::string place;     // A link's two ends, or else the hosts.
  std::string what;
  std::map<std::size_t, std::int64_t> starts;  // By each host that saw it.
};

using Histories = std::map<std::size_t, std::vector<Episode>>;  // By host.

// Oldest first. What several hosts saw at the same time is one event.
std::vector<Event> timeline(const Plan& plan, const Histories& histories);

// As "40 s" or "2 h 5 min"; "still" if it is not over, and empty if it took no time.
std::string lasted_text(const Episode& episode);

// The place, what happened and how long it lasted.
std::string sentence_of(const Event& event);

}  // namespace mesh
