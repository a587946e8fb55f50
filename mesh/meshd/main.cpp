// meshd: makes this host's network match its stored plan, and keeps it so.
#include <fmt/format.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <string_view>

#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/os/heartbeat.hpp"
#include "mesh/os/journal.hpp"
#include "sm/os/watchdog.hpp"

namespace {

constexpr std::string_view kUsage = R"(Usage: meshd [--verbose | --help | --version]

Keeps this host's mesh addresses, routes and names as {} says.
`meshctl apply` writes that plan and starts meshd.service. SIGHUP rereads the plan.
Stopping meshd leaves the network up; `meshctl destroy` takes it down.
--verbose also logs the reasons for what it does.

Example: journalctl -u meshd
)";

void serve() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  mesh::Alarms alarms{signals};
  mesh::Daemon daemon{mesh::this_system(), mesh::write_mark};
  daemon.load_plan();
  sm::Watchdog watchdog;
  mesh::Heartbeat heartbeat;
  for (bool is_ready = false;;) {
    const mesh::Deadline next_work = daemon.work();
    if (daemon.has_left()) return;
    if (!is_ready && daemon.has_started()) sd_notify(0, "READY=1");
    is_ready = daemon.has_started();
    watchdog.feed();
    heartbeat.beat();
    const mesh::Alarm alarm = alarms.wait(next_work);
    daemon.hear(alarm);
    if (alarm.signal == SIGHUP) daemon.load_plan();
    if (alarm.signal == SIGINT || alarm.signal == SIGTERM) daemon.leave();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view option = argc == 2 ? argv[1] : "";
  const bool verbose = option == "--verbose";
  mesh::start_log(verbose);
  if (argc > 1 && !verbose) {
    if (option == "--version") {
      fmt::print("meshd {}\n", IBMESH_VERSION);
      return 0;
    }
    const bool asked = option == "--help" || option == "-h";
    fmt::print(asked ? stdout : stderr, kUsage, mesh::paths::kPlan);
    return asked ? 0 : 2;
  }
  serve();
  return 0;
} catch (const std::exception& failure) {
  mesh::log_error("{}", failure.what());
  return 1;
}
