// The rules of ibmesh's own nftables table. They accept nothing: a packet that passes them still
// meets the host's firewall. docs/routes.md explains each.
#pragma once

#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// What the host does of its own accord. A rule that asks about connections would turn their
// tracking on, at a cost to every packet.
struct Tracking {
  bool picks_up = false;    // It tracks connections, also those that it first sees in mid-stream.
  bool translates = false;  // It tracks them and forwards, and so may masquerade.
};

Tracking read_tracking(Disk& disk);

std::vector<PacketRule> desired_packet_rules(const HostPlan& plan, Tracking tracking);

}  // namespace mesh
