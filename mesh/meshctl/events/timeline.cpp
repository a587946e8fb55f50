#include "mesh/meshctl/events/timeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// In milliseconds: how far apart two hosts may place the same thing.
constexpr std::int64_t kFaultSlack = 3'000;
constexpr std::int64_t kCommandSlack = 20'000;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max() / 2;

struct Observation {
  Episode episode;
  std::size_t host = 0;
};

// What several hosts saw of one thing.
class Correlation {
 public:
  explicit Correlation(const Observation& first) : first_(first) { add(first); }

  // A host sees one thing once, unless another host's run or long fault spans both observations.
  bool takes(const Observation& next) const {
    const std::int64_t slack = is_fault(next.episode.kind) ? kFaultSlack : kCommandSlack;
    const bool has_seen_it = by_host_.contains(next.host);
    if (has_seen_it && !next.episode.end) return false;
    return std::ranges::any_of(by_host_, [&](const auto& seen) {
      return seen.first != next.host &&
             next.episode.start <= seen.second.end.value_or(kNever) + (has_seen_it ? 0 : slack);
    });
  }

  void add(const Observation& next) {
    const auto [seen, is_new] = by_host_.emplace(next.host, next.episode);
    Episode& own = seen->second;
    if (is_new) return;
    own.is_mixed |= next.episode.is_mixed || next.episode.kind != own.kind;
    own.kind = std::max(own.kind, next.episode.kind);
    own.end = next.episode.end;
    own.count += next.episode.count;
    own.length += next.episode.length;
  }

  Observation whole() const {
    Observation all = first_;
    all.episode.end.reset();
    for (const auto& [host, episode] : by_host_) {
      all.episode.kind = std::max(all.episode.kind, episode.kind);
      all.episode.end =
          std::max(all.episode.end, episode.end);  // One end's word that it is over will do.
      all.episode.is_mixed |= episode.is_mixed;
      all.episode.count = std::max(all.episode.count, episode.count);
      all.episode.length = std::max(all.episode.length, episode.length);
    }
    return all;
  }

  std::vector<std::string> names(const Plan& plan) const {
    std::vector<std::string> all;
    all.reserve(by_host_.size());
    for (const auto& [host, episode] : by_host_) all.push_back(plan.hosts[host].name);
    return all;
  }

  std::map<std::size_t, std::int64_t> starts() const {
    std::map<std::size_t, std::int64_t> all;
    for (const auto& [host, episode] : by_host_) all[host] = episode.start;
    return all;
  }

 private:
  Observation first_;
  std::map<std::size_t, Episode> by_host_;
};

// Only observations with the same key can be of one thing.
auto key_of(const Observation& observation) {
  const Episode& episode = observation.episode;
  const bool is_shared = episode.link_id != 0 || episode.kind == EventKind::Applied;
  return std::tuple{is_fault(episode.kind) ? EventKind::Silent : episode.kind, episode.link_id,
                    is_shared ? 0 : observation.host};
}

std::vector<Correlation> join(const Histories& histories) {
  std::vector<Observation> observations;
  for (const auto& [host, episodes] : histories) {
    for (const Episode& episode : episodes) observations.push_back({episode, host});
  }
  std::ranges::sort(observations, {}, [](const Observation& each) {
    return std::tuple{each.episode.start, each.host, each.episode.link_id};
  });
  std::vector<Correlation> all;
  std::map<decltype(key_of({})), std::size_t> latest;
  for (const Observation& observation : observations) {
    const auto found = latest.find(key_of(observation));
    if (found != latest.end() && all[found->second].takes(observation)) {
      all[found->second].add(observation);
    } else {
      latest[key_of(observation)] = all.size();
      all.emplace_back(observation);
    }
  }
  return all;
}

