#include "mesh/meshctl/ssh/child_session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr int kCommandNotFound = 127;
constexpr int kSshFailed = 255;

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

AgentRoute over_ssh(const std::string& destination, std::chrono::seconds connect_timeout) {
  // It reads the same in any login shell, and holds nothing that a user typed.
  const auto remote_command = fmt::format("exec env PATH={} meshctl agent", paths::kPrograms);
  return {
      {"ssh", "-o", "BatchMode=yes", "-o",
       fmt::format("ConnectTimeout={}", connect_timeout.count()), "-o", "ServerAliveInterval=10",
       "-o", "RemoteCommand=none", "-T", "--", destination, remote_command},
      destination};
}

AgentRoute at_address(AgentRoute route, const std::vector<std::string>& settings, Ipv4 address,
                      const std::string& jump) {
  const auto setting = [&](const std::string& key) {
    const auto line = std::ranges::find_if(
        settings, [&](const std::string& each) { return each.starts_with(key + ' '); });
    return line == settings.end() ? "" : line->substr(key.size() + 1);
  };
  std::string known_as = setting("hostkeyalias");
  if (known_as.empty()) {
    const std::string name = setting("hostname");
    known_as = setting("port") == "22" ? name : fmt::format("[{}]:{}", name, setting("port"));
  }
  route.command.insert(
      route.command.begin() + 1,
      {"-o", "HostName=" + to_string(address), "-o", "HostKeyAlias=" + known_as, "-o",
       "ProxyJump=" + (jump.empty() ? "none" : jump), "-o", "CheckHostIP=no"});
  return route;
}

AgentRoute on_this_machine(const std::string& meshctl, bool through_sudo) {
  Command command{meshctl, "agent", "--via", "local"};
  if (through_sudo) command.insert(command.begin(), {"sudo", "-n", "--"});
  return {command, ""};
}

bool was_turned_away(int status, std::string_view errors) {
  // Where a jump host has a cause to tell, that comes first. A newer ssh prints only the second.
  return status == kSshFailed && (errors.starts_with("kex_exchange_identification") ||
                                  errors.starts_with("Connection closed by "));
}

void explain_exit(const AgentRoute& route, int status, std::string_view errors) {
  const auto lines = split(errors, "\r\n");
  const std::string said =
      lines.empty() ? fmt::format("status {}", status) : printable(lines.back());
  const auto mentions = [&](std::string_view words) { return errors.find(words) != errors.npos; };
  const std::string& target = route.destination;

  if (status == kSshFailed && mentions("Permission denied")) {
    throw NoLogin(fmt::format("ssh refused the key ({})", said),
                  fmt::format("run `ssh-copy-id {}`", target));
  }
  if (status == kSshFailed && mentions("Host key verification failed")) {
    throw NoLogin("its ssh host key is unknown or has changed",
                  fmt::format("run `ssh {}` and check it", target));
  }
  if (status == kSshFailed) {
    throw NoConnection(fmt::format("is unreachable ({})", said),
                       fmt::format("check that `ssh {}` works", target));
  }
  if (status == kCommandNotFound) {
    throw NoLogin("ibmesh is not installed", "install it there, under /usr or /usr/local");
  }
  if (mentions("sudo")) {
    throw Error(fmt::format("sudo refused ({})", said),
                "let that user run meshctl with NOPASSWD, or be root");
  }
  throw Error(fmt::format("meshctl ended there ({})", said), "check its installation");
}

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
