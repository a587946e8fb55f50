#include "mesh/model/network.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"

namespace mesh {

const Interface* Network::interface(int index) const {
  const auto found = std::ranges::lower_bound(interfaces, index, {}, &Interface::index);
  return found != interfaces.end() && found->index == index ? &*found : nullptr;
}

const Interface* Network::interface(const PortId& port) const {
  const auto found =
      std::ranges::find_if(interfaces, [&](const Interface& each) { return each.port == port; });
  return found != interfaces.end() ? &*found : nullptr;
}

const Interface* Network::dummy() const {
  const auto found = std::ranges::find(interfaces, kDummyName, &Interface::name);
  return found != interfaces.end() && found->dummy ? &*found : nullptr;
}

bool Network::has(const InterfaceAddress& address) const {
  return std::ranges::binary_search(addresses, address);
}

bool is_ours(const Interface& interface) {
  return interface.dummy && interface.group == kDummyGroup;
}

bool is_ours(const Route& route) {
  return is_meshds(route) || route.protocol == kSegmentProtocol ||
         (route.protocol == RTPROT_BIRD && route.table == kBirdTable);
}

// By the ranges that ibmesh claims, so that an upgrade removes what an earlier release left.
bool is_ours(const RoutingRule& rule) {
  constexpr std::uint32_t kFirstPriority = 7697;
  if (rule.jumps_to != 0) return true;
  if (rule.priority < kFirstPriority || rule.priority > kTransitPriority) return false;
  if (rule.table == RT_TABLE_LOCAL) return !rule.incoming.empty();
  const auto is_among = [&](std::uint32_t first, std::uint32_t count) {
    return rule.table - first < count;
  };
  return is_among(kBirdTable, 8) || is_among(7'700'000, 0x10000) ||
         is_among(transit_table(0), 0x10000);
}

std::string to_string(const Route& route, const Network& network) {
  std::string text = route.type == RTN_UNREACHABLE ? "unreachable " : "";
  if (route.type == RTN_THROW) text = "throw ";
  if (route.type == RTN_LOCAL) text = "local ";
  text += to_string(route.destination);
  const auto add_hop = [&](const NextHop& hop) {
    if (hop.gateway) text += " via " + to_string(*hop.gateway);
    if (const Interface* interface = network.interface(hop.interface_index)) {
      text += " dev " + printable(interface->name);
    }
  };
  add_hop({route.interface_index, route.gateway});
  for (const NextHop& hop : route.spread) {
    text += " nexthop";
    add_hop(hop);
  }
  if (route.table != RT_TABLE_MAIN) text += fmt::format(" table {}", route.table);
  if (route.metric != 0) text += fmt::format(" metric {}", route.metric);
  if (route.mtu != 0) text += fmt::format(" mtu {}", route.mtu);
  return text;
}

std::string to_string(const RoutingRule& rule) {
  std::string text;
  if (rule.from) text += "from " + to_string(*rule.from) + ' ';
  if (rule.to) text += "to " + to_string(*rule.to) + ' ';
  if (!rule.incoming.empty()) text += "iif " + printable(rule.incoming) + ' ';
  if (rule.jumps_to != 0) return fmt::format("{}: {}goto {}", rule.priority, text, rule.jumps_to);
  return fmt::format("{}lookup {}", text.empty() ? "from all " : text, rule.table);
}

std::string lasting_name(const Interface& interface) {
  if (interface.port) return to_string(*interface.port);
  return interface.dummy && interface.name == kDummyName ? kDummyName : "";
}

}  // namespace mesh
