#include "mesh/meshctl/events/events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {

MeshHistory ask_for_history(Fleet& fleet, const Plan& plan, const std::string& since) {
  std::vector<reply::History> replies(plan.hosts.size());
  const HostFailures failures = fleet.for_each([&](std::size_t host, Session& session) {
    replies[host] = session.ask(request::Recall{since});
  });
  if (std::ranges::any_of(replies, &reply::History::time_is_bad)) {
    throw UsageError(fmt::format("--since '{}' is not a time", since),
                     "write one as journalctl takes it: yesterday, -2h or \"2027-01-31 22:00\"");
  }
  Histories histories;
  for (std::size_t host = 0; host < replies.size(); ++host) {
    histories[host] = std::move(replies[host].episodes);
  }
  return {timeline(plan, histories), fleet.name_failures(failures)};
}

std::string events_text(const std::vector<Event>& events) {
  if (events.empty()) return "No events were found.\n";
  std::vector<std::vector<std::string>> rows{{"TIME", "LINK", "WHERE", "LASTED", "WHAT"}};
  for (const auto& [episode, host, place, what] : events) {
    rows.push_back({time_text(episode.start / 1000),
                    episode.link_id == 0 ? "" : std::to_string(episode.link_id), place,
                    lasted_text(episode), what});
    std::ranges::replace(rows.back(), std::string(), std::string("-"));
  }
  return align(rows);
}

ExitStatus run_events(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  Fleet fleet{plan, {}, Purpose::Look};
  const auto [events, problems] = ask_for_history(fleet, plan, arguments.since);
  for (const std::string& problem : problems) {
    print_lines("error", {"the events of one host are missing: " + problem});
  }
  print_result(arguments.json ? events_json(plan, events, problems) : events_text(events));
  return problems.empty() ? kDone : kFailed;
}

}  // namespace mesh
