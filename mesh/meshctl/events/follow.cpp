#include "mesh/meshctl/events/follow.hpp"

namespace mesh {

std::vector<Event> EventFollower::news_in(const std::vector<Event>& events) {
  std::vector<Event> news;
  for (const Event& event : events) {
    const Episode& episode = event.episode;
    // A fault's kind may change while it lasts, as its cause is found.
    const EventKind kind = is_fault(episode.kind) ? EventKind::Silent : episode.kind;
    bool is_new = true;
    for (const auto& [host, start] : event.starts) {
      is_new &= seen_.emplace(host, episode.link_id, kind, start, episode.end.has_value()).second;
      seen_.emplace(host, episode.link_id, kind, start, false);
    }
    if (is_new) news.push_back(event);
  }
  return news;
}

}  // namespace mesh
