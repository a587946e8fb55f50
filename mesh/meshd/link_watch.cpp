#include "mesh/meshd/link_watch.hpp"

#include <algorithm>

namespace mesh {
namespace {

// In probe intervals.
constexpr int kQuietLimit = 3;
constexpr int kHold = 10;         // Of answers before a cable is trusted; doubles with each flap.
constexpr int kFlapWindow = 300;  // A cable that fails sooner after being trusted is flapping.
constexpr int kArpEvery = 5;
constexpr int kArpPatience = 30;  // As long as the kernel's own three tries.
constexpr int kEchoPatience = 100;

constexpr int kMostHoldDoublings = 4;

// One lost probe outweighs five answers, so a cable that loses over a sixth of them is given up.
constexpr int kLossWeight = 5;
constexpr int kDoubtLimit = 20 * kLossWeight;

// Packets in an interval that show a cable to be working, whatever became of the probe.
constexpr std::uint64_t kBusy = 10;

// ARP answers without an echo that show a firewall. It takes more where echo used to work, since
// in connected mode ARP also passes while the connection that carries the data is broken.
constexpr int kArpProofAtFirst = 3;
constexpr int kArpProofLater = 20;
// A firewall hides none of the far end's probes from the interface's count, but a stall does. On a
// lossy cable the two directions can stall by turns for most of a minute.
constexpr int kArpProofAmidPauses = 120;
constexpr int kPause = 2;  // Intervals without a packet. ARP alone is too sparse to fill them.
constexpr int kKnockPatience = 2 * kArpProofLater * kArpEvery;

}  // namespace

LinkWatch::LinkWatch(bool in_use)
    : health_(in_use ? LinkHealth::Settling : LinkHealth::Absent),
      trusted_(in_use),
      since_arp_(kArpPatience) {}

bool LinkWatch::may_echo_again() const {
  return health_ > LinkHealth::NoCarrier && has_echoed_ &&
         (since_echo_ < kEchoPatience || since_arp_ < kArpPatience);
}

bool LinkWatch::wants_arp_probe() const { return since_echo_ % kArpEvery == 2; }

// Each probe reports on the one before it, so the first says nothing.
bool LinkWatch::is_arp_sample(const LinkEvidence& evidence) const {
  return since_echo_ > kArpEvery && (evidence.resolved || evidence.received < kBusy);
}

bool LinkWatch::wants_knock() const {
  return !by_arp_ && since_echo_ >= 2 && since_echo_ < kKnockPatience;
}

void LinkWatch::step(const LinkEvidence& evidence) {
  if (!evidence.present || !evidence.carrier) {
    distrust(evidence.present ? LinkHealth::NoCarrier : LinkHealth::Absent);
    since_echo_ = arp_answers_ = arp_answers_since_pause_ = 0;
    since_arp_ = kArpPatience;
    return;
  }
  quiet_ = evidence.echoed || evidence.knocked || evidence.received > 0 ? 0 : quiet_ + 1;
  const bool answered = hear(evidence);
  if (!trusted_) {
    settle(answered, evidence.received >= kBusy);
    return;
  }
  ++trusted_for_;
  if (!answered) {
    doubt(evidence);
    return;
  }
  health_ = LinkHealth::Steady;
  doubt_ = std::max(0, doubt_ - 1);
}

// Whether the neighbour counts as answering: by echo, or by ARP where echo is filtered.
bool LinkWatch::hear(const LinkEvidence& evidence) {
  since_arp_ = evidence.resolved ? 0 : since_arp_ + 1;
  if (evidence.echoed) {
    since_echo_ = arp_answers_ = arp_answers_since_pause_ = 0;
    has_echoed_ = true;
    by_arp_ = false;
    return true;
  }
  ++since_echo_;
  const bool resolves = since_arp_ < kArpPatience;
  if (!resolves) arp_answers_ = 0;
  if (!resolves || (evidence.can_stall && quiet_ >= kPause)) arp_answers_since_pause_ = 0;
  if (evidence.resolved && !by_arp_) {
    ++arp_answers_;
    ++arp_answers_since_pause_;
    by_arp_ = has_shown_firewall();
  }
  return evidence.knocked || (by_arp_ && resolves);
}

bool LinkWatch::has_shown_firewall() const {
  if (!has_echoed_) return arp_answers_ >= kArpProofAtFirst;
  return arp_answers_since_pause_ >= kArpProofLater || arp_answers_ >= kArpProofAmidPauses;
}

void LinkWatch::doubt(const LinkEvidence& evidence) {
  if (evidence.received >= kBusy) return;
  doubt_ += kLossWeight;
  if (by_arp_ || (has_echoed_ && quiet_ >= kQuietLimit) || doubt_ >= kDoubtLimit) {
    distrust(LinkHealth::Silent);
  }
}

void LinkWatch::settle(bool answered, bool busy) {
  if (answered) {
    ++credit_;
  } else if (!busy) {
    credit_ = since_echo_ >= kQuietLimit ? 0 : std::max(0, credit_ - kLossWeight);
  }
  health_ = credit_ > 0 ? LinkHealth::Settling : LinkHealth::Silent;
  if (credit_ < kHold << std::max(0, flaps_ - 1)) return;
  health_ = LinkHealth::Steady;
  trusted_ = true;
}

void LinkWatch::distrust(LinkHealth health) {
  if (trusted_) {
    ++demotions_;
    flaps_ = trusted_for_ < kFlapWindow ? std::min(flaps_, kMostHoldDoublings) + 1 : 1;
  }
  health_ = health;
  trusted_ = false;
  trusted_for_ = doubt_ = credit_ = 0;
}

}  // namespace mesh
