// The files and units that a plan needs on its host, and the steps from what is there to those.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/os/units.hpp"

namespace mesh {

inline constexpr const char* kMeshdUnit = "meshd.service";
inline constexpr const char* kBirdUnit = "ibmesh-bird.service";
inline constexpr const char* kApplyUnit = "ibmesh-apply.service";  // Only its owner enables it.
inline constexpr const char* kOnlineUnit = "ibmesh-online.service";
inline constexpr const char* kModulesUnit = "ibmesh-modules.service";

std::string sm_unit(sm::Guid guid);

// Those of the host's ports on which a mesh-sm is to run.
std::vector<sm::Guid> sm_ports_of(const HostPlan& plan);

// What is on a host now.
struct Installation {
  std::optional<HostPlan> plan;
  std::map<std::string, std::string> files;  // Those of ours that exist, by path.
  std::vector<sm::Guid> sm_ports;            // Those that have an options file, or are enabled.
  std::map<std::string, UnitState> units;    // Ours, and any that the new plan needs.
  bool meshd_follows_plan = false;
  bool has_network_manager = false;
  bool unfinished = false;  // A commit wrote its files, but the daemons may not have read them.
  std::vector<int> bird_version;  // As {2, 0, 12}; empty if there is none.
};

// In the order in which they are taken.
struct Steps {
  std::vector<std::pair<std::string, std::string>> write;  // Path and text; the plan comes first.
  std::vector<std::string> enable;
  std::vector<sm::Guid> retire;      // Ports whose SM is to go.
  std::vector<std::string> restart;  // This and the next are of SMs.
  std::vector<std::string> start;
  bool reload_network_manager = false;
  bool start_meshd = false;
  bool reload_meshd = false;
  bool start_bird = false;
  bool stop_bird = false;  // It is disabled now, and stopped once all hosts have committed.
};

// Throws Error if the host lacks a program or a unit that the plan needs.
Steps steps_towards(const HostPlan& plan, const Installation& present);

// One line for each step; none if the host is as planned.
std::vector<std::string> describe(const Steps& steps);

}  // namespace mesh
