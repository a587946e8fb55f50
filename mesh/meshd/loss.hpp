// How many probes a cable loses, and whether that makes it sick.
#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "mesh/model/report.hpp"

namespace mesh {

// The probes that are on their way. A late one is not lost: a saturated cable delays them all.
class PendingProbes {
 public:
  struct Probe {
    std::uint16_t number = 0;
    Deadline sent;
    bool is_large = false;
    bool is_answered = false;
  };

  void add(const Probe& probe) { probes_.push_back(probe); }
  // Returns the probe, unless it was answered before or is unknown.
  const Probe* answer(std::uint16_t number);
  // In the order of sending: the next whose fate is known.
  std::optional<Probe> take_decided(Deadline now);

 private:
  std::deque<Probe> probes_;
};

class LossEstimate {
 public:
  // A small probe must follow each large one, whose loss counts only if that is answered.
  void note(bool is_large, bool is_answered);

  Sickness sickness() const { return sickness_; }
  // There and back. Nothing before the first answer, or during an outage, unless it is lossy: in
  // connected mode each loss is an outage.
  std::optional<double> loss() const;
  // For routing. A sick cable that has been mended is as one that loses 1%, until it is trusted.
  int loss_percent() const { return loss_percent_; }  // Steady while the loss is.
  bool loses_large() const;
  bool doubts_large() const { return (large_lost_ << (kLargeWindow - kDoubt)).any(); }

  // What a cable lost while it was coming up is no measure of it. A sick one keeps its record.
  void start_afresh();

 private:
  static constexpr std::size_t kWindow = 500;
  static constexpr std::size_t kLargeWindow = 200;
  static constexpr std::size_t kDoubt = 50;

  Sickness symptom() const;
  void judge(bool has_lost);

  // The latest is bit 0.
  std::bitset<kWindow> lost_;
  std::bitset<kLargeWindow> large_lost_;
  std::size_t samples_ = 0;
  int run_ = 0;                         // Lost since the last answer, and not yet counted.
  std::optional<bool> large_answered_;  // Until the small probe after it is noted.

  Sickness sickness_ = Sickness::None;
  int loss_percent_ = 0;
  int clean_ = 0;  // Answers since the last sign of sickness, or since the cure.
  int bouts_ = 0;  // In quick succession.
};

}  // namespace mesh
