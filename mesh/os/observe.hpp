// Reads this host's network from the kernel. It needs no privilege; failures throw
// std::system_error.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "mesh/os/netlink.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

inline constexpr const char* kHashPolicyFile = "/proc/sys/net/ipv4/fib_multipath_hash_policy";

// The kernel's table of local addresses is left out.
Network observe_network(WhichRoutes which = WhichRoutes::All);

// Without their modes. An identity that two Ethernet interfaces share is neither's.
std::vector<Interface> observe_interfaces();

// The indexes of those that a default route leaves by, in any table and of either family.
std::set<int> default_route_interfaces();

// The names of those that any route leads out of, or that have an address.
std::set<std::string> routed_interfaces();

// Without its mode, or an Ethernet port's identity. Its carrier is the driver's, which events can
// trail by a second.
std::optional<Interface> observe_interface(int index);

// How the kernel would now send a program's packet. Nothing if it would refuse.
std::optional<Route> route_to(Ipv4 address);

// Tells whether the network may have changed in a way that matters to meshd.
class NetworkEvents {
 public:
  NetworkEvents();

  // Since the last call. Never blocks.
  bool any();

 private:
  NetlinkSocket socket_;
};

}  // namespace mesh
