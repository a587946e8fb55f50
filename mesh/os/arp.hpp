// The kernel's ARP entries for a cable's far end. Entries come and go, so neither of these fails.
#pragma once

#include "mesh/base/ipv4.hpp"

namespace mesh {

// Whether the neighbour has answered since the last call; if so, has the kernel ask it again.
bool probe_by_arp(int interface_index, Ipv4 neighbour);

// A reloaded driver gives the far port a new hardware address. Probes renew the entry of its link
// address, but those of its other addresses would lead nowhere for half a minute: this drops them.
void forget_stale_arp(int interface_index, Ipv4 neighbour);

// All that the kernel has learnt there. It asks again, and holds packets back meanwhile.
void forget_arp(int interface_index);

}  // namespace mesh
