// `events --follow`: which events are news.
#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "mesh/meshctl/events/timeline.hpp"

namespace mesh {

// An event is news when it begins and when it ends, whichever host tells of that first.
class EventFollower {
 public:
  std::vector<Event> news_in(const std::vector<Event>& events);

 private:
  // The host, the link, the kind, the start by that host's clock, and whether it has ended.
  std::set<std::tuple<std::size_t, int, EventKind, std::int64_t, bool>> seen_;
};

}  // namespace mesh
