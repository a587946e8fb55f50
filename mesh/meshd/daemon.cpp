#include "mesh/meshd/daemon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshd/bird_control.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/network/holds.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/packet_rules.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/routing/bird_config.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kHousekeepingInterval = 100ms;
constexpr auto kMostDelay = 400ms;
// For what sends no event: /etc/hosts, the packet rules, the IPoIB mode and some sysctls.
constexpr auto kCheckInterval = 2s;
constexpr auto kTimeToComeUp = 60s;
constexpr auto kUdevPatience = 10s;
constexpr auto kTimeToLeave = 1s;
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

std::set<PortId> ports_without_rdma(const HostPlan& plan, const Network& network,
                                    const std::set<int>& rdma_interfaces) {
  std::set<PortId> ports;
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface && cable.link.is_ethernet() && !rdma_interfaces.contains(interface->index)) {
      ports.insert(cable.port);
    }
  }
  return ports;
}

void write_or_warn(Disk& disk, const std::string& path, const std::string& text) try {
  disk.replace_unsynced(path, text);
} catch (const std::system_error& failure) {
  log_warning("{}", failure.what());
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
  next_check_ = next_housekeeping_ = {};
  try {
    auto stored = read_stored_plan(system_.disk);
    if (!stored) throw Error("there is none", "apply a topology file to this host");
    HostPlan& plan = stored->plan;
    files_are_mended_ = mend_files(system_, plan);
    const Drains drains = readable_drains(system_.disk);
    const Network network = observe();
    announce_plan(*stored, drains, network);
    drains_ = drains;
    hosts_block_ = hosts_block(plan);
    plan_ = std::move(plan);
    plan_digest_ = digest(stored->text);
    plan_failure_.clear();
    reconciler_.emplace(system_);
    last_seen_.reset();
    published_view_.reset();
    router_.follow(*plan_, drained_in(plan_->mesh, drains), network);
    router_.hold(read_held_ports(system_));
    router_.see(network);
  } catch (const std::runtime_error& failure) {
    plan_failure_ = fmt::format("cannot follow {}: {}", paths::kPlan, failure.what());
  }
}

// Before that plan and those drains replace the old ones.
void Daemon::announce_plan(const StoredPlan& stored, const Drains& drains, const Network& network) {
  const std::string message = "following plan " + digest(stored.text);
  if (plan_) {
    if (digest(stored.text) != plan_digest_) announce_(EventKind::Applied, 0, message);
    return announce_drains(stored.plan, drains_, drains, announce_);
  }
  // The ledger shows that an earlier meshd made mesh0, which only a boot takes away.
  const bool has_booted = network.dummy() == nullptr && system_.disk.exists(paths::kLedger);
  links_are_due_ = system_.clock.now() + kTimeToComeUp;
  announce_(has_booted ? EventKind::Booted : EventKind::Started, 0, message);
}

Deadline Daemon::work() {
  router_.judge_probes();
  follow_router();
  // A full check takes long on a large mesh, and neighbours that wait would give this host up.
  const Deadline due = next_housekeeping_ + (router_.awaits_neighbours() ? kMostDelay : 0ms);
  if (system_.clock.now() >= due && !router_.is_listening()) keep_house();
  return router_.next_probe();
}

void Daemon::hear(const Alarm& alarm) {
  if (alarm.link_changed) router_.reread_carriers();
  if (alarm.has_news) router_.read_news();
}

void Daemon::leave() {
  announce_(EventKind::Stopped, 0, "stopping; the network stays as it is");
  router_.leave();
  follow_router();
  leaves_by_ = system_.clock.now() + kTimeToLeave;
}

bool Daemon::has_left() const {
  return leaves_by_ && (!plan_ || router_.is_settled() || system_.clock.now() >= *leaves_by_);
}

// The routes change at once, from the last known state of the kernel. The full check follows.
void Daemon::follow_router() {
  if (!plan_) return;
  if (router_.decide()) {
    reconciler_->forgive();
    next_check_ = {};
    has_moved_traffic_ = true;
    if (!last_seen_) {
      reconcile();
    } else if (plan_->mesh.routing != Routing::None) {
      reconciler_->reroute(desired_routes(*plan_, *last_seen_, router_.choices()), *last_seen_);
    }
  }
  router_.confirm(plan_->mesh.routing != Routing::Bird || bird_view_ == router_.view());
}

void Daemon::keep_house() {
  const Deadline now = system_.clock.now();
  next_housekeeping_ = now + kHousekeepingInterval;
  const bool bird_is_behind =
      plan_ && plan_->mesh.routing == Routing::Bird && checked_view_ != router_.view();
  if (system_.kernel.has_changed() || now >= next_check_ || bird_is_behind) check();
  if (router_.is_listening()) return;
  if (plan_ && published_view_ != router_.view()) publish_states();
  publish_report();
  if (plan_ && !leaves_by_) publish_notices();
  if (links_are_due_ && now >= *links_are_due_) {
    links_are_due_.reset();
    announce_links_never_up(*report_, announce_);
  }
}

