#pragma once

#include <optional>

#include "mesh/model/host_plan.hpp"

namespace mesh {

struct ModuleNeeds {
  bool infiniband = true;
  bool thunderbolt = false;
};

// With no plan, those of InfiniBand.
ModuleNeeds modules_for(const std::optional<HostPlan>& plan);

// Loads those of the kernel modules that a mesh host needs and lacks. Returns whether that may
// have brought new devices.
bool load_missing_modules(const ModuleNeeds& needs);

// Whether there is a card that is, or may prove to be, in InfiniBand mode.
bool may_have_infiniband();

// Waits a bounded time for udev to name new devices.
void await_udev();

}  // namespace mesh
