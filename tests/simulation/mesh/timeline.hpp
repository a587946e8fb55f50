// Simulated time, which jumps from one event to the next.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "tests/simulation/mesh/fiber.hpp"

namespace mesh::sim {

using namespace std::chrono_literals;
using Time = Deadline;
using Duration = Time::duration;
using Action = std::function<void()>;

class Timeline {
 public:
  Time now() const { return now_; }

  // Events of the same moment keep their order.
  void at(Time time, Action action);
  void after(Duration time, Action action) { at(now_ + time, std::move(action)); }
  void run_for(Duration time);
  void halt() { is_halted_ = true; }  // For good, once this event is over.

  // Starts a task: code that waits, as meshctl and the agent do. Only a task may call the rest.
  void spawn(Action task);
  void sleep(Duration time);
  void run_together(const std::vector<Action>& tasks);

 private:
  struct Event {
    Time time;
    std::uint64_t number;
    Action action;
  };

  static bool is_later(const Event& one, const Event& other);
  void resume_after(Duration time, Fiber& fiber);

  Time now_{1h};
  bool is_halted_ = false;
  std::uint64_t scheduled_ = 0;
  std::vector<Event> events_;  // A heap.
  std::list<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  Fiber* running_ = nullptr;
};

}  // namespace mesh::sim
