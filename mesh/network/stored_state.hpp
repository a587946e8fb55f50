// A host's stored files, and how it gets by when one is damaged or missing.
#pragma once

#include <optional>
#include <string>

#include "mesh/model/drains.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

struct StoredPlan {
  HostPlan plan;
  std::string text;
  bool is_spare = false;  // The plan's own file is damaged or missing; this is meshd's copy.
};

// Nothing if none was applied. Throws Error if it is newer, or damaged with no sound spare.
std::optional<StoredPlan> read_stored_plan(Disk& disk);
std::optional<HostPlan> stored_plan(Disk& disk = this_system().disk);

// The same, but a plan that is past saving counts as none.
std::optional<HostPlan> surviving_plan(Disk& disk);

// None if their file is missing or damaged: the other hosts have the list too. Throws NewerFormat.
Drains read_drains(Disk& disk);

std::string sm_options_file(sm::Guid guid);
std::string sm_options(const Plan& plan, const Attachment& cable);

// Writes the spare, or the plan from it, and the subnet managers' options from the plan. Returns
// the paths of those that had been damaged.
std::vector<std::string> mend_from_plan(Disk& disk);

// If the ledger is lost, puts a guess in its place and leaves a mark that says so.
void mend_ledger(const System& system, const std::optional<HostPlan>& plan);

}  // namespace mesh
