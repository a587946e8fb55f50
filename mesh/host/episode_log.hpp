// Turns a host's marks into episodes, few enough to send however often a cable has flapped.
#pragma once

#include <map>
#include <vector>

#include "mesh/model/history.hpp"

namespace mesh {

class EpisodeLog {
 public:
  void add(const Mark& mark);  // Oldest first.

  // Those that lasted until `since` or later, in no order. Four or more of a kind, each within an
  // hour of the last, become one run.
  std::vector<Episode> episodes(std::int64_t since, bool in_runs = true) &&;

 private:
  void add_fault(const Mark& mark);
  void add_start(const Mark& mark);
  void add_moment(const Mark& mark);

  std::map<int, std::vector<Episode>> faults_;  // By link id.
  std::vector<Episode> absences_;               // Of meshd, or of the whole host.
  std::map<std::pair<EventKind, int>, std::vector<Episode>> moments_;
};

}  // namespace mesh
