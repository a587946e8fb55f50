#include "tests/simulation/mesh/promises.hpp"

#include <algorithm>
#include <ranges>

namespace mesh::sim {
namespace {

// The promises. Packets between two hosts take a path that is no worse than the best dependable
// one: of working cables, and of hosts that forward and whose meshd runs. Only a clean failure
// interrupts them, so a planned change loses nothing. No packet crosses a cable twice in one
// direction, and neighbours never leave a sound cable.
constexpr Duration kCleanLimit = 150ms;
constexpr Duration kSickLimit = 10s;
constexpr Duration kSlightLossLimit = 30s;
constexpr double kSlightLoss = 0.04;  // There and back, at 2% each way.

// The allowances, each for what no daemon can know or do.
//
// 1. A fault that is younger than its limit cannot be known yet, and nor can a mending. The time
//    counts only while a running meshd can probe the cable, or two can probe through the host.
// 2. Loss is sampled, so a path counts as worse only if it loses this many times as much.
constexpr double kClearlyWorse = 4;
// 3. A run of losses, or a stall of connected mode, cannot be told from a clean failure.
// 4. A host with no running meshd keeps its routes, also those by a cable whose carrier returns.
//    Packets that pass it are promised only the path that they had, while that and the way back
//    last and it has no second such host, and a way round it that carries large packets. They may
//    be moved to such a host whose own way on is dead.
// 5. If no end that misses a cable's packets has a running meshd, or its news could pass only
//    through hosts that have none, the others find out from afar.
constexpr Duration kUnwatchedLimit = 2500ms;
// 6. A cable that is set up anew or dropped, or whose host shuts down, fails cleanly for the hosts
//    that have no other path, or only one that is itself edited or has been in trouble.
// 7. A cable that has failed must last this long before it counts as sound again. One that has been
//    sick, drained or edited never does. In connected mode, a cable also fails while its far host
//    drops ping and has no running meshd.
constexpr Duration kLongestHoldDown = 17s;

constexpr double kLosesLarge = 2;
constexpr double kDark = 100;
constexpr Duration kJudgingInterval = 5ms;
constexpr std::size_t kFlowsToBalance = 3;

Duration limit_for(double harm) { return harm <= kSlightLoss ? kSlightLossLimit : kSickLimit; }

double dark_if(bool condition) { return condition ? kDark : 0; }

std::array<End, 2> ends_of(std::size_t cable) {
  const End first{static_cast<std::uint8_t>(cable), 0};
  return {first, first.far()};
}

}  // namespace

bool Promises::Ailment::set(double present, Time now) {
  if (present == harm) return false;
  if (harm > 0) {
    former_harm = now < feared_until ? std::max(harm, former_harm) : harm;
    feared_until = std::max(feared_until, now + (memory ? *memory : limit_for(harm)));
  }
  since = now;
  return std::exchange(harm, present) == 0;
}

double Promises::Ailment::feared(Time now) const {
  return now < feared_until ? std::max(harm, former_harm) : harm;
}

Promises::Promises(Stage& stage, const Fabric& fabric) : stage_(stage), fabric_(fabric) {}

void Promises::begin(bool balances, std::size_t planned) {
  const Ailment clean{.memory = kCleanLimit};
  cables_.assign(
      fabric_.cables.size(),
      {.failed = clean, .out = clean, .unplanned = clean, .unproven = {kLongestHoldDown}});
  hosts_.assign(fabric_.nodes.size(), {.unmanned = clean, .mute = clean});
  for (std::size_t from = 0; from < hosts_.size(); ++from) {
    for (std::size_t to = 0; to < hosts_.size(); ++to) {
      for (std::size_t hash = 0; from != to && hash < (balances ? kFlowsToBalance : 1); ++hash) {
        flows_.push_back({from, to, hash});
      }
    }
  }
  for (std::size_t cable = planned; cable < cables_.size(); ++cable) set_planned(cable, false);
  see_conditions_change();
}

void Promises::breach(std::string_view kind, std::string_view text) {
  if (violation_) return;
  violation_ = fmt::format("{}: {}", kind, text);
  stage_.tell("!! {}", *violation_);
  stage_.halt();
}

void Promises::set_planned(std::size_t cable, bool is_in_every_plan) {
  if (cables_.empty()) return;
  cables_[cable].unplanned.set(dark_if(!is_in_every_plan), stage_.now());
  cables_[cable].was_edited |= !is_in_every_plan;
  dependable_.reset();
}

void Promises::see_conditions_change() {
  dependable_.reset();
  for (std::size_t host = 0; host < hosts_.size(); ++host) record_host(host);
  std::vector<std::size_t> taken_down;
  for (std::size_t cable = 0; cable < cables_.size(); ++cable) {
    if (record_cable(cable)) taken_down.push_back(cable);
  }
  for (const std::size_t cable : taken_down) excuse_flows_without_spare(cable);
  for (Flow& flow : flows_) follow(flow);
}

void Promises::record_host(std::size_t host) {
  const Node& node = fabric_.nodes[host];
  HostRecord& record = hosts_[host];
  const Time now = stage_.now();
  // A daemon that stops in the midst of a failover is one more failure.
  if (record.unmanned.set(dark_if(!node.has_meshd), now) && now < excused_until_) {
    excused_until_ = now + kCleanLimit;
  }
  record.mute.set(dark_if(node.drops_ping && !node.has_meshd), now);
  record.filters.set(dark_if(node.forwards != Forwards::All), now);
  record.was_troubled |= !node.has_meshd || node.forwards != Forwards::All;
}

// Returns whether it has just been taken down on purpose.
bool Promises::record_cable(std::size_t index) {
  const Cable& cable = fabric_.cables[index];
  CableRecord& record = cables_[index];
  const Time now = stage_.now();
  const auto [one, other] = ends_of(index);
  const auto has_crashed = [&](std::size_t host) { return fabric_.nodes[host].has_crashed; };
  const auto is_mute = [&](std::size_t host) { return hosts_[host].mute.harm > 0; };
  const auto is_addressed = [&](End end) {
    return fabric_.nodes[fabric_.host_at(end)].stack.is_addressed(fabric_.interface_at(end).index);
  };
  const double loss = 1 - (1 - cable.loss[0]) * (1 - cable.loss[1]);
  const bool has_failed =
      cable.is_pulled || loss >= 1 || std::ranges::any_of(cable.hosts, has_crashed);
  const bool works =
      fabric_.passes(one) && fabric_.passes(other) && is_addressed(one) && is_addressed(other);
  const bool mtus_differ = fabric_.interface_at(one).mtu != fabric_.interface_at(other).mtu;

  if (record.failed.set(dark_if(has_failed), now)) excused_until_ = now + kCleanLimit;
  record.lossy.set(loss < 1 ? loss : 0, now);
  record.loses_large.set(cable.drops_large || (works && mtus_differ) ? kLosesLarge : 0, now);
  const bool has_gone_out = record.out.set(dark_if(!works), now);
  record.unproven.set(dark_if(!works || (fabric_.is_connected_mode(index) &&
                                         std::ranges::any_of(cable.hosts, is_mute))),
                      now);
  record.was_sick |= record.lossy.harm + record.loses_large.harm > 0;
  return has_gone_out && !has_failed;
}

void Promises::excuse_flows_without_spare(std::size_t cable) {
  const Harms spares =
      least_harms([&](std::size_t each) { return dark_if(!is_sound(each)); },
                  [&](std::size_t host) { return dark_if(hosts_[host].was_troubled); });
  for (Flow& flow : flows_) {
    const bool crosses = std::ranges::count(flow.path.hops(), cable, &End::cable) > 0;
    if (crosses && spares[flow.from][flow.to] > 0) flow.excused_until = stage_.now() + kCleanLimit;
  }
}

void Promises::see_run_of_losses(std::size_t cable) {
  if (flows_.empty()) return;
  const auto& stalls = fabric_.cables[cable].stalled_until;
  Ailment& out = cables_[cable].out;
  out.former_harm = kDark;
  out.feared_until = std::max({stage_.now(), stalls[0], stalls[1]}) + kCleanLimit;
  excused_until_ = stage_.now() + kCleanLimit;
  dependable_.reset();
}

// A route to the source matters too, for the kernel checks the way back.
void Promises::see_routes_change(std::size_t host, Cidr destination) {
  for (Flow& flow : flows_) {
    const bool concerns = destination.contains(fabric_.nodes[flow.to].address) ||
                          destination.contains(fabric_.nodes[flow.from].address);
    if (concerns && visits(flow, host)) follow(flow);
  }
}

bool Promises::visits(const Flow& flow, std::size_t host) const {
  const auto leads_there = [&](End hop) { return fabric_.host_at(hop.far()) == host; };
  return flow.from == host || std::ranges::any_of(flow.path.hops(), leads_there);
}

void Promises::see_demotion(std::size_t host, int link_id) {
  for (std::size_t cable = 0; cable < cables_.size(); ++cable) {
    if (fabric_.cables[cable].id != link_id || !is_sound(cable)) continue;
    breach("sound cable left",
           fmt::format("{} gives up link {}, which is sound", fabric_.nodes[host].name, link_id));
  }
}

void Promises::follow(Flow& flow) {
  const Header header{fabric_.nodes[flow.from].address, fabric_.nodes[flow.to].address, flow.hash};
  const Path path = fabric_.follow(flow.from, {header});
  if (stage_.is_told && (path.fate != flow.path.fate || path.steps != flow.path.steps)) {
    stage_.tell("    {} to {}: {}", fabric_.nodes[flow.from].name, fabric_.nodes[flow.to].name,
                fabric_.describe(flow.from, path));
  }
  for (const End hop : flow.path.hops()) {
    const bool is_dropped = cables_[hop.cable].unplanned.harm > 0 && path.fate != Path::Delivered;
    if (is_dropped && flow.path.fate == Path::Delivered) excuse_flows_without_spare(hop.cable);
  }
  // Packets that were being dropped anyway have the time of a clean failure to find their new way.
  if (flow.path.fate == Path::Filtered && path.fate != Path::Filtered) {
    flow.excused_until = std::max(flow.excused_until, stage_.now() + kCleanLimit);
  }
  flow.path = path;
  if (path.fate == Path::Delivered) flow.last_delivered = path;
  judge(flow);
}

void Promises::judge(Flow& flow) {
  const Path& path = flow.path;
  const auto fail = [&](std::string_view kind, std::string_view why) {
    breach(kind, fmt::format("{} to {} goes {}{}", fabric_.nodes[flow.from].name,
                             fabric_.nodes[flow.to].name, fabric_.describe(flow.from, path), why));
  };
  if (path.fate == Path::Circles) return fail("circle", "");
  if (path.length > 1) require_direct(flow);
  if (path.fate == Path::Delivered && feared_harm(path) == 0) return;

  judge_again_soon();
  if (flow.last_delivered && !is_still_promised(flow)) flow.last_delivered.reset();
  if (path.fate == Path::DeadCable) {
    flow.excused_until =
        std::max(flow.excused_until, failure_is_known(path.hops().back().cable, flow.from));
  }
  if (stage_.now() < flow.excused_until) return;

  const double harm = known_harm(path);
  const bool is_failing_over = stage_.now() < excused_until_;
  if (harm >= kDark && is_failing_over && meets_failure(path)) flow.last_delivered.reset();
  if (harm >= kDark && flow.last_delivered) {
    return fail("lost packet", "; it went " + fabric_.describe(flow.from, *flow.last_delivered));
  }
  if (is_failing_over) return;
  if (harm == 0 || !is_manned(flow.from) || !is_manned(flow.to)) return;
  const double best = dependable_harms()[flow.from][flow.to];
  if (harm <= kClearlyWorse * best || (best >= kLosesLarge && !is_manned(path))) return;
  fail(harm >= kDark && path.fate != Path::Filtered ? "dark" : "sick path",
       "; there is a better path");
}

// The path by which it was last delivered.
bool Promises::is_still_promised(const Flow& flow) const {
  const Path& last = *flow.last_delivered;
  const auto leads_to_unmanned = [&](End hop) { return !is_manned(fabric_.host_at(hop.far())); };
  const auto unmanned =
      std::ranges::count_if(last.hops(), leads_to_unmanned) + (is_manned(flow.from) ? 0 : 1);
  if (feared_harm(last) >= kDark || unmanned > 1) return false;
  const bool was_bound_to_fail = flow.path.fate == Path::BadSource ||
                                 feared_harm(flow.path) >= kDark ||
                                 (!is_manned(flow.path.last_host) && meets_failure(flow.path));
  return !was_bound_to_fail || (unmanned == 0 && is_manned(flow.path));
}

// Whether it ends at a host that has just lost a cable, as one that was sent there unawares does.
bool Promises::meets_failure(const Path& path) const {
  return std::ranges::any_of(fabric_.nodes[path.last_host].ports,
                             [&](End end) { return feared_harm(end.cable) >= kDark; });
}

void Promises::judge_all() {
  for (Flow& flow : flows_) judge(flow);
}

// Limits run out with no change to anything.
void Promises::judge_again_soon() {
  if (std::exchange(will_judge_again_, true)) return;
  stage_.after(kJudgingInterval, [this] {
    will_judge_again_ = false;
    judge_all();
  });
}

void Promises::require_direct(const Flow& flow) {
  for (const End end : fabric_.nodes[flow.from].ports) {
    if (fabric_.host_at(end.far()) != flow.to || !is_sound(end.cable)) continue;
    const CableRecord& record = cables_[end.cable];
    // A host does not return to it while it has no meshd.
    const bool may_stay_off = record.unproven.since != Time{} && hosts_[flow.from].was_troubled;
    if (record.was_drained || may_stay_off) continue;
    breach("sound cable left",
           fmt::format("link {} is sound, yet packets go {}", fabric_.cables[end.cable].id,
                       fabric_.describe(flow.from, flow.path)));
  }
}

bool Promises::is_sound(std::size_t cable) const {
  const CableRecord& record = cables_[cable];
  return !record.was_sick && !record.was_edited && record.unproven.feared(stage_.now()) == 0;
}

// The worst that a daemon may still believe.
double Promises::feared_harm(std::size_t cable) const {
  const CableRecord& record = cables_[cable];
  const Time now = stage_.now();
  return std::max({record.out.feared(now), record.unplanned.feared(now), record.lossy.feared(now),
                   record.loses_large.feared(now)});
}

double Promises::feared_harm(const Path& path) const {
  double harm = 0;
  for (const End& hop : path.hops()) {
    harm = std::max(harm, feared_harm(hop.cable));
    if (&hop == path.steps.data()) continue;
    harm = std::max(harm, hosts_[fabric_.host_at(hop)].filters.feared(stage_.now()));
  }
  return harm;
}

// The least that the daemons must know by now.
double Promises::known_harm(const Path& path) const {
  if (path.fate == Path::Filtered) return dark_if(is_known_to_filter(path.last_host));
  double harm = dark_if(path.fate != Path::Delivered);
  for (const End hop : path.hops()) harm = std::max(harm, known_sickness(hop.cable));
  return harm;
}

double Promises::known_sickness(std::size_t cable) const {
  const auto [one, other] = ends_of(cable);
  const Time watched = std::min(watched_since(one), watched_since(other));
  const auto known = [&](const Ailment& ailment) {
    const bool is_old = stage_.now() - std::max(watched, ailment.since) >= limit_for(ailment.harm);
    return is_old ? ailment.harm : 0;
  };
  return std::max(known(cables_[cable].lossy), known(cables_[cable].loses_large));
}

bool Promises::is_known_to_filter(std::size_t host) const {
  const Time long_ago = stage_.now() - kSickLimit;
  if (hosts_[host].filters.since > long_ago) return false;
  std::optional<std::size_t> first;
  for (const End end : fabric_.nodes[host].ports) {
    const bool stalls = fabric_.is_connected_mode(end.cable) && cables_[end.cable].was_sick;
    if (watched_since(end.far()) > long_ago || feared_harm(end.cable) >= kDark || stalls) continue;
    const std::size_t watcher = fabric_.host_at(end.far());
    if (first && first != watcher) return true;
    first = watcher;
  }
  return false;
}

Time Promises::failure_is_known(std::size_t cable, std::size_t to_host) {
  const auto notices = [&](End end) {
    const std::size_t host = fabric_.host_at(end);
    return is_manned(host) && !fabric_.passes(end.far()) &&
           (host == to_host || dependable_harms()[host][to_host] < kDark);
  };
  const Ailment& out = cables_[cable].out;
  if (out.harm == 0 || std::ranges::any_of(ends_of(cable), notices)) return {};
  return out.since + kUnwatchedLimit;
}

// From that end, without a break. It is now if it is not watched.
Time Promises::watched_since(End end) const {
  Time since;
  for (const Ailment* hindrance : {&cables_[end.cable].out, &hosts_[fabric_.host_at(end)].unmanned,
                                   &hosts_[fabric_.host_at(end.far())].mute}) {
    since = std::max(since, hindrance->harm > 0 ? stage_.now() : hindrance->since);
  }
  return since;
}

bool Promises::is_manned(std::size_t host) const {
  return hosts_[host].unmanned.feared(stage_.now()) == 0;
}

bool Promises::is_manned(const Path& path) const {
  return std::ranges::all_of(path.hops(),
                             [&](End hop) { return is_manned(fabric_.host_at(hop.far())); });
}

// Between any two hosts, the least harm of a path's worst part.
Promises::Harms Promises::least_harms(const auto& of_cable, const auto& of_transit) const {
  Harms harms;
  for (auto& row : harms) row.fill(kDark);
  for (std::size_t cable = 0; cable < cables_.size(); ++cable) {
    const auto [one, other] = fabric_.cables[cable].hosts;
    harms[one][other] = harms[other][one] = std::min(harms[one][other], of_cable(cable));
  }
  const auto hosts = std::views::iota(std::size_t{0}, hosts_.size());
  for (const std::size_t via : hosts) {
    const double own = of_transit(via);
    for (const std::size_t from : hosts) {
      for (const std::size_t to : hosts) {
        const double through = std::max({harms[from][via], own, harms[via][to]});
        harms[from][to] = std::min(harms[from][to], through);
      }
    }
  }
  return harms;
}

const Promises::Harms& Promises::dependable_harms() {
  const Time now = stage_.now();
  if (dependable_ && dependable_->first == now) return dependable_->second;
  const auto of_transit = [&](std::size_t host) {
    return std::max(hosts_[host].unmanned.feared(now), hosts_[host].filters.feared(now));
  };
  const auto of_cable = [&](std::size_t cable) { return feared_harm(cable); };
  return dependable_.emplace(now, least_harms(of_cable, of_transit)).second;
}

}  // namespace mesh::sim
