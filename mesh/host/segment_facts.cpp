#include "mesh/host/segment_facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/network/segments.hpp"

namespace mesh {
namespace {

std::string first_diverted(Kernel& kernel, const Segment& segment, const DesiredSegment& own,
                           const SegmentDevice& device) {
  const int holder = device.bridge_index != 0 ? device.bridge_index : device.index;
  for (const auto& [host, addresses] : segment.addresses) {
    for (const IpPrefix& address : addresses) {
      if (addresses == own.addresses ||
          std::ranges::count(own.addresses, address.is_ipv6, &IpPrefix::is_ipv6) == 0) {
        continue;
      }
      if (kernel.interface_towards(address) != holder) return address_text(address);
    }
  }
  return {};
}

}  // namespace

std::vector<SegmentFacts> survey_segments(Kernel& kernel, const HostPlan& plan) {
  std::vector<SegmentFacts> all;
  const DesiredSegments desired = desired_segments(plan);
  if (desired.empty()) return all;
  const SegmentState state = kernel.observe_segments();
  for (const Segment* segment : own_segments(plan)) {
    const DesiredSegment& own = desired.at(interface_of(*segment));
    SegmentFacts& facts = all.emplace_back(SegmentFacts{.name = segment->name, .mtu = own.mtu});
    if (segment->bridge) {
      const auto bridge = state.bridges.find(*segment->bridge);
      facts.lacks_bridge = bridge == state.bridges.end();
      if (!facts.lacks_bridge) {
        facts.uplink = bridge->second.uplink;
        facts.widest_guest_mtu = bridge->second.widest_mtu;
      }
    }
    const auto found = state.devices.find(interface_of(*segment));
    const SegmentDevice device = found == state.devices.end() ? SegmentDevice{} : found->second;
    std::ranges::set_difference(own.peers, device.heard, std::back_inserter(facts.unheard));
    if (device.up) facts.diverted = first_diverted(kernel, *segment, own, device);
  }
  return all;
}

std::vector<Use> find_segment_uses(Kernel& kernel, const HostPlan& plan, const UseTables& tables) {
  std::vector<Use> uses;
  const auto segments = own_segments(plan);
  if (segments.empty()) return uses;
  const SegmentState state = kernel.observe_segments();
  for (const Segment* segment : segments) {
    const Bridge* const bridge = bridge_to_join(segment->bridge, state);
    if (bridge != nullptr && bridge->guests > 0) {
      uses.push_back({.what = fmt::format("{} joins {} to others", *segment->bridge,
                                          count_of(bridge->guests, "guest")),
                      .segment = segment->name});
    }
    std::ranges::move(find_uses_of(*segment, tables), std::back_inserter(uses));
  }
  return uses;
}

}  // namespace mesh
