#include "mesh/meshctl/notify/message.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/events/timeline.hpp"
#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

constexpr std::size_t kMostListed = 6;

using HostSet = std::set<std::size_t>;

std::string names_of(const Plan& plan, const HostSet& hosts) {
  std::vector<std::string> names;
  for (const std::size_t host : hosts) {
    if (names.size() < kMostListed) names.push_back(plan.hosts[host].name);
  }
  if (hosts.size() > names.size()) {
    names.push_back(fmt::format("{} more", hosts.size() - names.size()));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

// The mesh as it is now, with one more link or host taken away if one is given.
class Remains {
 public:
  Remains(const Plan& plan, const Judgement& judgement) : plan_(plan), judgement_(judgement) {
    for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
      const auto& fault = judgement.hosts[host];
      if (fault && fault->cause == Cause::TransitBlocked) blocking_.insert(host);
    }
    joined_ = largest_part({}, {});
  }

  HostSet cut_off_now(std::size_t but) const {
    HostSet hosts;
    for (std::size_t host = 0; host < plan_.hosts.size(); ++host) {
      if (host != but && plan_.hosts[host].address && !joined_.contains(host)) hosts.insert(host);
    }
    return hosts;
  }

  HostSet cut_off_without(std::optional<std::size_t> link, std::optional<std::size_t> host) const {
    const HostSet left = largest_part(link, host);
    HostSet lost = joined_;
    std::erase_if(lost, [&](std::size_t each) { return each == host || left.contains(each); });
    return lost;
  }

 private:
  HostSet largest_part(std::optional<std::size_t> link, std::optional<std::size_t> host) const {
    const auto works = [&](std::size_t i) {
      const LinkState state = judgement_.links[i].state;
      return i != link && !(host && plan_.links[i].touches(*host)) &&
             (state == LinkState::Up || state == LinkState::Degraded);
    };
    const auto forwards = [&](std::size_t each) { return !blocking_.contains(each); };
    HostSet largest;
    HostSet seen = blocking_;
    for (std::size_t from = 0; from < plan_.hosts.size(); ++from) {
      if (from == host || seen.contains(from) || !plan_.hosts[from].managed()) continue;
      const HostSet part = reachable_from(plan_, from, works, forwards);
      if (part.size() > largest.size()) largest = part;
      seen.insert(part.begin(), part.end());
    }
    return largest;
  }

  const Plan& plan_;
  const Judgement& judgement_;
  HostSet blocking_;
  HostSet joined_;
};

std::string next_failure(const Plan& plan, const Remains& remains) {
  std::vector<std::string> risks;
  const auto weigh = [&](const std::string& name, std::optional<std::size_t> link,
                         std::optional<std::size_t> host) {
    const HostSet lost =
        risks.size() < kMostListed ? remains.cut_off_without(link, host) : HostSet{};
    if (!lost.empty()) {
      risks.push_back(fmt::format("{} would cut off {}", name, names_of(plan, lost)));
    }
  };
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    weigh(fmt::format("link {}", plan.links[i].id), i, {});
  }
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) weigh(plan.hosts[i].name, {}, i);
  if (risks.empty()) return "no one link or host would cut another host off";
  return fmt::to_string(fmt::join(risks, "; "));
}

std::string traffic_on(const Plan& plan, std::size_t index, const LinkStatus& status) {
  const auto& [first, second] = plan.links[index].ends;
  const std::string between =
      fmt::format("between {} and {}", plan.hosts[first.host].name, plan.hosts[second.host].name);
  if (status.path.empty() && !status.traffic) return "nothing passes " + between;
  std::vector<std::string> hops;
  for (const Hop& hop : status.path.empty() ? std::vector{*status.traffic} : status.path) {
    hops.push_back(
        fmt::format("link {} to {}", plan.links[hop.link].id, plan.hosts[hop.host].name));
  }
  return fmt::format("IP {} goes by {}", between, fmt::join(hops, ", then "));
}

void describe_link(Message& message, const Plan& plan, const Judgement& judgement) {
  const auto link = std::ranges::find(plan.links, *message.link_id, &Link::id);
  const bool has_ended = message.kind != "fault";
  if (link == plan.links.end()) {
    message.subject = fmt::format("link {} has left the mesh", *message.link_id);
    return;
  }
  const auto index = static_cast<std::size_t>(link - plan.links.begin());
  const LinkStatus& status = judgement.links[index];
  const bool is_faulty =
      status.state != LinkState::Up && status.reason && status.reason->cause != Cause::Unsteady;
  message.subject = fmt::format("link {} ({}) {}", link->id, ends_text(plan, *link),
                                has_ended   ? "works again"
                                : is_faulty ? "is " + to_string(status.state)
                                            : "keeps failing");
  message.traffic = traffic_on(plan, index, status);
  if (has_ended) return;
  const Wording wording{plan, judgement.file};
  message.cause = is_faulty ? wording.what(*status.reason) : "it has failed again and again";
  message.fix =
      is_faulty ? wording.fix(*status.reason) : "reseat both plugs, then replace the cable";
}

void describe_host(Message& message, int id, const Plan& plan, const Judgement& judgement,
                   const Remains& remains) {
  const auto host = std::ranges::find(plan.hosts, id, &Host::id);
  if (host == plan.hosts.end()) {
    message.subject = fmt::format("the host with id {} has left the mesh", id);
    return;
  }
  const auto index = static_cast<std::size_t>(host - plan.hosts.begin());
  const auto& fault = judgement.hosts[index];
  const bool has_ended = message.kind != "fault";
  const HostSet lost = remains.cut_off_now(index);
  message.host = host->name;
  message.subject = host->name + (has_ended ? " works again"
                                  : fault   ? " has a fault"
                                            : " keeps failing");
  message.traffic = lost.empty() ? "the other hosts reach each other"
                                 : "the others do not reach " + names_of(plan, lost);
  if (has_ended) return;
  const Wording wording{plan, judgement.file};
  message.cause = fault ? wording.what(*fault) : "it has failed again and again";
  message.fix = fault ? wording.fix(*fault) : "see `journalctl -u meshd` there";
}

}  // namespace

Message message_for(const Notice& notice, const Plan& plan, const Judgement& judgement) {
  const Remains remains{plan, judgement};
  Message message{.kind = notice.has_ended ? "recovered" : "fault",
                  .since = notice.since,
                  .seconds = notice.seconds,
                  .next_failure = next_failure(plan, remains)};
  if (notice.subject.link_id != 0) {
    message.link_id = notice.subject.link_id;
    describe_link(message, plan, judgement);
  } else {
    describe_host(message, notice.subject.host_id, plan, judgement, remains);
  }
  for (std::string* text : {&message.subject, &message.cause, &message.fix}) {
    *text = printable(*text);
  }
  return message;
}

std::string text_of(const Message& message, const std::string& sender) {
  std::string text = message.subject + ".\n\n";
  const auto add = [&](std::string_view heading, const std::string& words) {
    if (!words.empty()) text += fmt::format("{}: {}\n", heading, words);
  };
  if (message.kind != "test") {
    add("Began", time_text(message.since));
    add("Lasted", lasted_text({.end = 0, .length = 1000 * message.seconds}));
  }
  add("Cause", message.cause);
  add("Traffic", message.traffic);
  add("Next failure", message.next_failure);
  add("Fix", message.fix);
  add("Sent by", printable(sender));
  return text;
}

}  // namespace mesh
