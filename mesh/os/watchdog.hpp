// Tells systemd and the agent that meshd's loop is running.
#pragma once

#include <atomic>
#include <thread>

#include "mesh/base/deadline.hpp"

namespace mesh {

// Make it in the main thread. A loop that is kept waiting for a disk or a CPU still counts as
// running for systemd, as a restart would only add to the wait.
class Watchdog {
 public:
  Watchdog();

  // Once in each round of the loop.
  void feed();

 private:
  void watch(const std::stop_token& stop);

  Deadline next_heartbeat_;
  std::atomic<bool> is_fed_ = true;
  std::jthread thread_;
};

// Whether the loop of a meshd that has a report goes round now. It may wait a second to see.
bool meshd_has_heartbeat();

}  // namespace mesh
