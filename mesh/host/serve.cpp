#include "mesh/host/serve.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/agent.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

constexpr unsigned kStaleSeconds = 300;

[[noreturn]] void restart_through_sudo(const std::string& connection) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  ::execlp("sudo", "sudo", "-n", "--", self.c_str(), "agent", "--via", connection.c_str(), nullptr);
  throw_errno("cannot run sudo");
}

}  // namespace

void run_agent(const std::optional<std::string>& via) {
  const char* const from_sshd = std::getenv("SSH_CONNECTION");
  const std::string connection = via.value_or(from_sshd ? from_sshd : "local");
  if (!via && ::geteuid() != 0) restart_through_sudo(connection);

  // A commit runs to its end, whatever becomes of whoever asked for it.
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE}) std::signal(signal, SIG_IGN);
  ::umask(022);
  ::setenv("PATH", paths::kPrograms, 1);

  Agent agent{this_system(), this_platform(connection)};
  const auto answer = [&](const Request& request) { return agent.answer(request); };
  for (std::string line; std::getline(std::cin, line);) {
    ::alarm(0);
    // The newline ends anything that the login's scripts have printed.
    write_all(STDOUT_FILENO, '\n' + answer_line(line, answer), "the reply");
    if (agent.keeps_anything()) ::alarm(kStaleSeconds);
  }
}

}  // namespace mesh
