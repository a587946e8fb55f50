#include "mesh/meshctl/ssh/child_session.hpp"

#include <thread>

#include "mesh/base/log.hpp"
#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr std::chrono::milliseconds kFirstPause{250};
constexpr std::chrono::milliseconds kLastPause{4000};

// ssh notices a lost host by itself; this is for one that answers ssh but hangs, as on a dead disk.
std::chrono::seconds patience_for(const Request& request) {
  const bool waits_for_units = std::holds_alternative<request::Commit>(request) ||
                               std::holds_alternative<request::Destroy>(request);
  return std::chrono::seconds(waits_for_units ? 240 : 60);
}

void log_line(std::string_view direction, const AgentRoute& route, std::string_view line) {
  constexpr std::size_t kMostShown = 300;
  if (line.empty()) return;
  log_debug("{} {}: {}", direction, route.destination.empty() ? "this host" : route.destination,
            printable(line.substr(0, std::min(line.find('\n'), kMostShown))));
}

}  // namespace

Reply ChildSession::exchange(const Request& request) try {
  for (auto pause = kFirstPause;; pause *= 2) {
    const bool is_login = !agent_;
    // Held here meanwhile, so that any failure drops the connection.
    auto agent = is_login ? std::make_unique<Child>(route_.command) : std::move(agent_);
    const std::string question = encode_request(request);
    log_line("to", route_, question);
    agent->queue_input(question);
    const Deadline deadline = deadline_in(patience_for(request));
    while (const auto line = agent->read_line(deadline)) {
      log_line("from", route_, *line);
      if (!is_message(*line)) continue;
      Reply reply = decode_reply(*line);
      agent_ = std::move(agent);
      return reply;
    }
    const int status = agent->finish();
    if (!is_login || pause > kLastPause || !was_turned_away(status, agent->errors())) {
      explain_exit(route_, status, agent->errors());
    }
    std::this_thread::sleep_for(pause);
  }
} catch (const std::system_error& error) {
  if (error.code() == std::errc::no_such_file_or_directory) throw Error(error.what(), "install it");
  if (error.code() != std::errc::timed_out) throw;
  throw Error("it is reached, but does not answer", "look there for a hung disk or driver");
}

}  // namespace mesh
