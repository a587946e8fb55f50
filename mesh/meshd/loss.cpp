#include "mesh/meshd/loss.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mesh {
namespace {

using namespace std::chrono_literals;

// Queues keep their order, so a probe is lost soon after a later one has come back.
constexpr auto kOvertakenAge = 300ms;
constexpr auto kMostAge = 2s;

// Losses in a row make one gap, so that a hiccup is not taken for a bad cable.
constexpr std::size_t kLossyGaps = 5;  // 1% of the window, so that 2% is caught for sure.
constexpr int kLongestGap = 30;        // A longer one is an outage, and counts as a single loss.
constexpr std::size_t kLargeRun = 5;
constexpr std::size_t kLargeRunAmidLoss = 20;

// In answers, of which there are 50 a second.
constexpr int kProof = 500;  // Doubles with each relapse.
constexpr int kMostProofDoublings = 6;
constexpr int kForgiveness = 180'000;

std::size_t gaps_in(const auto& lost) { return (lost & ~(lost << 1)).count(); }

}  // namespace

const PendingProbes::Probe* PendingProbes::answer(std::uint16_t number) {
  const auto probe = std::ranges::find(probes_, number, &Probe::number);
  return probe == probes_.end() || std::exchange(probe->is_answered, true) ? nullptr : &*probe;
}

std::optional<PendingProbes::Probe> PendingProbes::take_decided(Deadline now) {
  if (probes_.empty()) return std::nullopt;
  const Probe first = probes_.front();
  const auto age = now - first.sent;
  if (age < kMostAge && !first.is_answered &&
      (age < kOvertakenAge || std::ranges::none_of(probes_, &Probe::is_answered))) {
    return std::nullopt;
  }
  probes_.pop_front();
  return first;
}

void LossEstimate::note(bool is_large, bool is_answered) {
  const auto large_answered =
      std::exchange(large_answered_, is_large ? std::optional{is_answered} : std::nullopt);
  if (is_large) return;
  if (!is_answered) {
    if (samples_ > 0) run_ = std::min(run_ + 1, kLongestGap + 1);
    return;
  }
  const int run = std::exchange(run_, 0);
  for (int left = run > kLongestGap ? 1 : run; left >= 0; --left) {
    lost_ <<= 1;
    lost_[0] = left > 0;
    samples_ = std::min(samples_ + 1, kWindow);
  }
  if (large_answered) {
    large_lost_ <<= 1;
    large_lost_[0] = !*large_answered;
  }
  judge(run > 0 || large_answered == false);
}

std::optional<double> LossEstimate::loss() const {
  if (samples_ == 0 || (run_ > kLongestGap && sickness_ != Sickness::Lossy)) return std::nullopt;
  const double small = static_cast<double>(lost_.count()) / static_cast<double>(samples_);
  if (sickness_ != Sickness::Lossy || gaps_in(lost_) >= kLossyGaps || !doubts_large()) return small;
  return std::max(small, static_cast<double>(large_lost_.count()) / kLargeWindow);
}

bool LossEstimate::loses_large() const {
  return sickness_ == Sickness::LosesLargePackets &&
         (large_lost_ << (kLargeWindow - kLargeRun)).any();
}

void LossEstimate::start_afresh() {
  if (sickness_ != Sickness::None) return;
  lost_.reset();
  large_lost_.reset();
}

Sickness LossEstimate::symptom() const {
  const std::size_t run = gaps_in(lost_) > 1 ? kLargeRunAmidLoss : kLargeRun;
  if ((large_lost_ << (kLargeWindow - run)).count() == run) return Sickness::LosesLargePackets;
  const bool is_lossy = std::max(gaps_in(lost_), gaps_in(large_lost_)) >= kLossyGaps;
  return is_lossy ? Sickness::Lossy : Sickness::None;
}

void LossEstimate::judge(bool has_lost) {
  if (const Sickness shown = has_lost ? symptom() : Sickness::None; shown != Sickness::None) {
    if (sickness_ == Sickness::None) bouts_ = clean_ < kForgiveness ? bouts_ + 1 : 1;
    sickness_ = shown;
    clean_ = 0;
  } else if (sickness_ == Sickness::None) {
    clean_ = std::min(clean_ + 1, kForgiveness);
  } else if (has_lost && gaps_in(lost_) > 1) {
    clean_ = 0;
  } else if (++clean_ >= kProof << std::min(bouts_ - 1, kMostProofDoublings)) {
    sickness_ = Sickness::None;
    clean_ = 0;
    start_afresh();
  }

  if (sickness_ == Sickness::None) {
    loss_percent_ = 0;
    return;
  }
  // Each change is news to the whole mesh.
  const int percent = std::max(1, static_cast<int>(std::lround(100 * loss().value_or(1))));
  const auto [less, more] = std::minmax(percent, loss_percent_);
  if (less == 0 || 2 * more > 3 * less + 2) loss_percent_ = percent;
}

}  // namespace mesh
