// Judges one cable from its probes. It counts probes, not time, so a stalled meshd blames nobody.
#pragma once

#include <chrono>
#include <cstdint>

#include "mesh/model/report.hpp"

namespace mesh {

inline constexpr std::chrono::milliseconds kProbeInterval{100};

// What one probe interval showed.
struct LinkEvidence {
  bool present = true;
  bool carrier = true;
  bool echoed = false;         // The neighbour answered an ICMP echo.
  bool knocked = false;        // It answered a TCP probe.
  bool resolved = false;       // It answered an ARP probe.
  std::uint64_t received = 0;  // Packets of any kind. Matters only if it did not echo.
  bool can_stall = false;      // Its data takes a connection that ARP does not.
};

class LinkWatch {
 public:
  // A cable that is `in_use` stays trusted until it proves silent; any other must earn trust.
  explicit LinkWatch(bool in_use);

  void step(const LinkEvidence& evidence);

  LinkHealth health() const { return health_; }
  bool trusted() const { return trusted_; }
  bool goes_by_arp() const { return by_arp_; }
  // Whether any silence may be a stalled connection: it is short so far, or ARP still passes.
  bool may_echo_again() const;
  int demotions() const { return demotions_; }

  // Whether an ARP probe is due, as echo goes unanswered and a firewall may be the cause.
  bool wants_arp_probe() const;
  // Whether the ARP probe in this evidence, which is yet to be stepped, is a sample of loss.
  bool is_arp_sample(const LinkEvidence& evidence) const;
  // Whether a TCP probe is due, to keep the cable in use until ARP has shown such a firewall.
  bool wants_knock() const;

 private:
  bool hear(const LinkEvidence& evidence);
  bool has_shown_firewall() const;
  void doubt(const LinkEvidence& evidence);
  void settle(bool answered, bool busy);
  void distrust(LinkHealth health);

  LinkHealth health_;
  bool trusted_;
  int demotions_ = 0;

  // Each of these counts probe intervals.
  std::int64_t since_echo_ = 0;
  std::int64_t since_arp_;
  std::int64_t trusted_for_ = 0;
  std::int64_t quiet_ = 0;  // Running, with no packet at all.
  int doubt_ = 0;           // Grows with lost probes while trusted.
  int credit_ = 0;          // Grows with answers while not.

  int flaps_ = 0;        // Failures in quick succession.
  int arp_answers_ = 0;  // Running, since the last echo.
  int arp_answers_since_pause_ = 0;
  bool has_echoed_ = false;
  bool by_arp_ = false;
};

}  // namespace mesh
