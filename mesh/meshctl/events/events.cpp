#include "mesh/meshctl/events/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "mesh/base/text.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/each_second.hpp"
#include "mesh/meshctl/events/follow.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {
namespace {

// Asks for what each host has written since it was last asked, and for a little before that, so
// that what two hosts saw of one thing is still joined. A dead host holds no other up.
class Tail {
 public:
  explicit Tail(Fleet& fleet) : fleet_(fleet) {
    fleet_.for_each([&](std::size_t host, Session& session) { ask(host, session); });
    read();
  }

  void run(const std::stop_token& stop) {
    fleet_.for_each([&](std::size_t host, Session& session) {
      each_second(stop, [&] { ask(host, session); });
    });
  }

  MeshHistory read() {
    const std::scoped_lock lock{mutex_};
    return {follower_.news_in(timeline(fleet_.plan(), histories_)),
            fleet_.name_failures(failures_)};
  }

 private:
  static constexpr std::int64_t kOverlap = 30'000;

  void ask(std::size_t host, Session& session) try {
    reply::History history = session.ask(request::Recall{.after = times_[host] - kOverlap});
    times_[host] = history.now;
    const std::scoped_lock lock{mutex_};
    histories_[host] = std::move(history.episodes);
    failures_.erase(host);
  } catch (const std::runtime_error& failure) {
    const std::scoped_lock lock{mutex_};
    failures_[host] = {failure.what()};
  }

  Fleet& fleet_;
  std::vector<std::int64_t> times_ = std::vector<std::int64_t>(fleet_.plan().hosts.size());
  std::mutex mutex_;
  Histories histories_;
  HostFailures failures_;
  EventFollower follower_;
};

void print_missing(const std::vector<std::string>& problems) {
  for (const std::string& problem : problems) {
    print_lines("error", {"the events of one host are missing: " + problem});
  }
}

[[noreturn]] void follow_events(Fleet& fleet, const Plan& plan, const Arguments& arguments) {
  Tail tail{fleet};
  MeshHistory news = ask_for_history(fleet, plan, arguments.since);
  const std::jthread asking{[&](const std::stop_token& stop) { tail.run(stop); }};
  for (std::size_t missing = 0;; news = tail.read()) {
    if (news.problems.size() > std::exchange(missing, news.problems.size())) {
      print_missing(news.problems);
    }
    for (const Event& event : news.events) {
      print_result(arguments.json ? event_json(plan, event)
                                  : fmt::format("{}  {}\n", time_text(event.episode.start / 1000),
                                                sentence_of(event)));
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace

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
  for (const auto& [episode, host, place, what, starts] : events) {
    rows.push_back({time_text(episode.start / 1000),
                    episode.link_id == 0 ? "" : std::to_string(episode.link_id), place,
                    lasted_text(episode), what});
    std::ranges::replace(rows.back(), std::string(), std::string("-"));
  }
  return align(rows);
}

ExitStatus run_events(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  Fleet fleet{plan, arguments.options.scope, Purpose::Look};
  if (arguments.follow) follow_events(fleet, plan, arguments);
  const auto [events, problems] = ask_for_history(fleet, plan, arguments.since);
  print_missing(problems);
  print_result(arguments.json ? events_json(plan, events, problems) : events_text(events));
  return problems.empty() ? kDone : kFailed;
}

}  // namespace mesh
