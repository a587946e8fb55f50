// Suspects a cable within a few hundredths of a second, so that routes can leave it early.
//
// A suspicion moves routes and nothing else. LinkWatch takes ten times as long and has the last
// word: only its verdict is reported, counted as a flap, or told to BIRD. Like LinkWatch, this
// counts probes and not time, so a meshd that was held up blames nobody.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace mesh {

// From one echo to the next while all is well, and from an echo to the look for its answer.
inline constexpr std::chrono::milliseconds kBeatInterval{50};
inline constexpr std::chrono::milliseconds kLookInterval{10};

class Reflex {
 public:
  // Once every kProbeInterval. A cable is `fit` if it is trusted and loses nothing, and if traffic
  // has somewhere else to go.
  void tick(bool trusted, bool fit, bool echoed);

  void await_answer() { is_waiting_ = is_armed_ && !suspects_; }
  void hear_answer();
  // The answer has not come. `received` is the interface's count of packets of any kind.
  void miss_answer(std::uint64_t received);
  // The far end says that the cable has failed. Two missed answers will now do, whatever else
  // arrives. The first look may come too soon to count.
  void take_warning() { is_warned_ = is_armed_; }

  bool is_armed() const { return is_armed_; }
  bool is_waiting() const { return is_waiting_; }
  bool suspects() const { return suspects_; }

 private:
  void forget_misses();

  bool is_armed_ = false;
  bool is_waiting_ = false;
  bool is_warned_ = false;
  bool suspects_ = false;
  int misses_ = 0;
  int quiet_misses_ = 0;  // In a row, with no other packet either.
  std::optional<std::uint64_t> received_;
  int ticks_of_suspicion_ = 0;
  int ticks_of_rest_ = 0;
};

}  // namespace mesh
