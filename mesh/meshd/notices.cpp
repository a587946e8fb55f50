#include "mesh/meshd/notices.hpp"

#include <algorithm>
#include <array>

#include "mesh/routing/paths.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToTell = 30s;
// How long it must be sound before its fault has ended, by the faults that were told in a row.
constexpr std::array<std::chrono::seconds, 5> kTimesToEnd{30s, 2min, 8min, 32min, 2h};
constexpr auto kTimeToForget = 24h;

std::int64_t seconds_between(Deadline first, Deadline last) {
  return std::chrono::duration_cast<std::chrono::seconds>(last - first).count();
}

}  // namespace

Troubles troubles_in(const Plan& plan, const MeshCondition& condition, const Drained& drained) {
  Troubles troubles;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const HostCondition& host = condition.hosts[i];
    if (!plan.hosts[i].managed() || (host.is_heard && host.forwards)) continue;
    const bool is_excused = !host.is_seen || host.is_unknown() ||
                            (host.has_spoken ? host.is_drained : drained.hosts.contains(i));
    troubles[{.host_id = plan.hosts[i].id}] = is_excused ? Trouble::Excused : Trouble::Fault;
  }
  const auto is_off = [&](const Endpoint& end) {
    return plan.hosts[end.host].managed() && !condition.hosts[end.host].is_heard &&
           !condition.hosts[end.host].answers;
  };
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto& link = condition.links[i];
    if (!is_routed(plan, plan.links[i])) continue;
    if (link && !link->is_dead() && !link->is_sick() && !link->mtus_differ()) continue;
    const int id = plan.links[i].id;
    const bool is_excused =
        !link || link->worst.is_drained || std::ranges::any_of(plan.links[i].ends, is_off);
    troubles[{.link_id = id}] = is_excused ? Trouble::Excused : Trouble::Fault;
  }
  return troubles;
}

bool is_notifier(const MeshState& state, Ipv4 self) {
  const auto seniority = [&](Ipv4 host) { return std::pair{state.at(host).started, host}; };
  const std::set<Ipv4> heard = speakers(state, self);
  return !heard.empty() && std::ranges::min(heard, {}, seniority) == self;
}

std::vector<Notice> NoticeTimer::step(const Troubles& troubles, Deadline now,
                                      std::int64_t unix_time) {
  for (const auto& [subject, trouble] : troubles) {
    if (trouble != Trouble::Fault) continue;
    if (auto& outage = records_[subject].outage; !outage) outage = {now, unix_time};
  }
  std::vector<Notice> notices;
  for (auto& [subject, record] : records_) {
    const auto found = troubles.find(subject);
    const auto trouble = found == troubles.end() ? std::nullopt : std::optional(found->second);
    if (const auto notice = advance(subject, record, trouble, now)) notices.push_back(*notice);
  }
  std::erase_if(records_, [&](const auto& entry) {
    return !entry.second.outage && now - entry.second.last_end > kTimeToForget;
  });
  return notices;
}

std::optional<Notice> NoticeTimer::advance(Subject subject, Record& record,
                                           std::optional<Trouble> trouble, Deadline now) {
  if (!record.outage) return std::nullopt;
  Outage& outage = *record.outage;
  if (trouble) {
    outage.sound_since.reset();
    if (outage.is_told) return std::nullopt;
    if (trouble == Trouble::Excused) record.outage.reset();
    if (trouble == Trouble::Excused || now - outage.began < kTimeToTell) return std::nullopt;
    outage.is_told = true;
    return Notice{subject, false, outage.since, seconds_between(outage.began, now)};
  }
  if (!outage.sound_since) outage.sound_since = now;
  const auto relapses = static_cast<std::size_t>(outage.is_told ? record.relapses : 0);
  if (now - *outage.sound_since < kTimesToEnd[std::min(relapses, kTimesToEnd.size() - 1)]) {
    return {};
  }
  const Outage over = *std::exchange(record.outage, std::nullopt);
  if (!over.is_told) return std::nullopt;
  ++record.relapses;
  record.last_end = now;
  return Notice{subject, true, over.since, seconds_between(over.began, *over.sound_since)};
}

}  // namespace mesh
