// Planned moves of traffic: the agent tells meshd what to avoid, and waits for the routes.
#pragma once

#include <set>

#include "mesh/model/drains.hpp"
#include "mesh/model/port_id.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// Stores them, and returns once meshd has read them. Throws Error.
void set_drains(const System& system, const Drains& drains);

// In the place of any that were held. It does not wait.
void hold_ports(const System& system, const std::set<PortId>& ports);

// Waits a bounded time for meshd to have acted on the holds, and its neighbours too. Returns
// whether they have.
bool await_routes(const System& system);

// For a host whose plan no longer needs it. Throws Error if meshd's routes cannot yet stand in.
void stop_bird(const System& system);

}  // namespace mesh
