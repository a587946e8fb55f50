#include "sm/os/watchdog.hpp"

#include <fcntl.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <mutex>
#include <string_view>

#include "sm/os/descriptor.hpp"

namespace sm {
namespace {

constexpr std::chrono::seconds kLookInterval{1};
constexpr std::clock_t kLongestRound = 5 * CLOCKS_PER_SEC;  // Of CPU time. After that, it spins.

// Running, ready to run, or in a wait that no signal would end.
bool main_thread_is_at_work() {
  std::array<char, 64> start{};
  const Descriptor file(::open("/proc/self/stat", O_RDONLY | O_CLOEXEC));
  if (::read(file.get(), start.data(), start.size() - 1) < 0) return false;
  const std::string_view status = start.data();
  return status.find(") R ") != status.npos || status.find(") D ") != status.npos;
}

}  // namespace

Watchdog::Watchdog() {
  if (sd_watchdog_enabled(0, nullptr) <= 0) return;
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Watchdog::watch(const std::stop_token& stop) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);  // They are to wake the loop.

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

}  // namespace sm
