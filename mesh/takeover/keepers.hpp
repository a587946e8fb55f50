// The programs that hold a plan's ports, or would claim them at a reload or the next boot.
#pragma once

#include <string>
#include <vector>

#include "mesh/takeover/obstacles.hpp"

namespace mesh {

inline constexpr std::string_view kNetworkdPrefix = "00-ibmesh-";
inline constexpr const char* kFrrUnit = "frr.service";
inline constexpr const char* kFrrRunning = "its running configuration";

// What keeps a unit from running, and systemd-networkd off the interface that a line of its
// [Match] section describes.
Displacement hold_back(const std::string& unit);
Displacement hide_from_networkd(const std::string& name, std::string_view match);

// The network managers that have a claim on one port's interface. `planned` are the plan's
// interfaces, which may share a line with it.
std::vector<Obstacle> other_managers(const PortId& port, const std::string& interface,
                                     const std::vector<std::string>& planned,
                                     const Surroundings& found);

// By all their names.
std::vector<std::string> planned_interfaces(const HostPlan& plan, const Surroundings& found);

// Those of each port, its subnet manager, and FRR.
std::vector<Obstacle> other_keepers(const HostPlan& plan, const Surroundings& found);

// The Thunderbolt ports outside the plan that a take-over would disturb.
std::vector<Obstacle> other_thunderbolt_ports(const HostPlan& plan, const Surroundings& found);

}  // namespace mesh
