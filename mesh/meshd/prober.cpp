#include "mesh/meshd/prober.hpp"

#include <utility>

#include "mesh/routing/desired.hpp"

namespace mesh {

namespace {

constexpr std::uint64_t kTicksPerSecond = std::chrono::seconds(1) / kProbeInterval;
constexpr int kProbesInDoubt = 10;  // In each interval.

// Where a firewall drops echoes, loss is sampled by a spell of knocks now and then.
constexpr std::uint64_t kTicksPerSpell = 10 * kTicksPerSecond;
constexpr std::uint64_t kTicksOfSpell = kTicksPerSecond + 2;

}  // namespace

Prober::Prober(const System& system, const Attachment& cable, const Network& network)
    : system_(system),
      port_(cable.port),
      near_(cable.near.address.address),
      far_(cable.far.address.address),
      socket_(system.kernel.open_probe_socket()),
      watch_(is_in_use(cable, network)),
      report_{.id = cable.link.id} {
  see(network);
}

bool Prober::probes(const Attachment& cable) const {
  return cable.port == port_ && cable.near.address.address == near_ &&
         cable.far.address.address == far_;
}

void Prober::see(const Network& network) {
  const Interface* const interface = network.interface(port_);
  interface_ = interface != nullptr ? std::optional{*interface} : std::nullopt;
  can_stall_ = interface != nullptr && interface->mode == Mode::Connected;
  if (interface == nullptr || !heard_last_) return;
  sampled_packets_ = interface->received_packets;
  ticks_since_sample_ = 0;
}

ProbePath Prober::path() const {
  return {.address = far_,
          .source = near_,
          .interface_index = interface_ ? interface_->index : 0,
          .mtu = interface_ ? interface_->mtu : 0};
}

void Prober::tick(bool has_another_way) {
  const bool was_sound = is_sound();
  hear_echoes();
  const bool echoed = std::exchange(echoed_, false);
  const bool knocks_counted = knocker_ && knocker_->is_answered();
  const bool knock_answered = knocker_ && knocker_->hear(flight_);
  // A firewall has begun to drop knocks alone, which says nothing of the cable.
  if (knocks_counted && !knocker_->is_answered() && echoed && heard_last_) {
    flight_.abandon();
    sickness_.forget_latest_gap();
  }
  for (const Flight::Fate& fate : flight_.land()) sickness_.note(fate);
  judge_silence(echoed, knock_answered);
  if (knock_answered) reflex_.hear_answer();
  reflex_.tick(answers(), answers() && has_another_way && !sickness_.doubts_small(), echoed);
  if (has_carrier()) {
    send_probes();
    reflex_.await_answer();
  }
  update_report(was_sound);
  ++ticks_;
}

void Prober::beat() {
  if (!reflex_.is_armed() || !has_carrier()) return;
  socket_->send(path(), {}, flight_.spare_tag());
  reflex_.await_answer();
}

void Prober::look() {
  if (reflex_.is_waiting()) hear_echoes();
  if (!reflex_.is_waiting()) return;
  reread_interface();
  reflex_.miss_answer(interface_ ? interface_->received_packets : 0);
  if (reflex_.is_waiting()) beat();
}

void Prober::take_warning() {
  reread_interface();
  hear_echoes();
  if (is_suspect()) return;
  reflex_.take_warning();
  beat();
}

void Prober::reread_interface() {
  if (interface_) interface_ = system_.kernel.observe_interface(interface_->index);
}

void Prober::hear_echoes() {
  while (const auto tag = socket_->receive()) {
    flight_.answer(*tag);
    reflex_.hear_answer();
    echoed_ = true;
  }
}

void Prober::shun(bool shunned) {
  if (shunned && !shunned_ && answers()) ++times_shunned_;
  shunned_ = shunned;
}

void Prober::judge_silence(bool echoed, bool knocked) {
  ++ticks_since_sample_;
  heard_last_ = echoed;
  LinkEvidence evidence{.echoed = echoed, .knocked = knocked, .can_stall = can_stall_};
  if (has_carrier() && !echoed) evidence.received = resample();
  evidence.present = interface_.has_value();
  evidence.carrier = has_carrier();
  if (has_carrier() && !echoed && watch_.wants_arp_probe()) {
    evidence.resolved = system_.kernel.probe_by_arp(interface_->index, far_);
    if (watch_.is_arp_sample(evidence)) sickness_.note_arp(evidence.resolved);
  }
  const LinkHealth before = watch_.health();
  watch_.step(evidence);
  if (watch_.goes_by_arp()) sickness_.forget_long_stall();
  if ((echoed || evidence.resolved) && has_carrier() && watch_.health() != before) {
    system_.kernel.forget_stale_arp(interface_->index, far_);
  }
}

// A firewall may limit the rate of echoes, which is no loss. So knocks settle any doubt.
bool Prober::wants_knocks() const {
  if (sickness_.doubts_small() || watch_.wants_knock()) return true;
  return watch_.goes_by_arp() &&
         (sickness_.doubts_large() || ticks_ % kTicksPerSpell < kTicksOfSpell);
}

void Prober::send_probes() {
  if (!wants_knocks()) {
    knocker_.reset();
  } else if (!knocker_) {
    knocker_ = std::make_unique<Knocker>(system_.kernel.open_probe_socket());
  }
  const bool knocks_count = knocker_ && knocker_->is_answered();
  const bool echoes_count = !knocks_count && !watch_.goes_by_arp();

  // An echo comes back at full size too, so it is the better test.
  if (sickness_.doubts_large() || ticks_ % kTicksPerSecond == 0) {
    if (heard_last_) {
      socket_->send(path(), {.full_size = true}, flight_.launch({.full_size = true}));
    } else if (knocks_count && watch_.goes_by_arp()) {
      knocker_->socket().send(path(), {.knock = true, .full_size = true},
                              flight_.launch({.full_size = true}));
    }
  }

  if (knocks_count) {
    send_small(knocker_->socket(), {.knock = true}, true);
  } else if (knocker_) {
    knocker_->socket().send(path(), {.knock = true}, flight_.spare_tag());
  }
  if (echoes_count) {
    send_small(*socket_, {}, sickness_.doubts_small() && knocker_ && knocker_->goes_unanswered());
  } else {
    socket_->send(path(), {}, flight_.spare_tag());
  }
}

void Prober::send_small(ProbeSocket& socket, Probe probe, bool hurries) {
  const int count = hurries && sickness_.bears_bursts() ? kProbesInDoubt : 1;
  for (int sent = 0; sent < count; ++sent) {
    socket.send(path(), probe, flight_.launch({.follows = sent > 0}));
  }
}

void Prober::update_report(bool was_sound) {
  const Deadline now = system_.clock.now();
  if (was_sound && !is_sound()) flaps_.push_back(now);
  while (!flaps_.empty() && now - flaps_.front() > std::chrono::hours(1)) flaps_.pop_front();
  const bool turned = was_sound != is_sound();
  if (turned) report_.since = system_.clock.date().time_since_epoch().count();
  // Each change costs a write of the report.
  if (turned || ticks_ % kTicksPerSecond == 0) {
    report_.loss = has_carrier() ? sickness_.loss() : std::nullopt;
  }
  const bool is_held_back = is_sick() && watch_.health() == LinkHealth::Steady;
  report_.health = is_held_back ? LinkHealth::Settling : watch_.health();
  report_.sickness = sickness_.sickness();
  report_.demotions = watch_.demotions() + times_shunned_;
  report_.flaps = static_cast<int>(flaps_.size());
}

// Rereads the interface. Returns the packets received in each interval since the last sample,
// rounded up.
std::uint64_t Prober::resample() {
  reread_interface();
  if (!interface_) return 0;
  const std::uint64_t now = interface_->received_packets;
  const std::uint64_t before = std::exchange(sampled_packets_, now);
  const std::uint64_t ticks = std::exchange(ticks_since_sample_, 0);
  return now < before ? 0 : (now - before + ticks - 1) / ticks;
}

}  // namespace mesh
