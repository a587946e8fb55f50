#include "mesh/meshd/router.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mesh/base/log.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestListening = 1s;
constexpr int kMostHellosAtOnce = 8;
constexpr std::uint64_t kHighestVersion = std::uint64_t{1} << 63U;  // That can be outnumbered.

// For the log: all that would move traffic.
std::string grounds_in(const HostState& state) {
  std::string text;
  const auto add = [&](bool holds, std::string_view words, const EndState* end = nullptr) {
    if (!holds) return;
    text += end != nullptr ? fmt::format(" link {} {};", end->link_id, words)
                           : fmt::format(" {};", words);
  };
  add(state.is_leaving, "it is leaving");
  add(state.is_drained, "it is drained");
  for (const EndState& end : state.ends) {
    add(end.liveness == Liveness::Settling, "is settling", &end);
    add(end.liveness > Liveness::Settling, "has failed", &end);
    add(end.loss_percent > 0 || end.loses_large, "is sick", &end);
    add(end.is_held || end.is_drained, "is held or drained", &end);
    add(end.avoids_rdma, "is to carry no RDMA", &end);
    add(!end.has_adjacency && !end.is_stub, "leads to no meshd that answers", &end);
    add(!end.neighbour_forwards, "leads to a host that does not forward", &end);
  }
  return text.empty() ? " all is well" : text;
}

}  // namespace

void Router::follow(const HostPlan& plan, const Drained& drained, const Network& network) {
  if (std::exchange(plan_, &plan) == nullptr) {
    is_listening_ = true;
    listens_until_ = system_.clock.now() + kLongestListening;
  }
  std::list<Port> old = std::exchange(ports_, {});
  neighbours_.clear();
  for (const Attachment& planned : attachments(plan)) {
    const Host& far = plan.mesh.hosts[planned.far.host];
    const auto kept = std::ranges::find_if(
        old, [&](Port& port) { return port.cable.adopts(planned, far.managed()); });
    if (kept != old.end()) {
      ports_.splice(ports_.end(), old, kept);
    } else {
      ports_.push_back(
          {planned.port, {system_, planned, far.managed(), is_in_use(planned, network)}});
    }
    ports_.back().neighbour = far.address;
    ports_.back().is_managed = far.managed();
    ports_.back().can_stand_in = can_stand_in(planned.link);
    ports_.back().is_drained = drained.link_ids.contains(planned.link.id);
    if (far.address && std::ranges::count(neighbours_, *far.address) == 0) {
      neighbours_.push_back(*far.address);
    }
  }
  self_ = *plan.mesh.hosts[plan.self].address;
  needs_words_ = is_small(plan.mesh);
  detours_rdma_ = has_rdma_detour(plan.mesh);
  is_drained_ = drained.hosts.contains(plan.self);
  destinations_.clear();
  for (const Host& host : plan.mesh.hosts) {
    if (host.address && host.address != self_) destinations_.insert(*host.address);
  }
  std::erase_if(choices_.next_hops,
                [&](const auto& entry) { return !destinations_.contains(entry.first); });
  choices_.standby = Graph{plan, {}}.ways();
  // A word that was given for one view must hold for as long as that view does.
  must_renumber_ = true;
}

void Router::see(const Network& network) {
  for (Port& port : ports_) port.cable.see(network);
}

void Router::hold(const std::set<PortId>& ports) {
  for (Port& port : ports_) port.is_held = ports.contains(port.id);
}

void Router::lack_rdma(const std::set<PortId>& ports) {
  for (Port& port : ports_) port.lacks_rdma = ports.contains(port.id);
}

void Router::reread_carriers() {
  for (Port& port : ports_) port.cable.reread_interface();
}

void Router::read_news() {
  for (Port& port : ports_) receive(port, true);
}

void Router::judge_probes() {
  const Deadline now = system_.clock.now();
  const Deadline due = next_probe();
  if (now < due) return;
  const bool is_regular = now >= next_probe_;
  if (is_regular) next_probe_ = now + kProbeInterval;
  const bool is_overloaded = now - due > kProbeInterval;
  next_retry_ = now + (is_overloaded ? kProbeInterval : kRetryInterval);
  for (Port& port : ports_) {
    if (!is_regular && !is_in_doubt(port)) continue;
    receive(port, false);
    port.cable.judge({.has_meshd = has_meshd(port), .is_overloaded = is_overloaded});
    port.adjacency.await(state_, view_, needs_words_ && needs_word(port));
    port.is_due = true;
  }
  if (now >= next_tests_) send_tests();
}

Deadline Router::next_probe() const {
  return is_in_doubt() ? std::min(next_probe_, next_retry_) : next_probe_;
}

bool Router::is_in_doubt(const Port& port) const {
  return port.cable.is_in_doubt() || needs_word(port);
}

