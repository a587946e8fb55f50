#include "mesh/meshd/cable.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "mesh/base/log.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kLargeInterval = 1s;
constexpr auto kLargeIntervalInDoubt = 100ms;
constexpr auto kFirewallMemory = 10s;
constexpr auto kPatienceWithMeshd = 200ms;  // Well short of a stall of connected mode.
constexpr int kMostPacketsAtOnce = 1000;    // A flood must not hold up the other cables.

}  // namespace

Cable::Cable(const System& system, const Attachment& planned, bool is_managed, bool is_in_use)
    : system_(system),
      port_(planned.port),
      near_(planned.near.address.address),
      far_(planned.far.address.address),
      wiring_(planned.wiring),
      is_managed_(is_managed),
      liveness_(is_in_use),
      has_been_up_(is_in_use),
      report_{.id = planned.link.id} {}

bool Cable::adopts(const Attachment& planned, bool is_managed) {
  if (planned.port != port_ || planned.near.address.address != near_ ||
      planned.far.address.address != far_ || is_managed != is_managed_) {
    return false;
  }
  wiring_ = planned.wiring;
  report_.id = planned.link.id;
  return true;
}

void Cable::see(const Network& network) {
  const Interface* const now = network.interface(port_);
  if (now == nullptr || !interface_ || now->index != interface_->index) socket_.reset();
  interface_ = now != nullptr ? std::optional{*now} : std::nullopt;
  reread_interface();
  if (interface_ && !socket_) socket_ = system_.kernel.open_cable_socket(interface_->index);
}

void Cable::reread_interface() {
  if (interface_) interface_ = system_.kernel.observe_interface(interface_->index);
  if (interface_ && interface_->carrier) return;
  const Liveness before = liveness();
  const bool was_sound = is_sound();
  liveness_.lose_carrier(system_.clock.now());
  pending_ = {};
  outcome_ = {};
  has_been_up_ = is_probed_ = false;
  note_change(before, was_sound);
}

void Cable::receive(bool urgent, Arrivals& arrivals) {
  for (int count = 0; socket_ && count < kMostPacketsAtOnce; ++count) {
    const auto packet = socket_->receive(urgent);
    if (!packet) return;
    take(*packet, arrivals);
  }
}

void Cable::take(const CablePacket& packet, Arrivals& arrivals) {
  using enum CablePacket::Kind;
  if (packet.kind == TransitTest && packet.to == near_) arrivals.tests_from.push_back(packet.from);
  // ARP shows nothing of a connection that carries IP.
  if ((packet.kind == ArpRequest || packet.kind == ArpReply) && received_) ++*received_;
  if (packet.from != far_ || packet.to != near_) return;
  if (packet.kind == ArpReply) outcome_.resolved = true;
  if (packet.kind == EchoReply) {
    outcome_.answered = true;
    pending_.answer(packet.number);
  }
  auto hello = packet.kind == Echo && is_managed_ ? decode_hello(packet.message) : std::nullopt;
  if (!hello) return;
  far_mtu_ = hello->mtu;
  far_has_given_up_ = hello->has_given_up;
  if (hello->wants_answer) owed_.push_back(packet.number);
  if (hello->answers) {
    outcome_.answered = true;
    // The kernel's answer would have come first.
    const PendingProbes::Probe* const probe = pending_.answer(*hello->answers);
    if (probe != nullptr && !probe->is_large) {
      asks_meshd_until_ = system_.clock.now() + kFirewallMemory;
      awaits_meshd_until_ = system_.clock.now() + kPatienceWithMeshd;
    }
  }
  arrivals.hellos.push_back(std::move(*hello));
}

void Cable::judge(Circumstances circumstances) {
  ProbeOutcome outcome = std::exchange(outcome_, {});
  if (!has_carrier()) reread_interface();  // Linux may put off the news for a second.
  if (!std::exchange(is_probed_, false)) return;
  const Deadline now = system_.clock.now();
  if (outcome.resolved && !outcome.answered) asks_meshd_until_ = now + kFirewallMemory;
  // A host with no meshd that drops ping has nothing but ARP to answer with.
  outcome.answered |=
      outcome.resolved && (wiring_.mode != Mode::Connected || !circumstances.has_meshd);
  if (outcome.answered) {
    received_.reset();
    far_has_given_up_ = false;
  } else if (liveness() <= Liveness::Settling) {
    // The answer may be waiting in a queue, for this host's CPU, or for the far meshd.
    const bool awaits_meshd = outcome.resolved && now < awaits_meshd_until_;
    outcome.busy = (is_busy() || circumstances.is_overloaded || awaits_meshd) && !far_has_given_up_;
  }
  if (!has_carrier()) return;

  const Liveness before = liveness();
  const bool was_sound = is_sound();
  liveness_.step(outcome, now);
  while (const auto probe = pending_.take_decided(now)) {
    loss_.note(probe->is_large, probe->is_answered);
  }
  // Connected mode stalls when it has lost a packet, though the probes may all arrive in the end.
  if (liveness() == Liveness::ArpOnly && before < Liveness::ArpOnly) loss_.note(false, false);
  if (liveness() == Liveness::Up && !std::exchange(has_been_up_, true)) loss_.start_afresh();
  if (liveness() < before) system_.kernel.forget_stale_arp(interface_->index, far_);
  note_change(before, was_sound);
}

