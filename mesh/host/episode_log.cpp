#include "mesh/host/episode_log.hpp"

#include <algorithm>
#include <span>

namespace mesh {
namespace {

constexpr std::size_t kShortestRun = 4;
// In milliseconds.
constexpr std::int64_t kLongestPause = 3'600'000;
constexpr std::int64_t kTimeToFindTheCause = 30'000;  // A lossy cable may at first seem silent.

Episode* still_open(std::vector<Episode>& episodes) {
  return episodes.empty() || episodes.back().end ? nullptr : &episodes.back();
}

void close(Episode& episode, std::int64_t time) {
  episode.end = std::max(time, episode.start);  // A clock may be set back.
  episode.length = *episode.end - episode.start;
}

Episode as_one(std::span<const Episode> run) {
  Episode all{run.front().kind, run.front().link_id, run.front().start, run.back().end, 0};
  for (const Episode& episode : run) {
    all.is_mixed |= episode.is_mixed || episode.kind != all.kind;
    all.kind = std::max(all.kind, episode.kind);
    all.count += episode.count;
    all.length += episode.length;
  }
  return all;
}

void add_in_runs(std::span<const Episode> episodes, std::vector<Episode>& all) {
  const auto are_apart = [](const Episode& one, const Episode& next) {
    // What still lasts must not be lost in a run.
    return !next.end || next.start - *one.end > kLongestPause ||
           (one.kind != next.kind && !is_fault(one.kind));
  };
  while (!episodes.empty()) {
    const auto last = std::ranges::adjacent_find(episodes, are_apart);
    const std::span run{episodes.begin(), last == episodes.end() ? last : last + 1};
    if (run.size() >= kShortestRun) {
      all.push_back(as_one(run));
    } else {
      all.insert(all.end(), run.begin(), run.end());
    }
    episodes = episodes.subspan(run.size());
  }
}

}  // namespace

void EpisodeLog::add(const Mark& mark) {
  switch (mark.kind) {
    case EventKind::Recovered:
      if (Episode* const open = still_open(faults_[mark.link_id])) close(*open, mark.time);
      return;
    case EventKind::Stopped:
      if (!still_open(absences_)) absences_.push_back({mark.kind, 0, mark.time});
      return;
    case EventKind::Started:
    case EventKind::Booted: return add_start(mark);
    default: return is_fault(mark.kind) ? add_fault(mark) : add_moment(mark);
  }
}

void EpisodeLog::add_fault(const Mark& mark) {
  std::vector<Episode>& episodes = faults_[mark.link_id];
  if (Episode* const open = still_open(episodes)) {
    open->is_mixed |= mark.kind != open->kind && mark.time - open->start > kTimeToFindTheCause;
    open->kind = std::max(open->kind, mark.kind);
  } else {
    episodes.push_back({mark.kind, mark.link_id, mark.time});
  }
}

// A start that follows no stop takes no time, since nothing tells when the absence began.
void EpisodeLog::add_start(const Mark& mark) {
  if (!still_open(absences_)) absences_.push_back({.start = mark.time});
  absences_.back().kind = mark.kind;
  close(absences_.back(), mark.time);
}

void EpisodeLog::add_moment(const Mark& mark) {
  moments_[{mark.kind, mark.link_id}].push_back({mark.kind, mark.link_id, mark.time, mark.time});
}

std::vector<Episode> EpisodeLog::episodes(std::int64_t since, bool in_runs) && {
  std::vector<Episode> all;
  const auto add_latest = [&](std::vector<Episode>& episodes) {
    std::erase_if(episodes,
                  [&](const Episode& episode) { return episode.end && *episode.end < since; });
    if (in_runs) return add_in_runs(episodes, all);
    all.insert(all.end(), episodes.begin(), episodes.end());
  };
  for (auto& [link_id, episodes] : faults_) add_latest(episodes);
  for (auto& [key, episodes] : moments_) add_latest(episodes);
  add_latest(absences_);
  return all;
}

}  // namespace mesh
