// One of the host's cables: its probes, and the one judge of what they show.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "mesh/meshd/liveness.hpp"
#include "mesh/meshd/loss.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/os/system.hpp"
#include "mesh/protocol/hello.hpp"

namespace mesh {

// What came in for the router.
struct Arrivals {
  std::vector<Hello> hellos;
  std::vector<Ipv4> tests_from;
};

// What the router knows, and bears on what a missing answer means.
struct Circumstances {
  bool has_meshd = true;       // The far host.
  bool is_overloaded = false;  // This host, which has kept meshd waiting.
};

class Cable {
 public:
  Cable(const System& system, const Attachment& planned, bool is_managed, bool is_in_use);

  // Whether what is known of it would still hold for that one. If so, it takes over the rest.
  bool adopts(const Attachment& planned, bool is_managed);

  // Throws if it cannot listen on the interface.
  void see(const Network& network);
  void reread_interface();

  void receive(bool urgent, Arrivals& arrivals);
  // Judges what has been received since the last probe. Call it before the next.
  void judge(Circumstances circumstances);

  // Each carries the hello if the far host is managed.
  void probe(Hello hello, bool is_urgent);
  void tell(Hello hello);
  void answer(const Hello& hello);
  bool send_test(Ipv4 from, Ipv4 to);

  int link_id() const { return report_.id; }
  Ipv4 near() const { return near_; }
  bool has_carrier() const { return interface_ && interface_->carrier && socket_; }
  bool is_alive() const { return liveness() != Liveness::Down; }
  bool is_in_doubt() const { return has_carrier() && liveness_.is_in_doubt(); }
  bool owes_answer() const { return !owed_.empty(); }
  Liveness liveness() const { return liveness_.state(); }
  bool is_sound() const { return liveness() == Liveness::Up && loss_.sickness() == Sickness::None; }
  int mtu() const;

  // As far as the cable alone shows it.
  EndState state() const;
  // Its loss is that of when it was last asked with `renews_loss`, or when its health changed.
  const LinkReport& report(bool renews_loss);

 private:
  void take(const CablePacket& packet, Arrivals& arrivals);
  void send_echo(Hello& hello, bool is_urgent, int size = 0);
  bool can_test_large(bool is_urgent) const;
  bool is_busy();
  void note_change(Liveness before, bool was_sound);

  const System& system_;
  PortId port_;
  Ipv4 near_;
  Ipv4 far_;
  Wiring wiring_;
  bool is_managed_;

  std::optional<Interface> interface_;
  std::unique_ptr<CableSocket> socket_;
  int far_mtu_ = 0;                // As its meshd says; 0 if unknown.
  bool far_has_given_up_ = false;  // What still arrives then shows only that one direction works.

  LivenessMachine liveness_;
  PendingProbes pending_;
  LossEstimate loss_;
  bool has_been_up_;  // Since its carrier came.

  std::uint16_t number_ = 0;  // Of the last echo.
  bool is_probed_ = false;
  ProbeOutcome outcome_;
  std::optional<std::uint64_t> received_;  // The interface's count at the last miss, and ARP since.
  Deadline next_large_;
  Deadline asks_meshd_until_;        // To answer, as its kernel does not always.
  Deadline awaits_meshd_until_;      // Which alone gave the last answer, and may be slow.
  std::vector<std::uint16_t> owed_;  // The far meshd's echoes that want an answer.

  std::deque<Deadline> flaps_;
  LinkReport report_;
};

}  // namespace mesh
