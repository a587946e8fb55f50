// What the routes of a host are made from.
#pragma once

#include <cstdint>
#include <map>

#include "mesh/model/plan.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {

// One of the host's cables whose interface can hold routes.
struct Exit {
  int interface_index = 0;
  Cidr near;
  Ipv4 far{};
  int mtu = 0;
  bool trusted = false;
  bool dead = false;  // It carries nothing at all.

  std::uint32_t metric(std::uint32_t base) const { return trusted ? base : base + kDemotion; }
};

using Exits = std::map<int, Exit>;  // By link id.

}  // namespace mesh