// Whether any other packet has come since the last miss.
bool Cable::is_busy() {
  reread_interface();
  if (!interface_) return false;
  const auto before = std::exchange(received_, interface_->received_packets);
  return before && *received_ > *before;
}

void Cable::note_change(Liveness before, bool was_sound) {
  constexpr std::array kWords{"answers steadily", "answers", "answers only ARP", "does not answer"};
  if (before != liveness()) {
    log_debug("link {}: {} {}", report_.id, to_string(far_),
              kWords.at(static_cast<std::size_t>(liveness())));
  }
  if (was_sound == is_sound()) return;
  report_.since = system_.clock.date().time_since_epoch().count();
  report_.loss = loss_.loss();
  if (!was_sound || !liveness_.has_answered()) return;
  ++report_.demotions;
  flaps_.push_back(system_.clock.now());
}

void Cable::probe(Hello hello, bool is_urgent) {
  if (!has_carrier()) return;
  const Deadline now = system_.clock.now();
  hello.wants_answer = is_urgent || liveness_.has_missed() || now < asks_meshd_until_;
  const bool tests_large = now >= next_large_ && can_test_large(is_urgent);
  if (tests_large) {
    next_large_ = now + (loss_.doubts_large() ? kLargeIntervalInDoubt : kLargeInterval);
    send_echo(hello, hello.wants_answer, far_mtu_ > 0 ? std::min(mtu(), far_mtu_) : mtu());
    pending_.add({number_, now, true});
  }
  send_echo(hello, hello.wants_answer);
  pending_.add({number_, now});
  // After a change of SM, IPoIB asks for its path again only when it next answers ARP. If no SA ran
  // just then, it would drop its connection. So it is given the occasion at once.
  if (liveness_.has_missed() || tests_large) {
    socket_->send({CablePacket::Kind::ArpRequest, near_, far_}, far_);
  }
  is_probed_ = true;
}

// A lossy cable in connected mode is stalled most of the time, and delivers its probes afterwards.
bool Cable::can_test_large(bool is_urgent) const {
  if (liveness() <= Liveness::Settling) return !is_urgent && !liveness_.has_missed();
  return is_alive() && loss_.sickness() == Sickness::Lossy;
}

void Cable::tell(Hello hello) {
  if (has_carrier()) send_echo(hello, true);
}

void Cable::answer(const Hello& hello) {
  for (const std::uint16_t number : std::exchange(owed_, {})) {
    Hello reply = hello;
    reply.answers = number;
    if (has_carrier()) send_echo(reply, false);
  }
}

void Cable::send_echo(Hello& hello, bool is_urgent, int size) {
  hello.mtu = static_cast<std::uint16_t>(mtu());
  hello.has_given_up = liveness() > Liveness::Settling;
  CablePacket echo{CablePacket::Kind::Echo, near_, far_, ++number_, size, is_urgent};
  if (is_managed_) echo.message = encode_hello(hello);
  socket_->send(echo, far_);
}

bool Cable::send_test(Ipv4 from, Ipv4 to) {
  return !has_carrier() || socket_->send({CablePacket::Kind::TransitTest, from, to}, far_);
}

int Cable::mtu() const {
  return has_carrier() ? std::min(wiring_.mtu, interface_->mtu) : wiring_.mtu;
}

EndState Cable::state() const {
  return {.near = near_,
          .far = far_,
          .link_id = static_cast<std::uint16_t>(report_.id),
          .mtu = static_cast<std::uint16_t>(mtu()),
          .liveness = liveness(),
          .loss_percent = static_cast<std::uint8_t>(loss_.loss_percent()),
          .loses_large = loss_.loses_large()};
}

const LinkReport& Cable::report(bool renews_loss) {
  while (!flaps_.empty() && system_.clock.now() - flaps_.front() > 1h) flaps_.pop_front();
  report_.flaps = static_cast<int>(flaps_.size());
  report_.sickness = loss_.sickness();
  if (renews_loss) report_.loss = loss_.loss();
  if (!is_alive() || (!has_been_up_ && report_.sickness == Sickness::None)) report_.loss.reset();
  if (!has_carrier()) {
    report_.health = interface_ ? LinkHealth::NoCarrier : LinkHealth::Absent;
  } else if (liveness() > Liveness::Settling) {
    report_.health = LinkHealth::Silent;
  } else {
    const bool is_steady = is_sound() && liveness_.has_answered();
    report_.health = is_steady ? LinkHealth::Steady : LinkHealth::Settling;
  }
  return report_;
}

}  // namespace mesh
