#include "mesh/meshd/liveness.hpp"

#include <algorithm>

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr int kQuietMisses = 5;  // One at the usual pace, and four retries.
constexpr auto kLeastSilence = kProbeInterval + (kQuietMisses - 1) * kRetryInterval;
constexpr int kMostMisses = 100;  // However busy the cable is: 2 s.

constexpr auto kHoldDown = 1s;  // Doubles with each flap.
constexpr int kMostHoldDoublings = 4;
constexpr auto kFlapWindow = 30s;

}  // namespace

void LivenessMachine::step(const ProbeOutcome& outcome, Deadline now) {
  const auto count = [](int& probes, bool goes_on) {
    probes = goes_on ? std::min(probes + 1, kMostMisses) : 0;
  };
  count(misses_, !outcome.answered);
  count(quiet_misses_, !outcome.answered && !outcome.busy);
  count(unresolved_, !outcome.answered && !outcome.resolved);
  if (outcome.answered) last_answer_ = now;

  const bool is_silent =
      quiet_misses_ >= kQuietMisses && (!last_answer_ || now - *last_answer_ >= kLeastSilence);
  const bool has_failed = state_ > Liveness::Settling;
  if (outcome.answered && has_failed) {
    state_ = Liveness::Settling;
    since_ = now;
  } else if (outcome.answered && state_ == Liveness::Settling) {
    if (now - since_ < kHoldDown * (1 << std::max(flaps_ - 1, 0))) return;
    state_ = Liveness::Up;
    since_ = now;
  } else if (has_failed || is_silent || misses_ == kMostMisses) {
    const bool resolves =
        outcome.resolved || (state_ != Liveness::Down && unresolved_ < kQuietMisses);
    fail(resolves ? Liveness::ArpOnly : Liveness::Down, now);
  }
}

bool LivenessMachine::is_in_doubt() const {
  const bool is_untried = !has_answered() && misses_ < kQuietMisses;
  // Where the answers are only late, more probes would make them later.
  return is_untried || (quiet_misses_ > 0 && state_ <= Liveness::Settling);
}

void LivenessMachine::lose_carrier(Deadline now) { fail(Liveness::Down, now); }

void LivenessMachine::fail(Liveness state, Deadline now) {
  if (state_ == Liveness::Up) {
    const bool is_flapping = flaps_ > 0 && now - since_ < kFlapWindow;
    flaps_ = is_flapping ? std::min(flaps_, kMostHoldDoublings) + 1 : 1;
  }
  state_ = state;
}

}  // namespace mesh
