#include "tests/simulation/mesh/timeline.hpp"

#include <algorithm>
#include <tuple>

namespace mesh::sim {

bool Timeline::is_later(const Event& one, const Event& other) {
  return std::tie(one.time, one.number) > std::tie(other.time, other.number);
}

void Timeline::at(Time time, Action action) {
  events_.push_back({std::max(time, now_), ++scheduled_, std::move(action)});
  std::ranges::push_heap(events_, is_later);
}

void Timeline::run_for(Duration time) {
  const Time end = now_ + time;
  while (!is_halted_ && !events_.empty() && events_.front().time <= end) {
    std::ranges::pop_heap(events_, is_later);
    const Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.time;
    event.action();
  }
  now_ = end;
}

void Timeline::spawn(Action task) {
  if (idle_.empty()) idle_.push_back(&fibers_.emplace_back());
  Fiber& fiber = *idle_.back();
  idle_.pop_back();
  fiber.assign([this, &fiber, work = std::move(task)] {
    work();
    idle_.push_back(&fiber);
  });
  resume_after(0s, fiber);
}

void Timeline::sleep(Duration time) {
  resume_after(time, *running_);
  running_->suspend();
}

void Timeline::run_together(const std::vector<Action>& tasks) {
  Fiber& waiter = *running_;
  std::size_t left = tasks.size();
  for (const Action& task : tasks) {
    spawn([&] {
      task();
      if (--left == 0) resume_after(0s, waiter);
    });
  }
  if (left > 0) waiter.suspend();
}

void Timeline::resume_after(Duration time, Fiber& fiber) {
  after(time, [this, &fiber] {
    running_ = &fiber;
    fiber.resume();
    running_ = nullptr;
  });
}

}  // namespace mesh::sim
