#include "mesh/host/segment_facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/network/segments.hpp"
#include "mesh/os/try_paths.hpp"

namespace mesh {
namespace {

// Those of a family that this host has there too, with the host address of each one's holder.
std::map<IpPrefix, Ipv4> others_addresses(const Segment& segment, const HostPlan& plan) {
  std::map<IpPrefix, Ipv4> others;
  const Host& self = plan.mesh.hosts[plan.self];
  const std::vector<IpPrefix> own = addresses_on(segment, self);
  for (const Host& host : plan.mesh.hosts) {
    for (const IpPrefix& address : addresses_on(segment, host)) {
      if (&host == &self || std::ranges::count(own, address.is_ipv6, &IpPrefix::is_ipv6) == 0) {
        continue;
      }
      others[address] = *host.address;
    }
  }
  return others;
}

void try_addresses(Kernel& kernel, const std::map<IpPrefix, Ipv4>& others,
                   const SegmentDevice& device, SegmentFacts& facts) {
  const int holder = device.bridge_index != 0 ? device.bridge_index : device.index;
  std::vector<IpPrefix> within_reach;
  for (const auto& [address, host] : others) {
    if (kernel.interface_towards(address) != holder) {
      facts.diverted = address_text(address);
    } else if (device.heard.contains(host)) {
      within_reach.push_back(address);
    }
  }
  if (const auto silent = kernel.first_unanswered(within_reach)) {
    facts.blocked = address_text(*silent);
  }
}

// From the host address, since an answer to a link address would keep to its cable.
void try_soft_paths(Kernel& kernel, const HostPlan& plan, const SegmentDevice& device,
                    SegmentFacts& facts) {
  std::vector<ProbePath> paths;
  for (const SoftPath& path : soft_paths(plan.mesh, plan.self)) {
    if (!device.heard.contains(*plan.mesh.hosts[path.host].address)) continue;
    paths.push_back({path.far, device.local, device.index, {}, device.mtu});
  }
  const auto reaches = try_paths(*kernel.open_waiting_socket(), paths, std::chrono::seconds(2));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!reaches[i].works()) facts.blocked = to_string(paths[i].address);
  }
}

// Those that have no other way just now.
std::vector<Use> find_soft_roce_uses(Kernel& kernel, const HostPlan& plan, int interface_index,
                                     const UseTables& tables) {
  std::set<Cidr> addresses;
  for (const SoftPath& path : soft_paths(plan.mesh, plan.self)) {
    const auto route = kernel.route_to(path.far);
    if (route && route->interface_index == interface_index) addresses.insert({path.far});
  }
  std::vector<Use> uses;
  for (const Use& use : find_uses(addresses, plan.mesh, tables)) {
    uses.push_back({.what = use.what, .segment = kRdmaSegment});
  }
  return uses;
}

}  // namespace

std::vector<SegmentFacts> survey_segments(Kernel& kernel, const HostPlan& plan,
                                          bool tries_traffic) {
  std::vector<SegmentFacts> all;
  const DesiredSegments desired = desired_segments(plan);
  if (desired.empty()) return all;
  const SegmentState state = kernel.observe_segments();
  for (const Segment* segment : own_segments(plan)) {
    const DesiredSegment& own = desired.at(interface_of(*segment));
    SegmentFacts& facts = all.emplace_back(SegmentFacts{.name = segment->name, .mtu = own.mtu});
    if (segment->bridge) {
      const auto bridge = state.bridges.find(*segment->bridge);
      facts.lacks_bridge = bridge == state.bridges.end() || !bridge->second.up;
      if (!facts.lacks_bridge) {
        facts.uplink = bridge->second.uplink;
        facts.widest_guest_mtu =
            std::max(bridge->second.widest_mtu, own.addresses.empty() ? 0 : bridge->second.mtu);
      }
    }
    const auto found = state.devices.find(interface_of(*segment));
    const SegmentDevice device = found == state.devices.end() ? SegmentDevice{} : found->second;
    std::ranges::set_difference(own.peers, device.heard, std::back_inserter(facts.unheard));
    if (!device.up || !tries_traffic) continue;
    if (own.has_soft_roce) {
      try_soft_paths(kernel, plan, device, facts);
    } else {
      try_addresses(kernel, others_addresses(*segment, plan), device, facts);
    }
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
  if (const auto tunnel = state.devices.find(kRdmaInterface); tunnel != state.devices.end()) {
    std::ranges::move(find_soft_roce_uses(kernel, plan, tunnel->second.index, tables),
                      std::back_inserter(uses));
  }
  return uses;
}

}  // namespace mesh
