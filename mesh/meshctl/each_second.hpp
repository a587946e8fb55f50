// The pace of the commands that go on until they are interrupted.
#pragma once

#include <stop_token>
#include <thread>

#include "mesh/base/deadline.hpp"

namespace mesh {

void each_second(const std::stop_token& stop, const auto& work) {
  while (!stop.stop_requested()) {
    const Deadline next = deadline_in(std::chrono::seconds(1));
    work();
    std::this_thread::sleep_until(next);
  }
}

}  // namespace mesh
