// Whether a cable carries packets. It counts probes as well as time, so a stalled meshd blames
// nobody.
#pragma once

#include <chrono>
#include <optional>

#include "mesh/base/deadline.hpp"
#include "mesh/model/link_state.hpp"

namespace mesh {

inline constexpr std::chrono::milliseconds kProbeInterval{20};
inline constexpr std::chrono::milliseconds kRetryInterval{5};  // While anything is in doubt.

// What came in between one probe and the next.
struct ProbeOutcome {
  bool answered = false;  // Any probe was, however late.
  bool resolved = false;  // An ARP request was answered.
  bool busy = false;      // There are signs that the answers are only late.
};

class LivenessMachine {
 public:
  // A cable that is `in_use` starts as up; any other must prove itself.
  explicit LivenessMachine(bool in_use) : state_(in_use ? Liveness::Up : Liveness::Down) {}

  void step(const ProbeOutcome& outcome, Deadline now);
  void lose_carrier(Deadline now);

  Liveness state() const { return state_; }
  bool has_answered() const { return last_answer_.has_value(); }
  bool has_missed() const { return misses_ > 0; }
  bool is_in_doubt() const;

 private:
  void fail(Liveness state, Deadline now);

  Liveness state_;
  Deadline since_;  // Of being up, or of settling.
  std::optional<Deadline> last_answer_;
  int flaps_ = 0;  // Failures in quick succession.

  // Each counts probes in a row.
  int misses_ = 0;
  int quiet_misses_ = 0;
  int unresolved_ = 0;
};

}  // namespace mesh
