// What the mesh promises, checked against the fabric after each change to a kernel or a cable.
// Every limit and every allowance is in promises.cpp.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/mesh/fabric.hpp"

namespace mesh::sim {

class Promises {
 public:
  Promises(Stage& stage, const Fabric& fabric);

  // From now on. The mesh has long been at rest, and its plan has that many of the first cables.
  void begin(bool balances, std::size_t planned);

  void see_conditions_change();
  void see_routes_change(std::size_t host, Cidr destination);
  void see_run_of_losses(std::size_t cable);
  void see_demotion(std::size_t host, int link_id);

  // What the operator has asked for.
  void set_planned(std::size_t cable, bool is_in_every_plan);
  void see_drain(std::size_t cable) { cables_[cable].was_drained = true; }
  void see_edit(std::size_t cable) { cables_[cable].was_edited = true; }

  void judge_all();
  void breach(std::string_view kind, std::string_view text);
  const std::optional<std::string>& violation() const { return violation_; }

 private:
  // One thing that may be wrong with a cable or a host. Harm is the share of packets lost, and more
  // for what is worse than any loss.
  struct Ailment {
    std::optional<Duration> memory;  // How long it is feared once over. None: its limit.
    double harm = 0;
    Time since;  // When it began or ended.
    double former_harm = 0;
    Time feared_until;

    bool set(double present, Time now);  // Returns whether it has begun.
    double feared(Time now) const;
  };

  struct CableRecord {
    Ailment failed;  // By a fault.
    Ailment out;     // For whatever reason.
    Ailment lossy;
    Ailment loses_large;
    Ailment unplanned;
    Ailment unproven;  // It is out, or nothing there answers in connected mode.
    bool was_sick = false;
    bool was_drained = false;
    bool was_edited = false;
  };

  struct HostRecord {
    Ailment unmanned;
    Ailment mute;  // Nothing there answers an echo.
    Ailment filters;
    bool was_troubled = false;
  };

  // The TCP packets from one host's address to another's.
  struct Flow {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t hash = 0;
    Path path;
    std::optional<Path> last_delivered;
    Time excused_until;
  };

  using Harms = std::array<std::array<double, kMostHosts>, kMostHosts>;

  void record_host(std::size_t host);
  bool record_cable(std::size_t cable);
  void excuse_flows_without_spare(std::size_t cable);

  void follow(Flow& flow);
  void judge(Flow& flow);
  void judge_again_soon();
  void require_direct(const Flow& flow);
  bool visits(const Flow& flow, std::size_t host) const;

  bool is_sound(std::size_t cable) const;
  bool is_still_promised(const Flow& flow) const;
  bool meets_failure(const Path& path) const;
  double feared_harm(std::size_t cable) const;
  double feared_harm(const Path& path) const;
  double known_harm(const Path& path) const;
  double known_sickness(std::size_t cable) const;
  bool is_known_to_filter(std::size_t host) const;
  Time failure_is_known(std::size_t cable, std::size_t to_host);
  Time watched_since(End end) const;
  bool is_manned(std::size_t host) const;
  bool is_manned(const Path& path) const;
  Harms least_harms(const auto& of_cable, const auto& of_transit) const;
  const Harms& dependable_harms();

  Stage& stage_;
  const Fabric& fabric_;
  std::vector<CableRecord> cables_;
  std::vector<HostRecord> hosts_;
  std::vector<Flow> flows_;
  Time excused_until_;  // After the latest clean failure.
  std::optional<std::pair<Time, Harms>> dependable_;
  bool will_judge_again_ = false;
  std::optional<std::string> violation_;
};

}  // namespace mesh::sim
