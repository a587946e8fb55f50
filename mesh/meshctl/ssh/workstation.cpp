#include "mesh/meshctl/ssh/workstation.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <thread>

#include "mesh/host/platform.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/meshctl/ssh/child_session.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// Each host takes three, and the usual soft limit is 1,024.
void allow_many_descriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

AgentRoute route_for(const Login& login) {
  const bool changes = login.purpose == Purpose::Change;
  if (login.is_local()) {
    return on_this_machine(std::filesystem::read_symlink("/proc/self/exe"),
                           changes && ::geteuid() != 0);
  }
  AgentRoute usual = over_ssh(login.destination, changes ? 10s : 5s);
  if (!login.address) return usual;
  return at_address(std::move(usual), run_command({"ssh", "-G", "--", login.destination}),
                    *login.address, login.jump);
}

struct LinuxWorkstation : Workstation {
  LinuxWorkstation() { allow_many_descriptors(); }

  Clock& clock() override { return this_system().clock; }
  std::string host_name() override { return this_host_name(); }

  std::optional<Host> applied_identity() override try {
    const auto plan = stored_plan();
    return plan ? std::optional(plan->mesh.hosts[plan->self]) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;  // The survey reports a plan that cannot be read.
  }

  std::unique_ptr<Session> open_session(const Login& login) override {
    return std::make_unique<ChildSession>(route_for(login));
  }

  void run_concurrently(const std::vector<std::function<void()>>& jobs) override {
    const std::vector<std::jthread> threads(jobs.begin(), jobs.end());
  }

  // One call for the line, so that threads do not mix theirs.
  void say(const std::string& line) override { std::fputs((line + '\n').c_str(), stderr); }
};

}  // namespace

Workstation& this_workstation() {
  static LinuxWorkstation workstation;
  return workstation;
}

}  // namespace mesh
