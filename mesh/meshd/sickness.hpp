// Judges whether a cable that answers is fit to use, and whether its detour is fitter.
#pragma once

#include <bitset>
#include <optional>

#include "mesh/meshd/loss.hpp"
#include "mesh/model/report.hpp"

namespace mesh {

class SicknessWatch {
 public:
  // A small probe must follow each full-size one, whose loss counts only if that is answered.
  void note(const Flight::Fate& fate);
  // ARP needs no connection, so it tells a lossy cable from a firewall when nothing else passes.
  void note_arp(bool resolved);
  void forget_latest_gap() { small_.forget_latest_gap(); }
  // Probes that a firewall drops, or that a dead cable does, are no measure of loss.
  void forget_long_stall();

  Sickness sickness() const { return sickness_; }
  std::optional<double> loss() const;

  // Whether more probes than usual are called for, to come to a verdict soon.
  bool doubts_small() const { return sickness_ != Sickness::None || small_.gaps() > 0; }
  bool doubts_large() const {
    return sickness_ == Sickness::LosesLargePackets || large_lost_.any();
  }
  bool bears_bursts() const { return rest_ == 0 && !small_.is_stalled(); }

  // The loss to set beside another path's. A cable that loses large packets stops a transfer.
  double harm() const { return sickness_ == Sickness::LosesLargePackets ? 1 : loss().value_or(1); }

 private:
  static constexpr std::size_t kLargeWindow = 200;

  void count_small(bool answered);
  bool loses_small() const;
  Sickness symptom() const;
  void judge();

  LossMeter small_;
  LossMeter arp_;                         // Any other answer counts as one to ARP.
  std::bitset<kLargeWindow> large_lost_;  // The latest is bit 0.
  std::optional<bool> large_answered_;    // Until the small probe after it is noted.
  bool burst_began_ = false;              // Its first probe was answered.
  int lost_from_burst_ = 0;               // Since the last answer in it, and not yet counted.
  int rest_ = 0;                          // Bursts that are to be single probes.
  int arps_in_stall_ = 0;
  Sickness sickness_ = Sickness::None;
  int clean_ = 0;  // Small probes that were answered since the last sign of sickness, or the cure.
  int bouts_ = 0;  // In quick succession.
};

// Both losses are there and back. While traffic is still on the cable, the detour's answers cross
// it too, so a sound detour shows half of the cable's loss. `taken` makes the verdict a steady one.
bool is_better(double loss, const SicknessWatch& cable, bool taken);
bool is_better(const LossMeter& detour, const SicknessWatch& cable, bool taken);

}  // namespace mesh
