#include "mesh/meshctl/events/timeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// In milliseconds: how far apart two hosts may place the same thing.
constexpr std::int64_t kFaultSlack = 3'000;
constexpr std::int64_t kCommandSlack = 20'000;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max() / 2;

struct Sighting {
  Spell spell;
  std::size_t host = 0;
};

// What several hosts saw of one thing.
class Joined {
 public:
  explicit Joined(const Sighting& first) : first_(first) { add(first); }

  // A host sees one thing once, unless another host's run or long fault spans both sightings.
  bool takes(const Sighting& next) const {
    const std::int64_t slack = is_fault(next.spell.kind) ? kFaultSlack : kCommandSlack;
    const bool has_seen_it = by_host_.contains(next.host);
    if (has_seen_it && !next.spell.end) return false;
    return std::ranges::any_of(by_host_, [&](const auto& seen) {
      return seen.first != next.host &&
             next.spell.start <= seen.second.end.value_or(kNever) + (has_seen_it ? 0 : slack);
    });
  }

  void add(const Sighting& next) {
    const auto [seen, is_new] = by_host_.emplace(next.host, next.spell);
    Spell& own = seen->second;
    if (is_new) return;
    own.is_mixed |= next.spell.is_mixed || next.spell.kind != own.kind;
    own.kind = std::max(own.kind, next.spell.kind);
    own.end = next.spell.end;
    own.count += next.spell.count;
    own.length += next.spell.length;
  }

  Sighting whole() const {
    Sighting all = first_;
    all.spell.end.reset();
    for (const auto& [host, spell] : by_host_) {
      all.spell.kind = std::max(all.spell.kind, spell.kind);
      all.spell.end =
          std::max(all.spell.end, spell.end);  // One end's word that it is over will do.
      all.spell.is_mixed |= spell.is_mixed;
      all.spell.count = std::max(all.spell.count, spell.count);
      all.spell.length = std::max(all.spell.length, spell.length);
    }
    return all;
  }

  std::vector<std::string> names(const Plan& plan) const {
    std::vector<std::string> all;
    all.reserve(by_host_.size());
    for (const auto& [host, spell] : by_host_) all.push_back(plan.hosts[host].name);
    return all;
  }

 private:
  Sighting first_;
  std::map<std::size_t, Spell> by_host_;
};

// Only sightings with the same key can be of one thing.
auto key_of(const Sighting& sighting) {
  const Spell& spell = sighting.spell;
  const bool is_shared = spell.link_id != 0 || spell.kind == Happening::Applied;
  return std::tuple{is_fault(spell.kind) ? Happening::Silent : spell.kind, spell.link_id,
                    is_shared ? 0 : sighting.host};
}

std::vector<Joined> join(const Histories& histories) {
  std::vector<Sighting> sightings;
  for (const auto& [host, spells] : histories) {
    for (const Spell& spell : spells) sightings.push_back({spell, host});
  }
  std::ranges::sort(sightings, {}, [](const Sighting& each) {
    return std::tuple{each.spell.start, each.host, each.spell.link_id};
  });
  std::vector<Joined> all;
  std::map<decltype(key_of({})), std::size_t> latest;
  for (const Sighting& sighting : sightings) {
    const auto found = latest.find(key_of(sighting));
    if (found != latest.end() && all[found->second].takes(sighting)) {
      all[found->second].add(sighting);
    } else {
      latest[key_of(sighting)] = all.size();
      all.emplace_back(sighting);
    }
  }
  return all;
}

std::string_view words_for(const Spell& spell) {
  const bool took_time = spell.length > 0;
  switch (spell.kind) {
    case Happening::Silent: return "went silent";
    case Happening::LosesLargePackets: return "lost all large packets";
    case Happening::Lossy: return "lost packets";
    case Happening::NoCarrier: return "lost its carrier";
    case Happening::Absent: return "lost a port's interface";
    case Happening::Recovered: return "recovered";
    case Happening::Drained: return "was drained";
    case Happening::Undrained: return "was undrained";
    case Happening::Applied: return "took a new plan";
    case Happening::Stopped: return "stopped meshd";
    case Happening::Started: return took_time ? "restarted meshd" : "started meshd";
    case Happening::Booted: break;
  }
  return took_time ? "rebooted" : "booted, with no record of a shutdown";
}

// The end that booted while the link was out, which is then the cause.
const Host* booted_during(const Spell& fault, const Link& link, const Plan& plan,
                          const Histories& histories) {
  const auto explains = [&](const Spell& spell) {
    return spell.kind == Happening::Booted && spell.end >= fault.start && spell.end <= fault.end &&
           (spell.length == 0 || spell.start <= fault.start + kCommandSlack) &&
           (spell.length > 0 || *fault.end - *spell.end <= 3 * kCommandSlack);
  };
  for (const Endpoint& end : link.ends) {
    const auto history = histories.find(end.host);
    if (history != histories.end() && std::ranges::any_of(history->second, explains)) {
      return &plan.hosts[end.host];
    }
  }
  return nullptr;
}

Event describe(const Joined& joined, const Plan& plan, const Histories& histories) {
  const auto [spell, host] = joined.whole();
  Event event{spell, host, fmt::format("{}", fmt::join(joined.names(plan), ", ")),
              std::string(words_for(spell))};
  // The file may have changed since.
  const auto link = std::ranges::find(plan.links, spell.link_id, &Link::id);
  if (link != plan.links.end() && link->touches(host)) {
    event.place = to_string(plan, link->ends[0]) + " - " + to_string(plan, link->ends[1]);
    const bool is_one_fault = is_fault(spell.kind) && spell.count == 1 && spell.end;
    if (const Host* down = is_one_fault ? booted_during(spell, *link, plan, histories) : nullptr) {
      event.what += fmt::format(" while {} was down", down->name);
    }
  }
  if (spell.is_mixed) event.what += ", among other faults";
  if (spell.count == 1) return event;
  event.what += fmt::format(", {} times", spell.count);
  if (spell.end) event.what += " until " + time_text(*spell.end / 1000);
  return event;
}

}  // namespace

std::vector<Event> timeline(const Plan& plan, const Histories& histories) {
  std::vector<Event> events;
  for (const Joined& joined : join(histories)) events.push_back(describe(joined, plan, histories));
  return events;
}

std::string lasted_text(const Spell& spell) {
  if (!spell.end) return "still";
  if (spell.length == 0) return {};
  if (spell.length < 10'000) {
    return fmt::format("{:.1f} s", static_cast<double>(spell.length) / 1000);
  }
  const std::int64_t seconds = spell.length / 1000;
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string sentence_of(const Event& event) {
  const Spell& spell = event.spell;
  std::string text =
      spell.link_id == 0 ? event.place : fmt::format("link {} ({})", spell.link_id, event.place);
  text += ' ' + event.what;
  if (!spell.end) return text + "; this still lasts";
  if (spell.length == 0) return text;
  return text +
         fmt::format("; this lasted {}{}", lasted_text(spell), spell.count > 1 ? " in all" : "");
}

}  // namespace mesh
