#include "mesh/meshctl/watch.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "mesh/meshctl/each_second.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kStale = 3s;

// What the threads that ask have found, for the one that draws.
class Board {
 public:
  Board(const Plan& plan, const std::string& file, HostAnswers first)
      : plan_(plan), file_(file), answers_(std::move(first)), samples_(plan.hosts.size()) {}

  void post(Deadline asked, HostAnswers answers) {
    const std::scoped_lock lock{mutex_};
    asked_ = asked;
    answers_ = std::move(answers);
  }

  void post(std::size_t host, reply::Counts counts) {
    const std::scoped_lock lock{mutex_};
    samples_[host] = {std::move(samples_[host].later), std::move(counts), deadline_in(kStale)};
  }

  Judgement read() const {
    const std::scoped_lock lock{mutex_};
    // ssh takes half a minute to give a dead host up, and the survey waits for that.
    HostAnswers answers = answers_;
    for (std::size_t host = 0; host < answers.size(); ++host) {
      if (samples_[host].expiry <= asked_ || !has_passed(samples_[host].expiry)) continue;
      answers[host] = {.failure = "has stopped answering", .fix = "see that it is on"};
    }
    Judgement judgement = judge(plan_, answers, file_);
    for (std::size_t i = 0; i < plan_.links.size(); ++i) {
      auto& shown = judgement.links[i].throughput;
      for (std::size_t side = 0; side < 2 && !shown; ++side) {
        const auto& [earlier, later, expiry] = samples_[plan_.links[i].ends[side].host];
        if (!has_passed(expiry)) shown = throughput_between(earlier, later, plan_.links[i].id);
        if (shown && side == 1) std::ranges::reverse(*shown);
      }
    }
    return judgement;
  }

 private:
  struct Samples {
    reply::Counts earlier;
    reply::Counts later;
    Deadline expiry;
  };

  const Plan& plan_;
  const std::string& file_;
  mutable std::mutex mutex_;
  Deadline asked_;
  HostAnswers answers_;
  std::vector<Samples> samples_;  // By host.
};

void count_bytes(const std::stop_token& stop, Fleet& fleet, Board& board) {
  fleet.for_each([&](std::size_t host, Session& session) {
    each_second(stop, [&] {
      try {
        board.post(host, session.ask(request::Count{}));
      } catch (const std::runtime_error&) {
        std::this_thread::sleep_for(kStale);  // The judgement says why.
      }
    });
  });
}

}  // namespace

std::optional<std::array<double, 2>> throughput_between(const reply::Counts& earlier,
                                                        const reply::Counts& later, int link_id) {
  const auto before = std::ranges::find(earlier.links, link_id, &LinkBytes::id);
  const auto after = std::ranges::find(later.links, link_id, &LinkBytes::id);
  if (before == earlier.links.end() || after == later.links.end() ||
      later.milliseconds <= earlier.milliseconds || after->sent < before->sent ||
      after->received < before->received) {
    return std::nullopt;
  }
  const double scale = 8000 / static_cast<double>(later.milliseconds - earlier.milliseconds);
  return {{scale * static_cast<double>(after->sent - before->sent),
           scale * static_cast<double>(after->received - before->received)}};
}

// Trials take seconds where a path fails, so the counters have connections of their own.
void watch_mesh(const Plan& plan, const Scope& scope, const std::string& file,
                const std::function<void(const Judgement&)>& draw) {
  Fleet for_trials{plan, scope, Purpose::Look};
  Fleet for_counters{plan, scope, Purpose::Look};
  Board board{plan, file, for_trials.survey_whole_mesh()};
  const std::jthread surveying{[&](const std::stop_token& stop) {
    each_second(stop, [&] {
      const Deadline asked = deadline_in(0s);
      board.post(asked, for_trials.survey_whole_mesh());
    });
  }};
  const std::jthread counting{
      [&](const std::stop_token& stop) { count_bytes(stop, for_counters, board); }};
  for (Deadline next = deadline_in(1s);; next = deadline_in(1s)) {
    draw(board.read());
    std::this_thread::sleep_until(next);
  }
}

}  // namespace mesh