bool Router::is_in_doubt() const {
  return std::ranges::any_of(ports_, [&](const Port& port) { return is_in_doubt(port); });
}

bool Router::has_meshd(const Port& port) const {
  if (!port.is_managed) return false;
  const auto said = state_.find(*port.neighbour);
  return said == state_.end() || !said->second.is_leaving;
}

// The routine ones first: any that is left for later is then newer than all that were read.
void Router::receive(Port& port, bool with_urgent) {
  Arrivals arrivals;
  port.cable.receive(false, arrivals);
  if (with_urgent) port.cable.receive(true, arrivals);
  for (Hello& hello : arrivals.hellos) {
    port.adjacency.hear(hello);
    for (HostState& state : hello.states) learn(std::move(state), &port);
  }
  for (const Ipv4 sender : arrivals.tests_from) {
    if (port.is_managed) transit_check_.hear(*port.neighbour, sender);
  }
}

void Router::learn(HostState state, const Port* source) {
  const auto known = state_.find(state.host);
  if (known == state_.end() ? source != nullptr && state_.size() >= 2 * kMaxHosts
                            : state <= known->second) {
    return;
  }
  if (state.host == self_ && source != nullptr) {
    if (state.version > kHighestVersion) return;  // It is forged.
    must_renumber_ = true;                        // From before a restart.
  }
  if (known != state_.end()) view_ -= digest_of(known->second);
  view_ += digest_of(state);
  for (Port& port : ports_) {
    if (&port != source && port.is_managed) port.adjacency.queue(state.host);
  }
  log_debug("holding state {} of {}:{}", state.version, to_string(state.host), grounds_in(state));
  state_[state.host] = std::move(state);
}

void Router::publish_own_state() {
  const auto last = state_.find(self_);
  HostState own{self_, last == state_.end() ? 0 : last->second.version, is_drained_, is_leaving_,
                sends_tests_};
  own.started = started_;
  own.ends.reserve(ports_.size());
  for (Port& port : ports_) {
    if (!port.neighbour) continue;
    EndState& end = own.ends.emplace_back(port.cable.state());
    end.neighbour = *port.neighbour;
    end.is_stub = !port.is_managed;
    end.is_held = port.is_held;
    end.is_drained = port.is_drained;
    end.has_adjacency = port.has_adjacency();
    end.neighbour_forwards = transit_check_.forwards(*port.neighbour);
    if (!detours_rdma_ || !port.is_managed) continue;
    // Not for mere loss: a server that is bound to the card would refuse the soft path.
    const bool works = port.cable.is_alive();
    const bool has_other_way = has_way_to(end.neighbour, end.near);
    end.avoids_rdma =
        port.rdma.avoids(works, has_other_way, system_.clock.now()) || port.lacks_rdma;
  }
  if (!std::exchange(must_renumber_, false) && own == last->second) return;
  ++own.version;
  learn(std::move(own), nullptr);
}

bool Router::decide() {
  if (plan_ == nullptr) return false;
  const bool has_listened =
      is_listening_ && (!is_in_doubt() || system_.clock.now() >= listens_until_);
  is_listening_ &= !has_listened;
  if (!is_listening_) publish_own_state();
  if (!graph_ || progress_.view != view_) take_up_view();
  const bool has_changed = note_own_cables();
  if (is_listening_ || !(choose() || has_changed || has_listened)) return false;
  // The others can act on the news while the kernel is being told.
  send_hellos();
  return true;
}

void Router::take_up_view() {
  graph_.emplace(*plan_, state_);
  ways_ = graph_->ways();
  tests_.clear();
  if (plan_->mesh.routing != Routing::None) tests_ = graph_->transit_tests();
  undecided_ = destinations_;
  progress_ = {.view = view_};
  if (needs_words_) progress_.pending.assign(undecided_.begin(), undecided_.end());
}

bool Router::note_own_cables() {
  bool has_changed = false;
  const auto note = [&](std::set<int>& ids, int id, bool belongs) {
    has_changed |= belongs ? ids.insert(id).second : ids.erase(id) > 0;
  };
  for (const Port& port : ports_) {
    const int id = port.cable.link_id();
    note(choices_.trusted, id, port.cable.is_sound());
    note(choices_.dead, id, !port.cable.is_alive());
    const auto serves = [&](const Port& other) {
      return other.neighbour == port.neighbour && (&other == &port || other.can_stand_in) &&
             carries_rdma(other);
    };
    note(choices_.rdma_detoured, id, detours_rdma_ && std::ranges::none_of(ports_, serves));
  }
  return has_changed;
}

bool Router::has_way_to(Ipv4 host, std::optional<Ipv4> but_by) const {
  const auto ways = ways_.find(host);
  return ways != ways_.end() && std::ranges::any_of(ways->second, [&](const Way& way) {
           return way.cable != but_by && way.cost.dead == 0;
         });
}

