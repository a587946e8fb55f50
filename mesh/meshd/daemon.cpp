#include "mesh/meshd/daemon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshd/bird_control.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/routing/bird_config.hpp"
#include "mesh/routing/pins.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// For what sends no event: /etc/hosts, the IPoIB mode and some sysctls.
constexpr auto kCheckInterval = 2s;
constexpr auto kTimeToComeUp = 60s;
constexpr auto kUdevPatience = 10s;
// An apply that is cut short leaves its pins, which take no way round a distant failure.
constexpr auto kPinLifetime = 10min;
constexpr std::size_t kMostProblems = 12;

void shorten(std::vector<std::string>& problems) {
  if (problems.size() <= kMostProblems) return;
  const std::size_t rest = problems.size() - (kMostProblems - 1);
  problems.resize(kMostProblems - 1);
  problems.push_back(fmt::format("and {} more", rest));
}

// A disk that takes no writes must not keep the host off the mesh, so this is merely tried again.
bool mend_files(const System& system, const HostPlan& plan) try {
  mend_ledger(system, plan);
  for (const std::string& path : mend_from_plan(system.disk)) {
    log_warning("{} was damaged or missing, and is whole again", path);
  }
  return true;
} catch (const std::runtime_error&) {
  return false;
}

// Those of a newer release must not keep the host off the mesh.
Drains readable_drains(Disk& disk) try {
  return read_drains(disk);
} catch (const NewerFormat& failure) {
  log_warning("{}", failure.what());
  return {};
}

}  // namespace

void Daemon::load_plan() {
  next_check_ = {};
  try {
    auto stored = read_stored_plan(system_.disk);
    if (!stored) throw Error("there is none", "apply a topology file to this host");
    HostPlan& plan = stored->plan;
    files_are_mended_ = mend_files(system_, plan);
    const Drains drains = readable_drains(system_.disk);
    const Network network = observe();
    cables_.follow(plan, drained_in(plan.mesh, drains), network);
    announce_plan(*stored, drains, network);
    drains_ = drains;
    local_repair_ = plan_local_repair(plan);
    last_seen_.reset();
    hosts_block_ = hosts_block(names_on(plan.mesh, plan.self));
    plan_ = std::move(plan);
    plan_digest_ = digest(stored->text);
    plan_failure_.clear();
    pinned_since_.reset();
    next_tick_ = {};
    reconciler_.emplace(system_);
  } catch (const std::runtime_error& failure) {
    plan_failure_ = fmt::format("cannot follow {}: {}", paths::kPlan, failure.what());
  }
}

// Before that plan and those drains replace the old ones.
void Daemon::announce_plan(const StoredPlan& stored, const Drains& drains, const Network& network) {
  const std::string message = "following plan " + digest(stored.text);
  if (plan_) {
    if (digest(stored.text) != plan_digest_) announce_(Happening::Applied, 0, message);
    return announce_drains(stored.plan, drains_, drains, announce_);
  }
  // The ledger shows that an earlier meshd made mesh0, which only a boot takes away.
  const bool has_booted = network.dummy() == nullptr && system_.disk.exists(paths::kLedger);
  links_are_due_ = system_.clock.now() + kTimeToComeUp;
  announce_(has_booted ? Happening::Booted : Happening::Started, 0, message);
}

Deadline Daemon::work() {
  const Deadline now = system_.clock.now();
  if (now >= next_tick_) {
    next_tick_ = now + kProbeInterval;
    next_beat_ = now + kBeatInterval;
    tick();
  } else if (now >= next_look_) {
    cables_.look();
    follow_cables();
  } else if (now >= next_beat_) {
    next_beat_ = Deadline::max();
    cables_.beat();
    follow_cables();
  }
  return std::min({next_tick_, next_beat_, next_look_});
}

void Daemon::hear(const Alarm& alarm) {
  if (!alarm.link_changed && alarm.notices.empty()) return;
  if (alarm.link_changed) cables_.reread_carriers();
  for (const Notice& notice : alarm.notices) cables_.take_notice(notice);
  // A stream of alarms must not put a look off for ever.
  const Deadline look = next_look_;
  follow_cables();
  next_look_ = std::min(next_look_, look);
}

void Daemon::stop() {
  announce_(Happening::Stopped, 0, "stopping; the network stays as it is");
  if (std::exchange(local_repair_.escapes, {}).empty()) return;
  const Network network = observe();
  reconciler_->reroute(desire(network), network);
}

void Daemon::tick() {
  cables_.tick();
  follow_cables();
  if (system_.kernel.has_changed() || system_.clock.now() >= next_check_) check();
  publish_report();
  if (links_are_due_ && system_.clock.now() >= *links_are_due_) {
    links_are_due_.reset();
    announce_links_never_up(*report_, announce_);
  }
}

