// Watches all of a host's cables, and says which of them routes may take.
#pragma once

#include <map>
#include <vector>

#include "mesh/meshd/lookout.hpp"
#include "mesh/meshd/prober.hpp"
#include "mesh/meshd/scout.hpp"
#include "mesh/routing/exits.hpp"

namespace mesh {

class Cables {
 public:
  explicit Cables(const System& system) : system_(system) {}

  // Keeps what it knows of the cables that stay. If it throws, nothing has changed.
  void follow(const HostPlan& plan, const Drained& drained, const Network& network);
  void see(const Network& network);

  void tick();  // Once every kProbeInterval.
  void beat();  // Halfway between two ticks.
  void look();  // kLookInterval after any of the others, if it is waiting.
  bool is_waiting() const;

  void reread_carriers();
  void take_notice(const Notice& notice);
  // Tells the far end that the cable has failed, by whatever route is left.
  void give_notice(int link_id);

  const Trust& verdict() const { return verdict_; }
  // The verdict, but with the cables that are only suspected counted as dead.
  Trust wary_verdict() const;
  std::vector<LinkReport> reports() const;

 private:
  bool has_another_way(int link_id) const;
  bool has_better_path(int link_id);
  bool may_stay_drained(int link_id);
  Scout& scout(int link_id);
  ProbePath route_across(int link_id) const;

  const System& system_;
  HostPlan plan_;
  Drained drained_;
  std::map<int, Prober> probers_;  // These five by link id.
  std::map<int, Lookout> lookouts_;
  std::map<int, int> ticks_dead_;
  std::map<int, Scout> scouts_;
  std::map<int, Destination> far_hosts_;
  Trust verdict_;
};

}  // namespace mesh