void Daemon::check() {
  if (!plan_failure_.empty()) load_plan();  // Its cause may have passed.
  if (plan_ && !files_are_mended_) files_are_mended_ = mend_files(system_, *plan_);
  router_.hold(read_held_ports(system_));  // A hold expires.
  follow_router();
  reconcile();
  follow_router();
  next_check_ = system_.clock.now() + kCheckInterval;
  report_is_written_ = false;
}

void Daemon::reconcile() {
  last_seen_.reset();
  Repairs repairs;
  if (!plan_failure_.empty()) repairs.problems.push_back(plan_failure_);
  try {
    if (plan_ && !router_.is_listening()) {
      const auto desire = [&](const Network& now) {
        return desired_network(*plan_, now, router_.choices());
      };
      last_seen_ = reconciler_->reconcile([&] { return observe(); }, desire, repairs);
      router_.see(*last_seen_);
      reconcile_bird(repairs);
      std::vector<PacketRule> rules = desired_packet_rules(*plan_, read_tracking(system_.disk));
      std::ranges::move(segment_guards(*plan_, *last_seen_), std::back_inserter(rules));
      std::ranges::move(soft_roce_guards(*plan_, router_.choices().rdma_detoured),
                        std::back_inserter(rules));
      reconcile_segments(reconciler_->reconcile_packet_rules(rules, repairs), repairs);
      reconciler_->reconcile_hosts_file(hosts_block_, repairs);
      if (std::exchange(has_moved_traffic_, false)) {
        system_.kernel.wake_nfs_rdma_clients(mesh_networks(*plan_));
      }
    }
  } catch (const std::runtime_error& failure) {
    repairs.problems.emplace_back(failure.what());
  }
  for (const std::string& made : repairs.made) log_info("{}", made);
  if (repairs.routes_changed > 0) log_info("changed {} routes", repairs.routes_changed);
  shorten(repairs.problems);
  problems_ = std::move(repairs.problems);
}

void Daemon::reconcile_segments(bool is_guarded, Repairs& repairs) {
  DesiredSegments desired = desired_segments(*plan_);
  std::set<std::string> present;
  for (const Interface& interface : last_seen_->interfaces) {
    if (interface.group == kDummyGroup && !interface.dummy) present.insert(interface.name);
  }
  if (desired.empty() && present.empty()) return;
  const auto is_new = [&](const auto& segment) { return !present.contains(segment.first); };
  if (!is_guarded && std::erase_if(desired, is_new) > 0) {
    repairs.problems.emplace_back(
        "cannot add a segment without nftables, which keeps others off it");
  }
  const SegmentState state = reconciler_->reconcile_segments(desired, repairs);
  for (const auto& [name, device] : state.devices) system_.kernel.send_beacon(device);
  if (state.devices.contains(kRdmaInterface)) {
    router_.lack_rdma(ports_without_rdma(*plan_, *last_seen_, state.rdma_interfaces));
  }
}

void Daemon::reconcile_bird(Repairs& repairs) {
  if (plan_->mesh.routing != Routing::Bird) return;
  checked_view_ = router_.view();
  bird_view_ = bird_has_converged(*plan_, router_.ways(), *last_seen_) ? checked_view_ : 0;
  const std::string config = bird_config(*plan_, router_.graph().exit_costs());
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
  MeshdReport report{plan_digest_, router_.reports(), problems_, drains_.serial};
  report.settled = router_.is_settled();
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

void Daemon::publish_states() {
  published_view_ = router_.view();
  troubles_ = troubles_in(plan_->mesh, condition_of(*plan_, router_.state()),
                          drained_in(plan_->mesh, drains_));
  write_or_warn(system_.disk, paths::kSharedStates, encode_states(router_.state()));
}

void Daemon::publish_notices() {
  // No other host hears of a cable whose far end has no address.
  std::set<int> unshared;
  Troubles troubles = troubles_;
  for (const Link& link : plan_->mesh.links) {
    const LinkReport* const report =
        is_routed(plan_->mesh, link) ? nullptr : report_->link(link.id);
    if (report == nullptr) continue;
    unshared.insert(link.id);
    if (report->health < LinkHealth::Settling || report->sickness != Sickness::None) {
      troubles[{.link_id = link.id}] = Trouble::Fault;
    }
  }
  const std::int64_t date = system_.clock.date().time_since_epoch().count();
  for (const Notice& notice : notice_timer_.step(troubles, system_.clock.now(), date)) {
    // Each part of a mesh that was cut in two ends what it has begun.
    if (begun_here_.erase(notice.subject) == 0 && !unshared.contains(notice.subject.link_id) &&
        !is_notifier(router_.state(), *plan_->mesh.hosts[plan_->self].address)) {
      continue;
    }
    if (!notice.has_ended) begun_here_.insert(notice.subject);
    write_or_warn(system_.disk, fmt::format("{}/{:020}", paths::kNotices, ++notices_written_),
                  encode_notice(notice));
  }
}

}  // namespace mesh