// By the word of both ends, so that both decide alike. A stopped meshd's last word holds, as its
// routes and rules do.
bool Router::carries_rdma(const Port& port) const {
  const Ipv4 near = port.cable.near();
  const auto objects = [&](Ipv4 host) {
    const auto said = state_.find(host);
    return said != state_.end() && std::ranges::any_of(said->second.ends, [&](const EndState& end) {
             return end.avoids_rdma && (end.near == near || end.far == near);
           });
  };
  return !port.is_managed || (!objects(self_) && !objects(*port.neighbour));
}

bool Router::choose() {
  bool has_changed = false;
  awaits_word_ = false;
  std::erase_if(undecided_, [&](Ipv4 destination) {
    const auto ways = ways_.find(destination);
    if (ways == ways_.end()) return false;
    NextHops& hops = choices_.next_hops[destination];
    const NextHops before = hops;
    const bool is_decided = advance(hops, destination, ways->second, neighbours_, *graph_,
                                    [&](Ipv4 neighbour) { return ask(neighbour, destination); });
    if (hops != before) {
      has_changed = true;
      log_debug("sending to {} by {}{}", to_string(destination), to_string(hops.own.front().cable),
                is_decided ? "" : ", but forwarding as before until the next hop is ready");
    }
    awaits_word_ |= !is_decided && ways->second.front().cost.is_live();
    // The kernel routes so already.
    if (is_decided && hops == before) std::erase(progress_.pending, destination);
    return is_decided;
  });
  return has_changed;
}

Word Router::ask(Ipv4 neighbour, Ipv4 destination) const {
  if (!needs_words_) return Word::Ready;
  Word word = Word::Silent;
  for (const Port& port : ports_) {
    if (port.neighbour != neighbour || !port.has_adjacency()) continue;
    const Progress* const progress = port.adjacency.progress_in(view_);
    if (progress && !std::ranges::binary_search(progress->pending, destination)) return Word::Ready;
    word = Word::Pending;
  }
  return word;
}

void Router::confirm(bool is_converged) {
  if (plan_ == nullptr) return;
  std::erase_if(progress_.pending, [&](Ipv4 host) { return !undecided_.contains(host); });
  progress_.is_settled = !is_listening_ && !awaits_word_ && is_converged;
  send_hellos();
}

bool Router::needs_word(const Port& port) const {
  return port.has_adjacency() && (awaits_word_ || port.adjacency.progress_in(view_) == nullptr);
}

bool Router::awaits_neighbours() const {
  return std::ranges::any_of(ports_, [&](const Port& port) { return needs_word(port); });
}

bool Router::is_settled() const {
  return progress_.is_settled && std::ranges::all_of(ports_, [&](const Port& port) {
           if (!port.has_adjacency()) return true;
           const Progress* const progress = port.adjacency.progress_in(view_);
           return progress != nullptr && progress->is_settled;
         });
}

void Router::send_tests() {
  next_tests_ = system_.clock.now() + kTestInterval;
  transit_check_.expect(tests_);
  sends_tests_ = true;
  for (const TransitTest& test : tests_) {
    for (Port& port : ports_) {
      if (port.cable.near() != test.cable) continue;
      sends_tests_ &= port.cable.send_test(self_, test.other_address);
    }
  }
}

void Router::send_hellos() {
  for (Port& port : ports_) {
    const auto room =
        static_cast<std::size_t>(std::min(port.cable.mtu() - kEchoHeaders, kLongestMessage)) -
        sizeof(Hello::answers);
    const auto next_hello = [&] {
      Hello hello = port.adjacency.next_hello(progress_, state_, room);
      hello.hears_you &= !is_listening_;  // Or what an earlier meshd said would count again.
      return hello;
    };
    const auto has_news = [&] { return port.is_managed && port.adjacency.has_news(progress_); };
    if (std::exchange(port.is_due, false)) {
      const bool is_urgent = needs_word(port) || has_news();
      port.cable.probe(next_hello(), is_urgent);
    }
    for (int sent = 0; sent < kMostHellosAtOnce && has_news(); ++sent) {
      port.cable.tell(next_hello());
    }
    if (port.cable.owes_answer()) port.cable.answer(next_hello());
  }
}

std::vector<LinkReport> Router::reports() {
  // Each change costs a write of the report.
  const bool renews_loss = system_.clock.now() >= next_loss_report_;
  if (renews_loss) next_loss_report_ = system_.clock.now() + 1s;
  std::vector<LinkReport> all;
  all.reserve(ports_.size());
  for (Port& port : ports_) {
    LinkReport& report = all.emplace_back(port.cable.report(renews_loss));
    report.held = port.is_held;
    report.rdma_detour = choices_.rdma_detoured.contains(report.id) && has_way_to(*port.neighbour);
  }
  std::ranges::sort(all, {}, &LinkReport::id);
  return all;
}

}  // namespace mesh
