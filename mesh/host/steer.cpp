#include "mesh/host/steer.hpp"

#include <set>

#include "mesh/network/stored_state.hpp"
#include "mesh/routing/pins.hpp"

namespace mesh {

void steer(const System& system, const request::Steer& request) {
  const Network network = system.kernel.observe(WhichRoutes::Meshd);
  std::set<Ipv4> replaced{request.released.begin(), request.released.end()};
  std::set<Route> made;
  const auto plan = request.pins.empty() ? std::nullopt : surviving_plan(system.disk);
  for (const Pin& pin : request.pins) {
    replaced.insert(pin.addresses.begin(), pin.addresses.end());
    for (const Cidr behind : pin.networks) replaced.insert(behind.address);
    for (const Route& route : plan ? routes_of(pin, *plan, network) : std::vector<Route>{}) {
      system.kernel.change(change::Add<Route>{route}, network);
      made.insert(route);
    }
  }
  for (const Route& route : network.routes) {
    const bool goes = request.releases_all || replaced.contains(route.destination.address);
    if (is_pin(route) && goes && !made.contains(route)) {
      system.kernel.change(change::Remove<Route>{route}, network);
    }
  }
}

}  // namespace mesh
