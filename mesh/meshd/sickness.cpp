#include "mesh/meshd/sickness.hpp"

#include <algorithm>
#include <utility>

namespace mesh {
namespace {

constexpr std::size_t kLossyGaps = 5;  // 1% of the window, so that 2% is caught for sure.
constexpr std::size_t kBursts = 3;     // Fewer gaps will do, if together they are that long.
constexpr std::size_t kLostInBursts = 10;
constexpr std::size_t kLargeLosses = 5;
constexpr std::size_t kCleanGaps = 1;

// In answered probes, of which a sick cable gets 100 a second, and a sound one 10.
constexpr int kProof = 500;  // Doubles with each relapse.
constexpr int kMostProofDoublings = 7;
constexpr int kForgiveness = 36000;

constexpr int kProbesOfRest = 10;
constexpr int kArpsToForget = 30;  // More than are sent between two spells of knocks.

constexpr std::size_t kFewestDetourSamples = 60;

}  // namespace

void SicknessWatch::note(const Flight::Fate& fate) {
  if (fate.full_size) {
    large_answered_ = fate.answered;
    return;
  }
  // A firewall's limit on the rate cuts the tail off a burst. That is no loss, and calls for a
  // rest.
  if (!fate.follows) {
    rest_ = std::exchange(lost_from_burst_, 0) > 0 ? kProbesOfRest : std::max(rest_ - 1, 0);
    burst_began_ = fate.answered;
  } else if (burst_began_ && !fate.answered) {
    ++lost_from_burst_;
    return;
  }
  for (; lost_from_burst_ > 0; --lost_from_burst_) small_.note(false);
  count_small(fate.answered);
}

void SicknessWatch::count_small(bool answered) {
  small_.note(answered);
  const auto large_answered = std::exchange(large_answered_, std::nullopt);
  if (!answered) return;
  arp_.note(true);
  arps_in_stall_ = 0;
  if (large_answered) {
    large_lost_ <<= 1;
    large_lost_[0] = !*large_answered;
  }
  judge();
}

void SicknessWatch::note_arp(bool resolved) {
  arp_.note(resolved);
  arps_in_stall_ = std::min(arps_in_stall_ + 1, kArpsToForget);
  if (arp_.is_stalled()) forget_long_stall();
  if (resolved) judge();
}

void SicknessWatch::forget_long_stall() {
  if (arps_in_stall_ < kArpsToForget) return;
  small_ = {};
  large_lost_.reset();
}

std::optional<double> SicknessWatch::loss() const {
  const bool is_lossy = sickness_ == Sickness::Lossy;
  if (small_.samples() == 0 || small_.is_stalled()) {
    // Otherwise the cable is dead, or a firewall drops the probes.
    return is_lossy && !arp_.is_stalled() ? std::optional{1.0} : std::nullopt;
  }
  if (!is_lossy || large_lost_.count() <= kCleanGaps) return small_.loss();
  return std::max(small_.loss().value_or(0),
                  static_cast<double>(large_lost_.count()) / kLargeWindow);
}

bool SicknessWatch::loses_small() const {
  return small_.gaps() >= kLossyGaps || arp_.gaps() >= kBursts ||
         (small_.gaps() >= kBursts && small_.lost() >= kLostInBursts);
}

Sickness SicknessWatch::symptom() const {
  if (loses_small()) return Sickness::Lossy;
  if ((large_lost_ & ~(large_lost_ << 1)).count() >= kLargeLosses) return Sickness::Lossy;
  const auto latest = large_lost_ << (kLargeWindow - kLargeLosses);
  if (latest.count() == kLargeLosses) return Sickness::LosesLargePackets;
  if (large_lost_.count() < kLargeLosses) return Sickness::None;
  return sickness_ == Sickness::None ? Sickness::Lossy : sickness_;
}

void SicknessWatch::judge() {
  // The small probes say as much, and say sooner when it is over.
  if (loses_small()) large_lost_.reset();
  if (const Sickness shown = symptom(); shown != Sickness::None) {
    if (sickness_ == Sickness::None) bouts_ = clean_ < kForgiveness ? bouts_ + 1 : 1;
    sickness_ = shown;
  }
  if (sickness_ == Sickness::None) {
    clean_ = std::min(clean_ + 1, kForgiveness);
  } else if (std::max(small_.gaps(), arp_.gaps()) > kCleanGaps ||
             large_lost_.count() > kCleanGaps) {
    clean_ = 0;
  } else if (++clean_ >= kProof << std::min(bouts_ - 1, kMostProofDoublings)) {
    sickness_ = Sickness::None;
    clean_ = 0;
  }
}

bool is_better(double loss, const SicknessWatch& cable, bool taken) {
  return loss <= (taken ? 1.5 * cable.harm() + 0.01 : 0.75 * cable.harm());
}

bool is_better(const LossMeter& detour, const SicknessWatch& cable, bool taken) {
  return detour.samples() >= kFewestDetourSamples && !detour.is_stalled() &&
         is_better(detour.loss().value_or(1), cable, taken);
}

}  // namespace mesh
