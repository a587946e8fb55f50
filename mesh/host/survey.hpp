// Gathers this host's facts. It changes nothing and runs no program, so that `status` is quick.
#pragma once

#include "mesh/host/platform.hpp"
#include "mesh/model/facts.hpp"
#include "mesh/network/stored_state.hpp"

namespace mesh {

// Ethernet ports are listed if they are asked for, or if the host's plan has such links.
HostFacts survey_host(const System& system, Platform& platform, bool with_ethernet = false);

// With the trials of its traffic, if it may send them. They come first, so that what cuts them
// short shows in the facts.
HostFacts try_and_survey_host(const System& system, Platform& platform, bool with_ethernet = false);

// Without a plan that can be read, meshd's routes tell which networks are the mesh's.
std::vector<Use> survey_uses(const System& system, Platform& platform,
                             const std::optional<HostPlan>& plan);

// These two give nothing if meshd is not running.
std::optional<MeshdReport> read_meshd_report(Disk& disk = this_system().disk);
std::vector<HostState> read_shared_states(Disk& disk);

// Whether meshd is running and has taken up the stored plan.
bool meshd_follows_stored_plan(Disk& disk);

}  // namespace mesh
