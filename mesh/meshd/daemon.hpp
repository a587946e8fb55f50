// meshd but for its waiting: keeps one host as its stored plan says.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "mesh/meshd/cables.hpp"
#include "mesh/meshd/news.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/alarms.hpp"
#include "mesh/protocol/report.hpp"
#include "mesh/routing/local_repair.hpp"

namespace mesh {

class Daemon {
 public:
  explicit Daemon(
      const System& system, Announce announce = [](auto&&...) {})
      : system_(system), announce_(std::move(announce)), cables_(system) {}

  // Follows the stored plan from its next work on. If that is unreadable, the old one stands.
  void load_plan();

  // Does what is due, and returns when more will be.
  Deadline work();

  void hear(const Alarm& alarm);

  // Takes away the routes that are right only for as long as meshd keeps them in step with BIRD's.
  void stop();

 private:
  void announce_plan(const StoredPlan& stored, const Drains& drains, const Network& network);
  void tick();
  void check();
  void follow_cables();
  void reconcile();
  DesiredNetwork desire(const Network& network);
  void reconcile_bird(Repairs& repairs);
  bool awaits_udev(const Interface& interface) const;
  Network observe();
  void publish_report();

  const System& system_;
  Announce announce_;
  std::optional<Reconciler> reconciler_;  // A new one for each plan.

  std::optional<HostPlan> plan_;
  LocalRepair local_repair_;
  std::string plan_digest_;
  Drains drains_;
  std::string plan_failure_;
  std::string hosts_block_;
  bool files_are_mended_ = false;

  Cables cables_;
  Trust verdict_;                          // What BIRD is told.
  Trust in_force_;                         // What the routes follow, which may be ahead of that.
  std::optional<Network> last_seen_;       // Until meshd changes it.
  std::map<int, Deadline> unnamed_since_;  // By interface index.
  std::optional<Deadline> pinned_since_;
  BirdExits bird_exits_;
  bool bird_is_current_ = false;

  Deadline next_tick_;
  Deadline next_beat_ = Deadline::max();
  Deadline next_look_ = Deadline::max();
  Deadline next_check_;
  std::optional<Deadline> links_are_due_;  // After a start, when those that are not up have failed.
  std::vector<std::string> problems_;
  std::optional<MeshdReport> report_;  // The last one.
  bool report_is_written_ = false;
};

}  // namespace mesh
