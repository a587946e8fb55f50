#include "mesh/os/watchdog.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <condition_variable>
#include <ctime>
#include <mutex>

#include "mesh/base/paths.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/system.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatInterval = 400ms;
constexpr auto kLookInterval = 1s;
constexpr std::clock_t kLongestRound = 5 * CLOCKS_PER_SEC;  // Of CPU time. After that, it spins.

// Running, ready to run, or in a wait that no signal would end.
bool main_thread_is_at_work() {
  const std::string status = read_attribute("/proc/self/stat");
  const std::string state = status.substr(status.rfind(')') + 1, 2);
  return state == " R" || state == " D";
}

}  // namespace

Watchdog::Watchdog() : thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::feed() {
  is_fed_ = true;
  if (!has_passed(next_heartbeat_)) return;
  next_heartbeat_ = deadline_in(kHeartbeatInterval);
  ::utimensat(AT_FDCWD, paths::kMeshdReport, nullptr, 0);
}

void Watchdog::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any sleeper;
  for (std::clock_t fed_at = 0; !stop.stop_requested();) {
    const bool was_fed = is_fed_.exchange(false);
    if (was_fed) fed_at = std::clock();
    if (was_fed || (std::clock() - fed_at < kLongestRound && main_thread_is_at_work())) {
      sd_notify(0, "WATCHDOG=1");
    }
    sleeper.wait_for(lock, stop, kLookInterval, [] { return false; });
  }
}

bool meshd_has_heartbeat() {
  const System& system = this_system();
  return comes_true(system, [&] { return system.disk.was_just_written(paths::kMeshdReport); }, 1s);
}

}  // namespace mesh
