// From the segments that a host has to those of its plan. They need no ledger: all that is made for
// them bears a mark.
#pragma once

#include <string>
#include <vector>

#include "mesh/model/packet_rule.hpp"
#include "mesh/model/segments.hpp"

namespace mesh {

struct DesiredSegment {
  std::uint32_t vni = 0;
  Ipv4 local{};
  int mtu = 0;
  std::optional<std::string> bridge;
  std::set<Ipv4> peers;
  std::vector<IpPrefix> addresses;
  std::map<IpPrefix, IpPrefix> routes;  // To others' addresses beyond the subnets; and the source.
  std::map<Ipv4, Ipv4> neighbours;
  bool has_soft_roce = false;
};

using DesiredSegments = std::map<std::string, DesiredSegment>;  // By the interface's name.

DesiredSegments desired_segments(const HostPlan& plan);

// Null if it is missing, or if to join it could close a loop through another network.
const Bridge* bridge_to_join(const std::optional<std::string>& name, const SegmentState& state);

struct SegmentStep {
  std::string what;  // As an order.
  SegmentChange change;
};

// Some make others possible, so observe and ask again.
std::vector<SegmentStep> segment_steps(const DesiredSegments& desired, const SegmentState& state);

// A tunnel listens on every interface. These keep all but the mesh's own packets from it.
std::vector<PacketRule> segment_guards(const HostPlan& plan, const Network& network);

// These keep others' packets from the soft-RoCE device, and end its connections to each neighbour
// whose cables are not among the `detoured`.
std::vector<PacketRule> soft_roce_guards(const HostPlan& plan, const std::set<int>& detoured);

}  // namespace mesh
