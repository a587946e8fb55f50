#include "mesh/host/chronicle.hpp"

#include <algorithm>
#include <span>

namespace mesh {
namespace {

constexpr std::size_t kShortestRun = 4;
// In milliseconds.
constexpr std::int64_t kLongestPause = 3'600'000;
constexpr std::int64_t kTimeToFindTheCause = 30'000;  // A lossy cable may at first seem silent.

Spell* still_open(std::vector<Spell>& spells) {
  return spells.empty() || spells.back().end ? nullptr : &spells.back();
}

void close(Spell& spell, std::int64_t time) {
  spell.end = std::max(time, spell.start);  // A clock may be set back.
  spell.length = *spell.end - spell.start;
}

Spell as_one(std::span<const Spell> run) {
  Spell all{run.front().kind, run.front().link_id, run.front().start, run.back().end, 0};
  for (const Spell& spell : run) {
    all.is_mixed |= spell.is_mixed || spell.kind != all.kind;
    all.kind = std::max(all.kind, spell.kind);
    all.count += spell.count;
    all.length += spell.length;
  }
  return all;
}

void add_in_runs(std::span<const Spell> spells, std::vector<Spell>& all) {
  const auto are_apart = [](const Spell& one, const Spell& next) {
    // What still lasts must not be lost in a run.
    return !next.end || next.start - *one.end > kLongestPause ||
           (one.kind != next.kind && !is_fault(one.kind));
  };
  while (!spells.empty()) {
    const auto last = std::ranges::adjacent_find(spells, are_apart);
    const std::span run{spells.begin(), last == spells.end() ? last : last + 1};
    if (run.size() >= kShortestRun) {
      all.push_back(as_one(run));
    } else {
      all.insert(all.end(), run.begin(), run.end());
    }
    spells = spells.subspan(run.size());
  }
}

}  // namespace

void Chronicle::add(const Mark& mark) {
  switch (mark.kind) {
    case Happening::Recovered:
      if (Spell* const open = still_open(faults_[mark.link_id])) close(*open, mark.time);
      return;
    case Happening::Stopped:
      if (!still_open(absences_)) absences_.push_back({mark.kind, 0, mark.time});
      return;
    case Happening::Started:
    case Happening::Booted: return add_start(mark);
    default: return is_fault(mark.kind) ? add_fault(mark) : add_moment(mark);
  }
}

void Chronicle::add_fault(const Mark& mark) {
  std::vector<Spell>& spells = faults_[mark.link_id];
  if (Spell* const open = still_open(spells)) {
    open->is_mixed |= mark.kind != open->kind && mark.time - open->start > kTimeToFindTheCause;
    open->kind = std::max(open->kind, mark.kind);
  } else {
    spells.push_back({mark.kind, mark.link_id, mark.time});
  }
}

// A start that follows no stop takes no time, since nothing tells when the absence began.
void Chronicle::add_start(const Mark& mark) {
  if (!still_open(absences_)) absences_.push_back({.start = mark.time});
  absences_.back().kind = mark.kind;
  close(absences_.back(), mark.time);
}

void Chronicle::add_moment(const Mark& mark) {
  moments_[{mark.kind, mark.link_id}].push_back({mark.kind, mark.link_id, mark.time, mark.time});
}

std::vector<Spell> Chronicle::spells(std::int64_t since) && {
  std::vector<Spell> all;
  const auto add_latest = [&](std::vector<Spell>& spells) {
    std::erase_if(spells, [&](const Spell& spell) { return spell.end && *spell.end < since; });
    add_in_runs(spells, all);
  };
  for (auto& [link_id, spells] : faults_) add_latest(spells);
  for (auto& [key, spells] : moments_) add_latest(spells);
  add_latest(absences_);
  return all;
}

}  // namespace mesh
