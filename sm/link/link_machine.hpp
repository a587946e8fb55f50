// Keeps one link up, in rounds: survey it, hold the election and, as master, configure it.
// It has one query outstanding at most.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sm/link/configure.hpp"
#include "sm/link/election.hpp"
#include "sm/link/reregistration.hpp"
#include "sm/link/survey.hpp"

namespace sm {

struct Status {
  Role role = Role::Discovering;
  std::string reason;
  unsigned failovers = 0;  // Times that it took over from another master.
  bool is_fault = false;   // The reason is one that a person may have to mend.
  bool operator==(const Status&) const = default;
};

// What the SA must hear of.
enum class Change { LinkLost, LinkUp, Reregistering, Yielded };

class LinkMachine {
 public:
  LinkMachine(const Settings& settings, unsigned failovers);

  // Each gives the next query, or nothing when the round is over until next_round().
  std::optional<Query> begin_round(Time now);
  std::optional<Query> on_reply(const Query& query, const Reply& reply, Time now);
  Time next_round() const { return next_round_; }

  // Brings the next round forward, though never beyond the quickest pace.
  void hurry();
  void reread_descriptions() { descriptions_due_ = {}; }
  void renumber();
  void reregister();
  void reregister_for_client();
  bool accept_handover(Time now);
  // Drops the round: the process stood still for so long that the peer may have taken over.
  void distrust(Time now);
  // The HANDOVER to send before stopping for good, if one is called for.
  std::optional<Query> farewell() const;

  SmInfo sm_info() const;
  const Status& status() const { return status_; }
  const Link& link() const { return link_; }
  bool serving() const { return is_master() && link_.peer.guid() == peer_; }
  // In mid-pass, a path could name a LID that is about to go.
  bool renumbering() const { return configuration_ && reregistration_.is_renumbering(); }
  std::vector<Change> take_changes() { return std::exchange(changes_, {}); }

 private:
  enum class Phase { Surveying, Configuring, ReadingTables, HandingOver };
  // Once at most until the link is Active, or a card that forgets its values would never get there.
  enum class Retraining { Needless, Due, Done };

  std::optional<Query> without_card(Finding finding, Time now);
  std::optional<Query> with_card(Time now);
  void notice_changes(Time now);
  std::optional<Query> stand_by(Time now);
  std::optional<Query> begin_pass(Time now);
  std::optional<Query> configure(Time now);
  std::optional<Query> settle(Time now);
  std::optional<Query> read_tables(Time now);
  std::optional<Query> back_off(std::string_view reason, Time now);
  std::optional<Query> rest(Duration pause, Time now);

  void become(Role role, std::string_view reason, Time now);
  void lose_link(std::string_view reason, Time now);
  bool is_master() const { return status_.role == Role::Master; }
  Holder holder() const;
  Query handover() const;

  Settings settings_;
  Link link_;
  Status status_;
  std::vector<Change> changes_;

  // This round.
  Phase phase_ = Phase::Surveying;
  std::optional<Survey> survey_;
  std::optional<Configuration> configuration_;  // While a pass lasts.
  std::vector<Query> unread_tables_;
  Time round_began_;
  Time next_round_;
  bool announced_ = false;  // We have answered Master since before it began.
  bool hurried_ = false;

  // The election.
  std::optional<Guid> peer_;  // The card port at the far end, while the link is up.
  bool peer_confirmed_ = false;
  bool peer_was_master_ = false;
  Time last_change_;
  Time next_handover_;
  bool owes_handover_ = false;
  std::optional<Guid> last_master_;  // If that was not us.
  std::uint32_t activity_ = 0;

  // As master.
  bool settled_ = false;  // The link was Active, and named us, when last seen.
  bool told_to_renumber_ = false;
  Reregistration reregistration_;
  Retraining retraining_ = Retraining::Needless;
  unsigned setbacks_ = 0;
  Time descriptions_due_;
};

}  // namespace sm
