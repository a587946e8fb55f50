// Tells systemd's watchdog that a daemon's loop is running.
#pragma once

#include <atomic>
#include <thread>

namespace sm {

// For the loop of the main thread. One that is kept waiting for a CPU, a disk or a driver counts as
// running, since a restart would only add to the wait.
class Watchdog {
 public:
  Watchdog();

  // At least once a second.
  void feed() { is_fed_ = true; }

 private:
  void watch(const std::stop_token& stop);

  std::atomic<bool> is_fed_ = true;
  std::jthread thread_;  // Only if systemd watches.
};

}  // namespace sm
