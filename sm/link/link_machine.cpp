#include "sm/link/link_machine.hpp"

#include "sm/os/log.hpp"

namespace sm {
namespace {

using namespace std::chrono_literals;

// No event tells of a link that has trained, so it is polled.
constexpr Duration kQuickPace = 50ms;
constexpr Duration kCalmPace = 500ms;
constexpr unsigned kMaxDoublings = 5;
constexpr Duration kDescriptionAge = 10s;
// A peer that ranks higher but declines to lead must not keep the link without an SA.
constexpr Duration kHandoverInterval = 30s;

constexpr std::uint8_t kDefaultPriority = 14;
constexpr std::uint8_t kMasterPriority = 15;

std::string_view explain(Finding finding) {
  switch (finding) {
    case Finding::NoAccess:
      return "the port answers no management query; a virtual function cannot run an SM";
    case Finding::SmDisabled: return "the card's firmware forbids a subnet manager on this port";
    case Finding::Down: return "the link is down";
    case Finding::PeerUnreachable: return "the port at the far end does not answer";
    case Finding::Switch:
      return "a switch is at the far end, so nothing is set; cable two cards directly, or run "
             "OpenSM";
    case Finding::Loopback: return "the port is cabled to itself";
    case Finding::Card: break;
  }
  return "a card is at the far end";
}

std::string describe_active(const Link& link, const Settings& settings) {
  const Numbering present = present_numbering(link);
  if (present == planned_numbering(link, settings)) return "the link is Active";
  return "the link is Active, and keeps LIDs " + std::to_string(present.lid) + " and " +
         std::to_string(present.peer_lid) + " and prefix " + to_string(present.prefix) +
         " until it goes down or is renumbered";
}

}  // namespace

LinkMachine::LinkMachine(const Settings& settings, unsigned failovers)
    : settings_(settings), status_{Role::Discovering, "reading the port", failovers} {}

std::optional<Query> LinkMachine::begin_round(Time now) {
  phase_ = Phase::Surveying;
  survey_.emplace(link_, std::exchange(peer_confirmed_, false), now);
  configuration_.reset();
  round_began_ = now;
  announced_ = is_master();
  hurried_ = false;
  ++activity_;
  return survey_->query(link_);
}

std::optional<Query> LinkMachine::on_reply(const Query& query, const Reply& reply, Time now) {
  switch (phase_) {
    case Phase::Surveying: {
      const auto finding = survey_->advance(link_, reply, now);
      if (!finding) return survey_->query(link_);
      return *finding == Finding::Card ? with_card(now) : without_card(*finding, now);
    }
    case Phase::Configuring:
      if (reply.result == Reply::Result::Refused) {
        return back_off("a port refuses its settings", now);
      }
      if (!reply.ok()) return back_off("a port ignores its settings; it may hold an M_Key", now);
      link_.record(query, reply.data);
      return configure(now);
    case Phase::ReadingTables:
      if (reply.ok()) link_.record(query, reply.data);
      // One timeout in a round is enough: the link must be watched meanwhile.
      return reply.ok() || reply.result == Reply::Result::Refused ? read_tables(now)
                                                                  : rest(kQuickPace, now);
    case Phase::HandingOver: break;
  }
  return rest(kQuickPace, now);
}

void LinkMachine::hurry() {
  hurried_ = true;
  next_round_ = std::min(next_round_, round_began_ + kQuickPace);
}

void LinkMachine::renumber() {
  // Kept until the election is decided: the request may come just after a restart.
  told_to_renumber_ = true;
  hurry();
}

void LinkMachine::reregister() {
  reregistration_.request();
  hurry();
}

void LinkMachine::reregister_for_client() {
  if (reregistration_.request_for_client()) hurry();
}

bool LinkMachine::accept_handover(Time now) {
  if (!peer_) return false;
  if (!is_master()) become(Role::Master, "the peer handed over", now);
  settled_ = false;  // What the peer wrote is now ours to repair, and no ground to step down.
  hurry();
  return true;
}

void LinkMachine::distrust(Time now) {
  if (is_master()) become(Role::Discovering, "the process was suspended", now);
  peer_confirmed_ = false;
  last_change_ = now;
  next_round_ = now;
}

std::optional<Query> LinkMachine::farewell() const {
  // A mesh-sm takes over by itself, and first waits to see if this is a restart. OpenSM would take
  // a minute. The priority is all that tells them apart.
  const auto& peer = link_.peer_sm;
  if (!serving() || !peer || peer->state != SmState::Standby ||
      peer->priority == kDefaultPriority) {
    return std::nullopt;
  }
  return handover();
}

SmInfo LinkMachine::sm_info() const {
  SmInfo info{settings_.guid, settings_.sm_key, activity_,
              settings_.priority.value_or(is_master() ? kMasterPriority : kDefaultPriority)};
  // Until a card is known to be at the far end, we are no candidate: a switched fabric's SM would
  // hand over to us, and leave the fabric with none.
  if (!peer_) return info;
  switch (status_.role) {
    case Role::Discovering: info.state = SmState::Discovering; break;
    case Role::Standby: info.state = SmState::Standby; break;
    case Role::Master: info.state = SmState::Master; break;
  }
  return info;
}

std::optional<Query> LinkMachine::without_card(Finding finding, Time now) {
  const bool silence = finding == Finding::NoAccess || finding == Finding::PeerUnreachable;
  if (silence && peer_ == link_.peer.guid() && link_.active()) {
    become(status_.role, explain(finding), now);  // The SA is still of use, and nothing is written.
  } else {
    lose_link(explain(finding), now);
  }
  status_.is_fault = true;
  const bool passing = finding == Finding::Down || finding == Finding::PeerUnreachable;
  return rest(passing ? kQuickPace : kCalmPace, now);
}

std::optional<Query> LinkMachine::with_card(Time now) {
  notice_changes(now);
  // A handover came in mid-round, so what was read of the peer's SM may be out of date.
  if (is_master() && !announced_) return begin_round(now);

  const Verdict verdict = elect({status_.role, sm_info(), link_.peer_sm, holder(),
                                 now - last_change_, now >= next_handover_});
  if (verdict.role != Role::Master) {
    become(verdict.role, verdict.reason, now);
    return stand_by(now);
  }
  if (!is_master()) {
    // Answer Master first, and only then look again. Of two ends that both do so, at least one
    // sees the other, so they never write together.
    become(Role::Master, verdict.reason, now);
    return begin_round(now);
  }
  if (link_.peer_is_master()) {
    become(Role::Master, verdict.reason, now);
    return rest(kQuickPace, now);
  }
  return begin_pass(now);
}

void LinkMachine::notice_changes(Time now) {
  // A short break shows only as a port that is back in Init, or as another peer.
  if (peer_ != link_.peer.guid() || (settled_ && !link_.active())) {
    lose_link("the link has come up", now);
    peer_ = link_.peer.guid();
  } else if (settled_ && !link_.names_local_sm()) {
    become(Role::Discovering, "another SM has written to the ports", now);
  }
  peer_confirmed_ = true;
  if (link_.active()) retraining_ = Retraining::Needless;
  if (std::exchange(peer_was_master_, link_.peer_is_master()) != link_.peer_is_master()) {
    last_change_ = round_began_;  // The wait for a hung master's answer counts too.
  }
  if (!is_master() && (link_.peer_is_master() || holder() == Holder::Other)) last_master_ = peer_;
}

std::optional<Query> LinkMachine::stand_by(Time now) {
  if (link_.peer_is_master()) {
    told_to_renumber_ = false;
    reregistration_.on_peer_is_master();
  }
  if (std::exchange(owes_handover_, false)) {
    // Also when the peer is master already: OpenSM configures nothing until it gets this.
    changes_.push_back(Change::Yielded);
    next_handover_ = now + kHandoverInterval;
    phase_ = Phase::HandingOver;
    return handover();
  }
  return rest(link_.active() && link_.peer_is_master() ? kCalmPace : kQuickPace, now);
}

std::optional<Query> LinkMachine::begin_pass(Time now) {
  if (retraining_ == Retraining::Needless && changes_lanes(link_)) retraining_ = Retraining::Due;
  Orders orders{.renumber = told_to_renumber_, .retrain = retraining_ == Retraining::Due};
  orders.reregister = reregistration_.begin_pass(renumbers(link_, settings_, orders));
  phase_ = Phase::Configuring;
  configuration_.emplace(link_, settings_, orders);
  return configure(now);
}

std::optional<Query> LinkMachine::configure(Time now) {
  auto query = configuration_->next(link_);
  if (!query && configuration_->has_taken_link_down()) {
    configuration_.reset();
    lose_link("the link is starting anew, with the MTU and VLs that both ports have", now);
    return rest(kQuickPace, now);
  }
  if (!query) {
    return configuration_->achieved(link_) ? settle(now)
                                           : back_off("a port does not keep its settings", now);
  }
  settled_ = false;
  if (!query->set) return query;
  if (!survey_->fresh(now)) return begin_round(now);
  if (configuration_->has_taken_link_down()) retraining_ = Retraining::Done;
  if (reregistration_.on_write()) changes_.push_back(Change::Reregistering);
  return query;
}

std::optional<Query> LinkMachine::settle(Time now) {
  if (!std::exchange(settled_, true)) {
    if (std::exchange(last_master_, std::nullopt) == peer_) ++status_.failovers;
    changes_.push_back(Change::LinkUp);
    unread_tables_ = table_queries(link_);
    descriptions_due_ = now + kDescriptionAge;
  } else if (now >= descriptions_due_ && unread_tables_.empty()) {
    unread_tables_ = description_queries();
    descriptions_due_ = now + kDescriptionAge;
  }
  // A request to renumber may have come in mid-pass.
  if (present_numbering(link_) == planned_numbering(link_, settings_)) told_to_renumber_ = false;
  reregistration_.on_pass_succeeded();
  if (reregistration_.is_requested()) hurry();
  configuration_.reset();
  setbacks_ = 0;
  become(Role::Master, describe_active(link_, settings_), now);
  phase_ = Phase::ReadingTables;
  return read_tables(now);
}

std::optional<Query> LinkMachine::read_tables(Time now) {
  if (unread_tables_.empty() || !survey_->fresh(now)) return rest(kCalmPace, now);
  const Query query = unread_tables_.front();
  unread_tables_.erase(unread_tables_.begin());
  return query;
}

std::optional<Query> LinkMachine::back_off(std::string_view reason, Time now) {
  configuration_.reset();
  // One setback is no fault: an Armed port turns Active by itself on data, then refuses our Set.
  if (setbacks_ > 0) {
    become(Role::Master, reason, now);
    status_.is_fault = true;
  }
  const Duration pause = kQuickPace * (1 << setbacks_);
  setbacks_ = std::min(setbacks_ + 1, kMaxDoublings);
  return rest(pause, now);
}

std::optional<Query> LinkMachine::rest(Duration pause, Time now) {
  next_round_ = now + (hurried_ ? kQuickPace : pause);
  return std::nullopt;
}

void LinkMachine::become(Role role, std::string_view reason, Time now) {
  if ((role == Role::Master) != is_master()) {
    last_change_ = now;
    announced_ = false;
    settled_ = false;
    setbacks_ = 0;
  }
  if (role == Role::Master) owes_handover_ = true;
  if (role != status_.role || reason != status_.reason) {
    log_debug("{} -> {}: {}", to_string(status_.role), to_string(role), reason);
  }
  status_.role = role;
  status_.reason = reason;
  status_.is_fault = false;
}

void LinkMachine::lose_link(std::string_view reason, Time now) {
  if (std::exchange(peer_, std::nullopt)) changes_.push_back(Change::LinkLost);
  become(Role::Discovering, reason, now);
  last_change_ = now;
  next_handover_ = {};
  reregistration_.on_link_lost();
}

Holder LinkMachine::holder() const {
  if (!link_.active()) return Holder::LinkInactive;
  return link_.names_local_sm() ? Holder::Us : Holder::Other;
}

Query LinkMachine::handover() const {
  SmInfo sender = sm_info();
  sender.state = SmState::Master;  // Only a master may hand over.
  return {End::Peer, IB_MAD_ATTR_SM_INFO, be32toh(IB_SMINFO_ATTR_MOD_HANDOVER),
          load<Block>(bytes_of(encode(sender)))};
}

}  // namespace sm
