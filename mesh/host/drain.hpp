#pragma once

#include "mesh/model/drains.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// Stores them, and returns once meshd has changed the routes to suit. Throws Error.
void set_drains(const System& system, const Drains& drains);

}  // namespace mesh
