#include "mesh/meshd/daemon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshd/bird_control.hpp"
#include "mesh/meshd/log.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/routing/bird_config.hpp"
#include "mesh/routing/pins.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// For what sends no event: /etc/hosts, the IPoIB mode and some sysctls.
constexpr auto kCheckInterval = 2s;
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

// By the id of each cable that routes take.
std::map<int, Destination> far_hosts(const HostPlan& plan) {
  std::map<int, Destination> all;
  for (const Destination& destination : destinations(plan)) {
    for (const Way& way : destination.ways) {
      if (way.next_host == destination.host) all[plan.mesh.links[way.link].id] = destination;
    }
  }
  return all;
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

void log_news(const MeshdReport& before, const MeshdReport& now) {
  for (const LinkReport& link : now.links) {
    const LinkReport* old = before.link(link.id);
    if (link.sickness != Sickness::None && (!old || old->sickness != link.sickness)) {
      log_warning("link {} is sick: {}", link.id, to_string(link.sickness));
    }
    if (old && old->demotions < link.demotions) {
      log_warning("link {} is demoted: {}", link.id,
                  link.health == LinkHealth::Settling ? "sick" : to_string(link.health));
    } else if (link.health == LinkHealth::Steady && (!old || old->health != link.health)) {
      log_info("link {} is steady", link.id);
    }
  }
  for (const std::string& problem : now.problems) {
    if (std::ranges::count(before.problems, problem) == 0) log_warning("{}", problem);
  }
}

}  // namespace

void Daemon::load_plan() {
  next_check_ = {};
  try {
    auto stored = read_stored_plan(system_.disk);
    if (!stored) throw Error("there is none", "apply a topology file to this host");
    HostPlan& plan = stored->plan;
    files_are_mended_ = mend_files(system_, plan);
    const Network network = observe();
    std::map<int, Prober> fresh;
    std::set<int> planned;
    for (const Attachment& cable : attachments(plan)) {
      const int id = cable.link.id;
      planned.insert(id);
      if (!probers_.contains(id) || !probers_.at(id).probes(cable)) {
        fresh.try_emplace(id, system_, cable, network);
      }
    }
    std::erase_if(probers_, [&](const auto& old) { return !planned.contains(old.first); });
    fresh.merge(probers_);
    probers_ = std::move(fresh);
    far_hosts_ = far_hosts(plan);
    std::erase_if(scouts_, [&](const auto& old) { return !planned.contains(old.first); });
    hosts_block_ = hosts_block(names_on(plan.mesh, plan.self));
    plan_ = std::move(plan);
    plan_digest_ = digest(stored->text);
    plan_failure_.clear();
    pinned_since_.reset();
    reconciler_.emplace(system_);
    log_info("following plan {}", plan_digest_);
  } catch (const std::runtime_error& failure) {
    plan_failure_ = fmt::format("cannot follow {}: {}", paths::kPlan, failure.what());
  }
}

void Daemon::tick() {
  probe();
  if (system_.kernel.has_changed() || system_.clock.now() >= next_check_) {
    if (!plan_failure_.empty()) load_plan();  // Its cause may have passed.
    if (plan_ && !files_are_mended_) files_are_mended_ = mend_files(system_, *plan_);
    reconcile();
    next_check_ = system_.clock.now() + kCheckInterval;
    report_is_written_ = false;
  }
  publish_report();
}

void Daemon::probe() {
  for (auto& [id, prober] : probers_) prober.tick();
  std::set<int> trusted;
  std::set<int> dead;
  for (auto& [id, prober] : probers_) {
    if (!prober.is_sick()) scouts_.erase(id);
    prober.shun(prober.is_sick() && has_better_path(id));
    // In connected mode a lossy cable is silent now and then, yet better than a dead detour.
    const bool is_last_resort =
        prober.limps() && scouts_.contains(id) && scouts_.at(id).finds_no_way();
    if ((prober.answers() || is_last_resort) && !prober.is_shunned()) trusted.insert(id);
    if (!trusted.contains(id) && prober.report().health < LinkHealth::Settling) dead.insert(id);
  }
  if (trusted == trusted_ && dead == dead_) return;
  trusted_ = std::move(trusted);
  dead_ = std::move(dead);
  reconciler_->forgive();
  next_check_ = {};
}

// Than a sick cable. It is asked once each tick, and keeps that cable's scout going.
bool Daemon::has_better_path(int link_id) {
  if (!far_hosts_.contains(link_id)) return false;
  const Prober& cable = probers_.at(link_id);
  const Destination& far = far_hosts_.at(link_id);
  ProbePath path{.address = far.addresses.front(),
                 .source = *plan_->mesh.hosts[plan_->self].address};
  for (const Way& way : far.ways) {
    const Prober& other = probers_.at(plan_->mesh.links[way.link].id);
    if (&other == &cable || !other.answers() || other.is_shunned()) continue;
    if (!way.detour()) {
      if (!other.is_sick()) return true;
      if (is_better(other.sickness().harm(), cable.sickness(), cable.is_shunned())) return true;
      continue;
    }
    path.interface_index = other.path().interface_index;
    path.via = other.path().address;
    path.mtu = way.mtu;
    return scout(link_id).recommends(path, cable.sickness(), cable.is_shunned());
  }
  if (plan_->mesh.routing == Routing::Bird) {
    path.mtu = *smallest_mtu(*plan_);
    return scout(link_id).tolerates(path, cable.sickness());
  }
  scouts_.erase(link_id);
  return false;
}

Scout& Daemon::scout(int link_id) {
  if (!scouts_.contains(link_id)) scouts_.emplace(link_id, system_.kernel.open_probe_socket());
  return scouts_.at(link_id);
}

void Daemon::reconcile() {
  Repairs repairs;
  if (!plan_failure_.empty()) repairs.problems.push_back(plan_failure_);
  try {
    if (plan_) {
      const Network network = reconciler_->reconcile(
          [&] { return observe(); }, [&](const Network& now) { return desire(now); }, repairs);
      for (auto& [id, prober] : probers_) prober.see(network);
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
  DesiredNetwork desired = desired_network(*plan_, network, trusted_, dead_);
  const Deadline now = system_.clock.now();
  if (std::ranges::none_of(network.routes, is_pin)) {
    pinned_since_.reset();
  } else if (!pinned_since_) {
    pinned_since_ = now;
  }
  if (pinned_since_ && now - *pinned_since_ > kPinLifetime) std::erase_if(desired.routes, is_pin);
  return desired;
}

void Daemon::reconcile_bird(Repairs& repairs) {
  if (plan_->mesh.routing != Routing::Bird) return;
  const std::string config = bird_config(*plan_, trusted_);
  if (bird_is_current_ && system_.disk.read(paths::kBirdConfig) == config) return;
  const auto configure = [&] {
    system_.disk.replace(paths::kBirdConfig, config);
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
  MeshdReport report{plan_digest_, {}, problems_};
  for (const auto& [id, prober] : probers_) report.links.push_back(prober.report());
  if (report == report_ && report_is_written_) return;
  log_news(report_.value_or(MeshdReport{}), report);
  report_is_written_ = true;
  try {
    system_.disk.replace(paths::kMeshdReport, encode_report(report));
  } catch (const std::system_error& failure) {
    if (report != report_) log_warning("{}", failure.what());
  }
  report_ = std::move(report);
}

}  // namespace mesh
