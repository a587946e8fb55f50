// A stack of its own for code that waits. Unlike a thread, it runs only when it is told to.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace mesh::sim {

class Fiber {
 public:
  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Once the last task has returned. A task must not throw.
  void assign(std::function<void()> task) { task_ = std::move(task); }

  void resume();   // Returns when the task suspends or returns.
  void suspend();  // From within the task.

 private:
  struct Context {
    ucontext_t registers{};
    const void* stack = nullptr;
    std::size_t stack_size = 0;
  };

  // The C++ runtime's record of the exceptions being handled, which it keeps by thread.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  static void serve();
  static void jump(Context& from, Context& to);
  void swap_exceptions();

  std::unique_ptr<std::byte[]> stack_;
  std::function<void()> task_;
  Context own_;
  Context caller_;
  Exceptions exceptions_;
};

}  // namespace mesh::sim
