#include "mesh/os/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxLine = std::size_t{64} << 20;
constexpr std::size_t kMaxErrors = 2048;
constexpr auto kTimeToExit = 3s;
constexpr auto kTimeToRun = 5min;  // Longer than systemd gives a unit to stop and to start.

// Sockets, not pipes, since writing to one whose reader has gone need not raise SIGPIPE.
sm::Descriptor connect(sm::Descriptor& ours) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot start a program");
  }
  ours = sm::Descriptor{ends[0]};
  return sm::Descriptor{ends[1]};
}

// Takes what has arrived, without waiting. Closes the stream at its end.
void receive(sm::Descriptor& stream, std::string& text) {
  std::array<char, 65536> block;
  const ssize_t size = ::recv(stream.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (size > 0) {
    text.append(block.data(), static_cast<std::size_t>(size));
  } else if (size == 0 || errno != EAGAIN) {
    stream = {};
  }
}

}  // namespace

Child::Child(const Command& command) : name_(command.front()) {
  const std::array theirs{connect(input_), connect(output_), connect(error_output_)};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int fd = 0; const auto& stream : theirs) {
    ::posix_spawn_file_actions_adddup2(&actions, stream.get(), fd++);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const int error = ::posix_spawnp(&pid_, words[0], &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + name_);
  log_debug("process {} runs {}", pid_, printable(fmt::to_string(fmt::join(command, " "))));
}

std::optional<std::string> Child::read_line(Deadline deadline) {
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    if (!output_) return std::nullopt;
    const std::size_t searched = unread_.size();
    if (searched > kMaxLine) throw std::system_error(EMSGSIZE, std::generic_category(), name_);
    exchange(deadline);
    end = unread_.find('\n', searched);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

void Child::exchange(Deadline deadline) {
  if (has_passed(deadline)) throw std::system_error(ETIMEDOUT, std::generic_category(), name_);
  std::array streams{pollfd{unsent_.empty() ? -1 : input_.get(), POLLOUT},
                     pollfd{output_.get(), POLLIN}, pollfd{error_output_.get(), POLLIN}};
  if (::poll(streams.data(), streams.size(), milliseconds_until(deadline)) <= 0) return;
  if (streams[0].revents != 0) {
    const ssize_t sent =
        ::send(input_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) unsent_.erase(0, static_cast<std::size_t>(sent));
    if (sent < 0 && errno != EAGAIN) unsent_.clear();
  }
  if (streams[1].revents != 0) receive(output_, unread_);
  if (streams[2].revents != 0) collect_errors();
}

void Child::collect_errors() {
  receive(error_output_, errors_);
  if (errors_.size() > kMaxErrors) errors_.erase(0, errors_.size() - kMaxErrors);
}

void Child::stop() {
  if (!status_) ::kill(pid_, SIGTERM);
  finish();
}

int Child::finish() {
  if (status_) return *status_;
  input_ = {};
  const Deadline deadline = deadline_in(kTimeToExit);
  int status = 0;
  while (::waitpid(pid_, &status, WNOHANG) == 0) {
    if (has_passed(deadline)) ::kill(pid_, SIGKILL);
    // A process that waits on a dead disk or card outlasts any signal.
    if (has_passed(deadline + kTimeToExit)) return status_.emplace(128 + SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
  collect_errors();
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  log_debug("process {} ends with status {}{}{}", pid_, *status_, errors_.empty() ? "" : ": ",
            printable(errors_));
  return *status_;
}

std::vector<std::string> run_command(const Command& command) {
  Child child{command};
  const Deadline deadline = deadline_in(kTimeToRun);
  std::vector<std::string> lines;
  while (auto line = child.read_line(deadline)) lines.push_back(std::move(*line));
  if (child.finish() != 0) {
    throw std::runtime_error(fmt::format("`{}` failed: {}", fmt::join(command, " "),
                                         fmt::join(split(child.errors(), "\n"), " ")));
  }
  return lines;
}

int parent_of(int pid) {
  const std::string stat = read_attribute(fmt::format("/proc/{}/stat", pid));
  const auto after_name = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  return after_name.size() < 2 ? 0 : parse_number<int>(after_name[1]).value_or(0);
}

}  // namespace mesh
