// Gathers the evidence on one cable, for its two watches and its reflex.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "mesh/meshd/knocker.hpp"
#include "mesh/meshd/link_watch.hpp"
#include "mesh/meshd/reflex.hpp"
#include "mesh/meshd/sickness.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

class Prober {
 public:
  Prober(const System& system, const Attachment& cable, const Network& network);

  bool probes(const Attachment& cable) const;
  void see(const Network& network);

  // Once every kProbeInterval: judges the last probes and sends the next.
  void tick(bool has_another_way);

  // For the reflex: an echo between two ticks, and the look for an answer.
  void beat();
  void look();
  void take_warning();
  void reread_interface();
  void give_notice(const ProbePath& route) { socket_->send_notice(route, report_.id); }
  bool is_waiting() const { return reflex_.is_waiting(); }
  bool is_suspect() const { return reflex_.suspects() || !has_carrier(); }

  // Whether traffic keeps off it for as long as it is sick.
  void shun(bool shunned);

  bool answers() const { return watch_.trusted(); }
  bool is_sick() const { return sickness_.sickness() != Sickness::None; }
  bool limps() const { return is_sick() && watch_.may_echo_again(); }
  bool is_shunned() const { return shunned_; }
  const SicknessWatch& sickness() const { return sickness_; }
  ProbePath path() const;
  const LinkReport& report() const { return report_; }

 private:
  void hear_echoes();
  void judge_silence(bool echoed, bool knocked);
  std::uint64_t resample();
  bool wants_knocks() const;
  void send_probes();
  void send_small(ProbeSocket& socket, Probe probe, bool hurries);
  void update_report(bool was_sound);

  bool has_carrier() const { return interface_ && interface_->carrier; }
  bool is_sound() const { return answers() && !is_sick(); }

  const System& system_;
  PortId port_;
  Ipv4 near_;
  Ipv4 far_;
  // Its own, so that probes stuck in a dead cable's queue cannot use up another cable's buffer.
  std::unique_ptr<ProbeSocket> socket_;
  std::unique_ptr<Knocker> knocker_;
  LinkWatch watch_;
  Reflex reflex_;
  Flight flight_;
  bool echoed_ = false;  // Since the last tick.
  SicknessWatch sickness_;
  bool shunned_ = false;
  int times_shunned_ = 0;
  std::optional<Interface> interface_;
  bool can_stall_ = false;  // Kept apart, since an interface is reread without its mode.
  bool heard_last_ = true;  // While it is not, each tick takes a sample, and no other is needed.
  std::uint64_t sampled_packets_ = 0;
  std::uint64_t ticks_since_sample_ = 0;
  std::uint64_t ticks_ = 0;
  std::deque<Deadline> flaps_;
  LinkReport report_;
};

}  // namespace mesh
