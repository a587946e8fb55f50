// What an agent finds when it looks at its host's ports.
#pragma once

#include <memory>

#include "mesh/host/platform.hpp"
#include "tests/simulation/mesh/machine.hpp"

namespace mesh::sim {

// For one connection to that host.
std::unique_ptr<Platform> platform_of(const Fabric& fabric, Machine& machine, std::size_t host);

}  // namespace mesh::sim