void Daemon::check() {
  if (!plan_failure_.empty()) load_plan();  // Its cause may have passed.
  if (plan_ && !files_are_mended_) files_are_mended_ = mend_files(system_, *plan_);
  reconcile();
  next_check_ = system_.clock.now() + kCheckInterval;
  report_is_written_ = false;
}

// After anything that may have sent an echo, or changed what is known of a cable.
void Daemon::follow_cables() {
  next_look_ = cables_.is_waiting() ? system_.clock.now() + kLookInterval : Deadline::max();
  const Trust before = std::exchange(in_force_, cables_.wary_verdict());
  if (std::exchange(verdict_, cables_.verdict()) == verdict_ && before == in_force_) return;
  reconciler_->forgive();
  next_check_ = {};
  if (before == in_force_) return;

  if (const auto seen = std::exchange(last_seen_, std::nullopt)) {
    reconciler_->reroute(desire(*seen), *seen);
  } else {
    check();
  }
  for (const int id : in_force_.dead) {
    if (!before.trusted.contains(id)) continue;
    cables_.give_notice(id);
    if (verdict_.trusted.contains(id)) log_info("link {} is suspect", id);
  }
}

void Daemon::reconcile() {
  last_seen_.reset();
  Repairs repairs;
  if (!plan_failure_.empty()) repairs.problems.push_back(plan_failure_);
  try {
    if (plan_) {
      last_seen_ = reconciler_->reconcile([&] { return observe(); },
                                          [&](const Network& now) { return desire(now); }, repairs);
      cables_.see(*last_seen_);
      reconcile_bird(repairs);
      reconciler_->reconcile_hosts_file(hosts_block_, repairs);
    }
  } catch (const std::runtime_error& failure) {
    repairs.problems.emplace_back(failure.what());
  }
  for (const std::string& made : repairs.made) log_info("{}", made);
  if (repairs.routes_changed > 0) log_info("changed {} routes", repairs.routes_changed);
  shorten(repairs.problems);
  problems_ = std::move(repairs.problems);
}

DesiredNetwork Daemon::desire(const Network& network) {
  // A pin goes for good with its cable, so a mere suspicion must not touch it.
  const bool is_pinned = std::ranges::any_of(network.routes, is_pin);
  DesiredNetwork desired =
      desired_network(*plan_, local_repair_, network, is_pinned ? verdict_ : in_force_);
  // Some routes follow BIRD's, and must do so however often those change.
  if (std::exchange(bird_exits_, bird_exits(network)) != bird_exits_) reconciler_->forgive();
  const Deadline now = system_.clock.now();
  if (!is_pinned) {
    pinned_since_.reset();
  } else if (!pinned_since_) {
    pinned_since_ = now;
  }
  if (pinned_since_ && now - *pinned_since_ > kPinLifetime) std::erase_if(desired.routes, is_pin);
  return desired;
}

void Daemon::reconcile_bird(Repairs& repairs) {
  if (plan_->mesh.routing != Routing::Bird) return;
  const std::string config = bird_config(*plan_, local_repair_.costs, verdict_);
  if (bird_is_current_ && system_.disk.read(paths::kBirdConfig) == config) return;
  const auto configure = [&] {
    system_.disk.replace_unsynced(paths::kBirdConfig, config);
    reload_bird();
  };
  bird_is_current_ = reconciler_->repair("configure BIRD", true, configure, repairs);
}

// udev cannot rename an interface that is up. It files its record once it is done.
bool Daemon::awaits_udev(const Interface& interface) const {
  return interface.port && !interface.up && system_.disk.exists("/run/udev/control") &&
         !system_.disk.exists(fmt::format("/run/udev/data/n{}", interface.index));
}

// Without the interfaces that have only just come, and may yet be renamed.
Network Daemon::observe() {
  Network network = system_.kernel.observe(WhichRoutes::Meshd);
  const auto earlier = std::exchange(unnamed_since_, {});
  std::erase_if(network.interfaces, [&](const Interface& interface) {
    if (!awaits_udev(interface)) return false;
    const auto seen = earlier.find(interface.index);
    const auto since = seen == earlier.end() ? system_.clock.now() : seen->second;
    unnamed_since_[interface.index] = since;
    return system_.clock.now() < since + kUdevPatience;
  });
  return network;
}

void Daemon::publish_report() {
  MeshdReport report{plan_digest_, cables_.reports(), problems_, drains_.serial};
  if (report == report_ && report_is_written_) return;
  announce_changes(report_.value_or(MeshdReport{}), report, announce_);
  report_is_written_ = true;
  try {
    system_.disk.replace(paths::kMeshdReport, encode_report(report));
  } catch (const std::system_error& failure) {
    if (report != report_) log_warning("{}", failure.what());
  }
  report_ = std::move(report);
}

}  // namespace mesh
