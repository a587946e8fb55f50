// meshd but for its signals and its pace: keeps one host as its stored plan says.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "mesh/meshd/prober.hpp"
#include "mesh/meshd/scout.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/protocol/report.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {

class Daemon {
 public:
  explicit Daemon(const System& system) : system_(system) {}

  // Follows the stored plan from the next tick on. If that is unreadable, the old one stands.
  void load_plan();

  // Once every kProbeInterval.
  void tick();

 private:
  void probe();
  bool has_better_path(int link_id);
  Scout& scout(int link_id);
  void reconcile();
  DesiredNetwork desire(const Network& network);
  void reconcile_bird(Repairs& repairs);
  bool awaits_udev(const Interface& interface) const;
  Network observe();
  void publish_report();

  const System& system_;
  std::optional<Reconciler> reconciler_;  // A new one for each plan.

  std::optional<HostPlan> plan_;
  std::string plan_digest_;
  std::string plan_failure_;
  std::string hosts_block_;
  bool files_are_mended_ = false;

  std::map<int, Prober> probers_;  // These three by link id.
  std::map<int, Scout> scouts_;
  std::map<int, Destination> far_hosts_;
  std::set<int> trusted_;
  std::set<int> dead_;
  std::map<int, Deadline> unnamed_since_;  // By interface index.
  std::optional<Deadline> pinned_since_;
  bool bird_is_current_ = false;

  Deadline next_check_;
  std::vector<std::string> problems_;
  std::optional<MeshdReport> report_;  // The last one.
  bool report_is_written_ = false;
};

}  // namespace mesh