std::string_view words_for(const Episode& episode) {
  const bool took_time = episode.length > 0;
  switch (episode.kind) {
    case EventKind::Silent: return "went silent";
    case EventKind::LosesLargePackets: return "lost all large packets";
    case EventKind::Lossy: return "lost packets";
    case EventKind::NoCarrier: return "lost its carrier";
    case EventKind::Absent: return "lost a port's interface";
    case EventKind::Recovered: return "recovered";
    case EventKind::RdmaDetoured: return "lost its RDMA to the slow path";
    case EventKind::RdmaReturned: return "got its RDMA back";
    case EventKind::Drained: return "was drained";
    case EventKind::Undrained: return "was undrained";
    case EventKind::Applied: return "took a new plan";
    case EventKind::Stopped: return "stopped meshd";
    case EventKind::Started: return took_time ? "restarted meshd" : "started meshd";
    case EventKind::Booted: break;
  }
  return took_time ? "rebooted" : "booted, with no record of a shutdown";
}

// Of the ends that booted while the link was out, the first to go down, which is then the cause.
const Host* booted_during(const Episode& fault, const Link& link, const Plan& plan,
                          const Histories& histories) {
  const auto explains = [&](const Episode& episode) {
    return episode.kind == EventKind::Booted && episode.end >= fault.start &&
           episode.end <= fault.end &&
           (episode.length == 0 || episode.start <= fault.start + kCommandSlack) &&
           (episode.length > 0 || *fault.end - *episode.end <= 3 * kCommandSlack);
  };
  std::map<std::int64_t, const Host*> by_start;
  for (const Endpoint& end : link.ends) {
    const auto history = histories.find(end.host);
    if (history == histories.end()) continue;
    const auto boot = std::ranges::find_if(history->second, explains);
    if (boot != history->second.end()) by_start.emplace(boot->start, &plan.hosts[end.host]);
  }
  return by_start.empty() ? nullptr : by_start.begin()->second;
}

Event describe(const Correlation& correlation, const Plan& plan, const Histories& histories) {
  const auto [episode, host] = correlation.whole();
  Event event{episode, host, fmt::format("{}", fmt::join(correlation.names(plan), ", ")),
              std::string(words_for(episode)), correlation.starts()};
  // The file may have changed since.
  const auto link = std::ranges::find(plan.links, episode.link_id, &Link::id);
  if (link != plan.links.end() && link->touches(host)) {
    event.place = ends_text(plan, *link);
    const bool is_one_fault = is_fault(episode.kind) && episode.count == 1 && episode.end;
    if (const Host* down =
            is_one_fault ? booted_during(episode, *link, plan, histories) : nullptr) {
      event.what += fmt::format(" while {} was down", down->name);
    }
  }
  if (episode.is_mixed) event.what += ", among other faults";
  if (episode.count == 1) return event;
  event.what += fmt::format(", {} times", episode.count);
  if (episode.end) event.what += " until " + time_text(*episode.end / 1000);
  return event;
}

}  // namespace

std::vector<Event> timeline(const Plan& plan, const Histories& histories) {
  std::vector<Event> events;
  for (const Correlation& correlation : join(histories)) {
    events.push_back(describe(correlation, plan, histories));
  }
  return events;
}

std::string lasted_text(const Episode& episode) {
  if (!episode.end) return "still";
  if (episode.length == 0) return {};
  if (episode.length < 10'000) {
    return fmt::format("{:.1f} s", static_cast<double>(episode.length) / 1000);
  }
  const std::int64_t seconds = episode.length / 1000;
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string sentence_of(const Event& event) {
  const Episode& episode = event.episode;
  std::string text = episode.link_id == 0
                         ? event.place
                         : fmt::format("link {} ({})", episode.link_id, event.place);
  text += ' ' + event.what;
  if (!episode.end) return text + "; this still lasts";
  if (episode.length == 0) return text;
  return text + fmt::format("; this lasted {}{}", lasted_text(episode),
                            episode.count > 1 ? " in all" : "");
}

}  // namespace mesh
