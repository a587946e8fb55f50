#include "tests/simulation/mesh/fiber.hpp"

#include <cxxabi.h>

#include <utility>

// AddressSanitizer must be told of each change of stack. Without it, these are null.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace mesh::sim {
namespace {

constexpr std::size_t kStackSize = std::size_t{1} << 20U;

Fiber* resumed = nullptr;  // makecontext passes no pointer.

}  // namespace

Fiber::Fiber()
    : stack_(std::make_unique_for_overwrite<std::byte[]>(kStackSize)),
      own_{.stack = stack_.get(), .stack_size = kStackSize} {
  ::getcontext(&own_.registers);
  own_.registers.uc_stack = {.ss_sp = stack_.get(), .ss_size = kStackSize};
  ::makecontext(&own_.registers, serve, 0);
}

void Fiber::serve() {
  Fiber& self = *resumed;
  if (__sanitizer_finish_switch_fiber) {
    __sanitizer_finish_switch_fiber(nullptr, &self.caller_.stack, &self.caller_.stack_size);
  }
  while (true) {
    std::exchange(self.task_, {})();
    self.suspend();
  }
}

void Fiber::resume() {
  resumed = this;
  swap_exceptions();
  jump(caller_, own_);
  swap_exceptions();
}

void Fiber::suspend() { jump(own_, caller_); }

void Fiber::jump(Context& from, Context& to) {
  void* frames = nullptr;
  if (__sanitizer_start_switch_fiber) {
    __sanitizer_start_switch_fiber(&frames, to.stack, to.stack_size);
  }
  ::swapcontext(&from.registers, &to.registers);
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
}

void Fiber::swap_exceptions() {
  std::swap(exceptions_, *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()));
}

}  // namespace mesh::sim
