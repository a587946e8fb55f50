#pragma once

#include <vector>

#include "mesh/host/steps.hpp"

namespace mesh {

// Reads this host's. It includes the units of `more_sm_ports`, which have no options file yet.
Installation read_installation(const System& system,
                               const std::vector<sm::Guid>& more_sm_ports = {});

std::vector<int> read_bird_version(const System& system);

}  // namespace mesh
