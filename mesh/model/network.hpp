// A host's IPv4 network as plain values: both what is there and what should be.
#pragma once

#include <linux/rtnetlink.h>

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// The marks on what ibmesh makes. docs/routes.md explains each.
inline constexpr const char* kDummyName = "mesh0";
inline constexpr std::uint32_t kDummyGroup = 7700;  // And the segments'.
inline constexpr std::uint8_t kRouteProtocol = 77;
inline constexpr std::uint8_t kSegmentProtocol = 78;
inline constexpr std::uint32_t kBirdTable = 7700;  // And the priority of its rule.
inline constexpr std::uint32_t kHintTable = 7702;  // No rule uses this one.
inline constexpr std::uint32_t kCableTable = 7703;
inline constexpr std::uint32_t kLocalPriority = 7700;
inline constexpr std::uint32_t kTransitPriority = 7701;

// For the packets that come from that neighbour.
constexpr std::uint32_t transit_table(int host_id) {
  return 77'000'000 + static_cast<std::uint32_t>(host_id);
}

// By name under net.ipv4.conf.<interface>. kTso is kept with them, though ethtool sets it.
using Sysctls = std::map<std::string, int>;
inline constexpr const char* kTso = "tso";

struct Interface {
  int index = 0;
  std::string name;
  std::optional<PortId> port;  // Only for a port's own interface, not a child or a bond.
  bool dummy = false;
  std::uint32_t group = 0;
  bool up = false;
  bool carrier = false;  // Never while it is down.
  int mtu = 0;
  std::optional<Mode> mode;
  Sysctls sysctls;  // Those that ibmesh may set.
  std::uint64_t received_packets = 0;
  int max_mtu = 0;  // 0: it states no limit.
  std::vector<std::string> alternative_names;

  bool operator==(const Interface&) const = default;
};

// What else an address may have. ibmesh's own have none of it.
struct AddressDetails {
  std::uint8_t scope = RT_SCOPE_UNIVERSE;
  std::string label;  // Such as eth0:1. Empty: the interface's name.
  std::optional<Ipv4> broadcast;
  std::uint32_t metric = 0;
  bool has_prefix_route = true;
  std::optional<std::uint32_t> seconds_left;  // Of a lease.
};

struct InterfaceAddress {
  int interface_index = 0;
  Cidr cidr;
  std::optional<Ipv4> peer;  // Of a point-to-point address, which ibmesh itself never makes.
  AddressDetails details;

  // As for the kernel, the details do not tell two addresses apart.
  auto identity() const { return std::tie(interface_index, cidr, peer); }
  auto operator<=>(const InterfaceAddress& other) const { return identity() <=> other.identity(); }
  bool operator==(const InterfaceAddress& other) const { return identity() == other.identity(); }
};

struct NextHop {
  int interface_index = 0;
  std::optional<Ipv4> gateway;

  auto operator<=>(const NextHop&) const = default;
};

struct Route {
  std::uint32_t table = RT_TABLE_MAIN;
  Cidr destination;
  std::uint32_t metric = 0;
  std::uint8_t type = RTN_UNICAST;
  std::uint8_t scope = RT_SCOPE_UNIVERSE;
  std::uint8_t protocol = kRouteProtocol;
  int interface_index = 0;  // 0: none.
  std::optional<Ipv4> gateway;
  std::optional<Ipv4> source;
  int mtu = 0;  // 0: the interface's.
  bool onlink = false;
  bool partial = false;  // It has more than these members hold, so it could not be put back.
  std::vector<NextHop>
      spread;  // Instead of one interface and gateway: each flow takes one of these.

  auto operator<=>(const Route&) const = default;
};

struct RoutingRule {
  std::uint32_t priority = 0;
  std::uint32_t table = 0;
  std::string incoming;  // An interface's name. Empty: any.
  std::optional<Cidr> from;
  std::optional<Cidr> to;
  // Instead of a table: the priority at which to go on. Only ibmesh's own rules show this.
  std::uint32_t jumps_to = 0;
  bool has_other_terms =
      false;  // It picks its packets by more than these members, or is no look-up.

  auto operator<=>(const RoutingRule&) const = default;
};

// Interfaces are sorted by index, and the other lists by value.
struct Network {
  std::vector<Interface> interfaces;
  std::vector<InterfaceAddress> addresses;
  std::vector<Route> routes;
  std::vector<RoutingRule> rules;
  bool forwards = false;  // net.ipv4.ip_forward, which ibmesh never sets.
  // The routes of kHintTable. They are kept apart, as no packet takes them.
  std::vector<Route> hints;
  int hash_policy = 0;  // net.ipv4.fib_multipath_hash_policy

  // Null if there is none.
  const Interface* interface(int index) const;
  const Interface* interface(const PortId& port) const;
  const Interface* dummy() const;  // The one called mesh0.

  bool has(const InterfaceAddress& address) const;
  bool operator==(const Network&) const = default;
};

// Whether ibmesh, or its BIRD, made it. An address bears no mark; the ledger lists ours.
bool is_ours(const Interface& interface);
bool is_ours(const Route& route);
bool is_ours(const RoutingRule& rule);
inline bool is_meshds(const Route& route) { return route.protocol == kRouteProtocol; }

// In the words of `ip route` and `ip rule`.
std::string to_string(const Route& route, const Network& network);
std::string to_string(const RoutingRule& rule);

// What names an interface for good: its port's identity, or "mesh0". Empty for any other.
std::string lasting_name(const Interface& interface);

}  // namespace mesh
