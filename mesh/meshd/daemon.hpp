// meshd but for its waiting: keeps one host as its stored plan says.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "mesh/meshd/news.hpp"
#include "mesh/meshd/notices.hpp"
#include "mesh/meshd/router.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/alarms.hpp"
#include "mesh/protocol/report.hpp"

namespace mesh {

class Daemon {
 public:
  explicit Daemon(
      const System& system, Announce announce = [](auto&&...) {})
      : system_(system), announce_(std::move(announce)), router_(system) {}

  // Follows the stored plan from its next work on. If that is unreadable, the old one stands.
  void load_plan();

  // Does what is due, and returns when more will be.
  Deadline work();

  // Call `work` next.
  void hear(const Alarm& alarm);

  // Whether it has set the host up, as far as it could. It first listens to its neighbours.
  bool has_started() const { return report_.has_value(); }

  // Asks the others to send nothing through this host, which may be about to shut down. Go on
  // working until it has left.
  void leave();
  bool has_left() const;

 private:
  void announce_plan(const StoredPlan& stored, const Drains& drains, const Network& network);
  void follow_router();
  void keep_house();
  void check();
  void reconcile();
  void reconcile_segments(bool is_guarded, Repairs& repairs);
  void reconcile_bird(Repairs& repairs);
  bool awaits_udev(const Interface& interface) const;
  Network observe();
  void publish_report();
  void publish_states();
  void publish_notices();

  const System& system_;
  Announce announce_;
  std::optional<Reconciler> reconciler_;  // A new one for each plan.

  std::optional<HostPlan> plan_;
  std::string plan_digest_;
  Drains drains_;
  std::string plan_failure_;
  std::string hosts_block_;
  bool files_are_mended_ = false;

  Router router_;
  std::optional<Network> last_seen_;
  std::map<int, Deadline> unnamed_since_;  // By interface index.
  bool has_moved_traffic_ = false;         // Since the last full check.
  bool bird_is_current_ = false;
  std::uint64_t checked_view_ = 0;  // The router's, when BIRD's routes were last looked at.
  std::uint64_t bird_view_ = 0;     // The last that those were found to agree with.

  Deadline next_housekeeping_;
  Deadline next_check_;
  std::optional<Deadline> links_are_due_;  // After a start, when those that are not up have failed.
  std::optional<Deadline> leaves_by_;
  std::vector<std::string> problems_;
  std::optional<MeshdReport> report_;  // The last one.
  bool report_is_written_ = false;

  std::optional<std::uint64_t> published_view_;
  Troubles troubles_;  // In that view.
  NoticeTimer notice_timer_;
  std::set<Subject> begun_here_;
  std::uint64_t notices_written_ = 0;
};

}  // namespace mesh
