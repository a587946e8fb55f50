#pragma once

#include <vector>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// A route that outranks all of the mesh's others, for as long as `apply` is changing those.
struct Pin {
  std::vector<Ipv4> addresses;  // Of one host.
  int link_id = 0;              // The cable to leave by.
  int mtu = 0;                  // Of the smallest cable on the way.
  std::vector<Cidr> networks;   // Behind that host.
};

}  // namespace mesh
