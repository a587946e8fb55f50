// The subnet manager of one port, with no I/O and no clock: an event and the time go in, and MADs
// and a deadline come out.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "sm/link/link_machine.hpp"
#include "sm/sa/administrator.hpp"

namespace sm {

struct Tick {};
struct Renumber {};    // Impose the settings' LIDs and prefix, even on an Active link.
struct Reregister {};  // Have both hosts join their groups anew.
struct Stop {};        // The last event.
using Event = std::variant<Tick, Packet, Renumber, Reregister, Stop>;

struct Output {
  std::vector<Packet> packets;
  Time deadline;  // When to send a Tick, unless another event comes first.
};

class Manager {
 public:
  // `failovers` carries the count on from before the device was last removed.
  explicit Manager(const Settings& settings, unsigned failovers = 0)
      : machine_(settings, failovers), packet_lifetime_(settings.packet_lifetime) {}

  Output step(const Event& event, Time now);
  const Status& status() const { return machine_.status(); }

 private:
  struct Pending {
    Query query;
    Time deadline;
  };

  void on(Tick /*tick*/, Time /*now*/) {}
  void on(const Packet& packet, Time now);
  void on(Renumber /*renumber*/, Time /*now*/) { machine_.renumber(); }
  void on(Reregister /*reregister*/, Time /*now*/) { machine_.reregister(); }
  void on(Stop /*stop*/, Time now);

  void on(const Response& response, Time now);
  void on(const SmpRequest& request, Time now);
  void on(const Trap& trap, Time now);
  void on(const SaRequest& request, Time now);

  ib_net16_t obey(const ib_smp_t& set, Time now);
  void finish_query(const Reply& reply, Time now);
  void ask(const std::optional<Query>& query, Time now);
  Time deadline() const { return pending_ ? pending_->deadline : machine_.next_round(); }
  Subnet subnet(Time now) const {
    return {machine_.link(), machine_.sm_info(), packet_lifetime_, now};
  }

  LinkMachine machine_;
  Administrator administrator_;
  std::uint8_t packet_lifetime_;
  std::optional<Pending> pending_;
  std::uint32_t transaction_ = 0;
  Time expected_by_;
  std::vector<Packet> outbox_;
};

}  // namespace sm
