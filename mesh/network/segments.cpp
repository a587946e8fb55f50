#include "mesh/network/segments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

using namespace segment_change;

void add_route_to(const IpPrefix& other, DesiredSegment& segment) {
  const auto holds_it = [&](const IpPrefix& own) { return own.contains(other); };
  const auto source = std::ranges::find(segment.addresses, other.is_ipv6, &IpPrefix::is_ipv6);
  if (source == segment.addresses.end() || std::ranges::any_of(segment.addresses, holds_it)) return;
  segment.routes[other.alone()] = source->alone();
}

// The kernel makes a GID of an IPv4 address and of its IPv6 form alike. A second copy of the link
// address itself would draw each program that binds to it off the card.
IpPrefix as_ipv6(Ipv4 address) { return *parse_ip_address("::ffff:" + to_string(address)); }

void add_soft_roce(const HostPlan& plan, DesiredSegment& segment) {
  // rp_filter refuses all on an interface with no IPv4 address. RFC 7600 has one for such needs.
  constexpr Cidr kPlaceholder{Ipv4{0xc000'0008}};
  std::set addresses{IpPrefix::from(kPlaceholder)};
  for (const SoftPath& path : soft_paths(plan.mesh, plan.self)) {
    addresses.insert(as_ipv6(path.near));
    segment.neighbours[path.far] = *plan.mesh.hosts[path.host].address;
  }
  segment.addresses.assign(addresses.begin(), addresses.end());
  segment.has_soft_roce = true;
}

bool is_same_tunnel(const SegmentDevice& device, const DesiredSegment& segment) {
  return device.vni == segment.vni && device.local == segment.local;
}

class SegmentSteps {
 public:
  SegmentSteps(const DesiredSegments& desired, const SegmentState& state) : state_(state) {
    for (const auto& [name, segment] : desired) {
      const auto device = state.devices.find(name);
      if (device == state.devices.end()) {
        add("add the segment " + name, AddDevice{name, segment.vni, segment.local});
      } else if (is_same_tunnel(device->second, segment)) {
        set_up(name, device->second, segment);
      }
    }
    // What goes would clash with what comes, and a route needs its source.
    set_all(state.routes, routes_, false);
    set_all(state.addresses, addresses_, false);
    set_all(addresses_, state.addresses, true);
    set_all(routes_, state.routes, true);
    for (const auto& [name, device] : state.devices) {
      if (desired.contains(name) && is_same_tunnel(device, desired.at(name))) continue;
      add("remove the segment " + printable(name), RemoveDevice{device.index});
    }
  }

  std::vector<SegmentStep> steps;

 private:
  void add(std::string what, SegmentChange change) {
    steps.push_back({std::move(what), std::move(change)});
  }

  void set_up(const std::string& name, const SegmentDevice& device, const DesiredSegment& segment) {
    // A guest must not become the host's router.
    Sysctls sysctls{{"ipv6/accept_ra", 0}};
    if (std::ranges::any_of(segment.addresses, &IpPrefix::is_ipv6)) {
      sysctls["ipv6/disable_ipv6"] = 0;
    }
    if (segment.has_soft_roce) sysctls["ipv4/rp_filter"] = 2;
    for (const auto& [sysctl, now] : device.sysctls) {
      if (!sysctls.contains(sysctl) || now == sysctls.at(sysctl)) continue;
      add(fmt::format("set {} of {}", sysctl, name),
          SetDeviceSysctl{name, sysctl, sysctls.at(sysctl)});
    }
    for (const Ipv4 peer : segment.peers) {
      if (device.peers.contains(peer)) continue;
      add(fmt::format("extend {} to {}", name, to_string(peer)),
          Set<Peer>{{device.index, peer}, true});
    }
    for (const Ipv4 peer : device.peers) {
      if (segment.peers.contains(peer)) continue;
      add(fmt::format("withdraw {} from {}", name, to_string(peer)),
          Set<Peer>{{device.index, peer}, false});
    }
    const Bridge* const bridge = bridge_to_join(segment.bridge, state_);
    const int bridge_index = bridge != nullptr ? bridge->index : 0;
    if (!device.up || device.mtu != segment.mtu || device.bridge_index != bridge_index) {
      add(fmt::format("set {} up with MTU {}{}", name, segment.mtu,
                      bridge != nullptr ? ", as a port of " + *segment.bridge : ""),
          SetLink{device.index, segment.mtu, bridge_index});
    }
    if (segment.has_soft_roce && device.up) set_up_soft_roce(name, device, segment);
    // What arrives on a port of a bridge counts as the bridge's.
    const int holder = bridge != nullptr ? bridge_index : device.index;
    for (const IpPrefix& address : segment.addresses) addresses_.insert({holder, address});
    for (const auto& [to, source] : segment.routes) routes_.insert({holder, to, source});
  }

  void set_up_soft_roce(const std::string& name, const SegmentDevice& device,
                        const DesiredSegment& segment) {
    if (!state_.rdma_interfaces.contains(device.index)) {
      add("add a soft-RoCE device to " + name, AddSoftRoce{name, device.local});
    }
    for (const auto& [address, host] : device.neighbours) {
      if (segment.neighbours.contains(address)) continue;
      add(fmt::format("remove the neighbour {} from {}", to_string(address), name),
          Set<Neighbour>{{device.index, address, host, device.vni}, false});
    }
    for (const auto& [address, host] : segment.neighbours) {
      if (device.neighbours.contains(address) && device.neighbours.at(address) == host) continue;
      add(fmt::format("add the neighbour {} to {}", to_string(address), name),
          Set<Neighbour>{{device.index, address, host, device.vni}, true});
    }
  }

  static std::string name_of(const SegmentAddress& address) {
    return "the segment address " + to_string(address.prefix);
  }
  static std::string name_of(const SegmentRoute& route) {
    return "the segment route to " + to_string(route.destination);
  }

  template <typename Entry>
  void set_all(const std::set<Entry>& all, const std::set<Entry>& but, bool is_wanted) {
    for (const Entry& entry : all) {
      if (but.contains(entry)) continue;
      add((is_wanted ? "add " : "remove ") + name_of(entry), Set<Entry>{entry, is_wanted});
    }
  }

  const SegmentState& state_;
  std::set<SegmentAddress> addresses_;
  std::set<SegmentRoute> routes_;
};

}  // namespace

DesiredSegments desired_segments(const HostPlan& plan) {
  DesiredSegments all;
  const Host& self = plan.mesh.hosts[plan.self];
  for (const Segment* segment : own_segments(plan)) {
    DesiredSegment& desired =
        all[interface_of(*segment)] = {.vni = vni_of(*segment),
                                       .local = *self.address,
                                       .mtu = *smallest_mtu(plan) - kSegmentOverhead,
                                       .bridge = segment->bridge,
                                       .addresses = addresses_on(*segment, self)};
    for (const Host& host : plan.mesh.hosts) {
      if (&host == &self || !segment->spans(host)) continue;
      desired.peers.insert(*host.address);
      for (const IpPrefix& address : addresses_on(*segment, host)) add_route_to(address, desired);
    }
    if (is_rdma_detour(*segment)) add_soft_roce(plan, desired);
  }
  return all;
}

const Bridge* bridge_to_join(const std::optional<std::string>& name, const SegmentState& state) {
  const auto bridge = name ? state.bridges.find(*name) : state.bridges.end();
  return bridge != state.bridges.end() && bridge->second.uplink.empty() ? &bridge->second : nullptr;
}

std::vector<SegmentStep> segment_steps(const DesiredSegments& desired, const SegmentState& state) {
  return SegmentSteps{desired, state}.steps;
}

std::vector<PacketRule> segment_guards(const HostPlan& plan, const Network& network) {
  if (plan.mesh.segments.empty()) return {};
  std::vector<int> cables{0};  // No interface has that index, and a set may not be empty.
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface && carries_transit(plan.mesh, cable.link)) cables.push_back(interface->index);
  }
  std::vector<Ipv4> hosts;
  for (const Host& host : plan.mesh.hosts) {
    if (host.managed()) hosts.push_back(*host.address);
  }
  const std::string not_by_cable = fmt::format("iif != {{ {} }}", fmt::join(cables, ", "));
  const std::string any_host = set_of(hosts);
  const auto drop = [&](Chain chain, const std::string& terms) {
    return PacketRule{chain, fmt::format("udp dport {} {} drop", kSegmentPort, terms)};
  };
  return {drop(Chain::Arriving, not_by_cable), drop(Chain::Arriving, "ip saddr != " + any_host),
          drop(Chain::Arriving, "ip daddr != " + to_string(*plan.mesh.hosts[plan.self].address)),
          drop(Chain::Arriving, fmt::format("udp sport > {}", kLastSourcePort)),
          drop(Chain::Passing, fmt::format("ip daddr {} {}", any_host, not_by_cable))};
}

std::vector<PacketRule> soft_roce_guards(const HostPlan& plan, const std::set<int>& detoured) {
  constexpr int kRocePort = 4791;
  constexpr int kDatagramOpcode = 0x64;
  if (!has_rdma_detour(plan.mesh)) return {};
  std::vector<PacketRule> rules{{Chain::Passing, fmt::format(R"(oifname "{}" udp dport {} drop)",
                                                             kRdmaInterface, kRocePort)}};
  std::vector<Ipv4> on_cards;
  for (const SoftPath& path : soft_paths(plan.mesh, plan.self)) {
    if (path.link_id && !detoured.contains(*path.link_id)) on_cards.push_back(path.far);
  }
  if (on_cards.empty()) return rules;
  // The connection manager's datagrams pass, so that the end which gives up first tells the other.
  // To remove the device would be quicker, but NVMe would then delete its controller.
  rules.push_back(
      {Chain::Arriving, fmt::format(R"(iifname "{}" ip saddr {} udp dport {} @th,64,8 != {} drop)",
                                    kRdmaInterface, set_of(on_cards), kRocePort, kDatagramOpcode)});
  return rules;
}

}  // namespace mesh
