// mesh-sm: carries MADs, signals and the time between one port and the core.
#include <poll.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "sm/core/manager.hpp"
#include "sm/daemon/arguments.hpp"
#include "sm/daemon/reporter.hpp"
#include "sm/os/log.hpp"
#include "sm/os/mad_port.hpp"

namespace sm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Also the longest that a signal waits, if it comes just before a sleep. A signalfd would close
// that gap, but cannot be polled beside ibsim's descriptors.
constexpr std::chrono::milliseconds kLongestSleep = 500ms;

volatile std::sig_atomic_t stop_requested = 0;
volatile std::sig_atomic_t renumber_requested = 0;
volatile std::sig_atomic_t reregister_requested = 0;

void catch_signals() {
  std::signal(SIGTERM, [](int) { stop_requested = 1; });
  std::signal(SIGINT, [](int) { stop_requested = 1; });
  std::signal(SIGUSR1, [](int) { renumber_requested = 1; });
  std::signal(SIGUSR2, [](int) { reregister_requested = 1; });
  std::signal(SIGPIPE, SIG_IGN);
}

// Returns when asked to stop.
void manage(MadPort& port, Manager& manager, Reporter& reporter) {
  Time deadline;
  const auto step = [&](const Event& event) {
    const Time now = Clock::now();
    const Output output = manager.step(event, now);
    for (const Packet& packet : output.packets) port.send(packet);
    deadline = output.deadline;
    reporter.report(manager.status(), now);
  };
  while (stop_requested == 0) {
    if (renumber_requested != 0) {
      renumber_requested = 0;
      step(Renumber{});
    }
    if (reregister_requested != 0) {
      reregister_requested = 0;
      step(Reregister{});
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    std::vector<Packet> packets = port.receive(std::clamp(left, 0ms, kLongestSleep));
    if (packets.empty()) step(Tick{});
    for (Packet& packet : packets) step(std::move(packet));
  }
  step(Stop{});
}

void run(const Settings& settings) {
  const char* const directory = std::getenv("RUNTIME_DIRECTORY");
  Reporter reporter(directory != nullptr ? directory : "");
  unsigned failovers = 0;
  while (stop_requested == 0) {
    Manager manager(settings, failovers);
    try {
      MadPort port(settings.guid);
      manage(port, manager, reporter);
    } catch (const PortUnavailable& why) {
      failovers = manager.status().failovers;
      reporter.report({Role::Discovering, why.what(), failovers, /*is_fault=*/true}, Clock::now());
      ::poll(nullptr, 0, kLongestSleep.count());
    }
  }
}

}  // namespace
}  // namespace sm

int main(int count, char** arguments) try {
  sm::catch_signals();
  const auto parsed = sm::parse_arguments(count, arguments);
  if (const auto* const early = std::get_if<sm::Exit>(&parsed)) {
    std::fputs(early->text.c_str(), early->status == 0 ? stdout : stderr);
    return early->status;
  }
  const auto& settings = std::get<sm::Settings>(parsed);
  sm::start_log(settings.verbose);
  sm::run(settings);
  return 0;
} catch (const std::exception& error) {
  sm::log_error("{}", error.what());
  return 1;
}
