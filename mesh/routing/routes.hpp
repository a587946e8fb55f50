// Which cables lead where, from the plan alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "mesh/model/drains.hpp"
#include "mesh/model/host_plan.hpp"

namespace mesh {

// The kernel takes the lowest metric that has carrier. Parallel cables add their rank to it.
inline constexpr std::uint32_t kPinMetric = 500;
inline constexpr std::uint32_t kBalanceMetric = 900;
inline constexpr std::uint32_t kShortestMetric = 1000;
inline constexpr std::uint32_t kDetourMetric = 2000;
inline constexpr std::uint32_t kBirdMetric = 3000;
inline constexpr std::uint32_t kDrainPenalty = 5000;     // Added while a cable is drained.
inline constexpr std::uint32_t kDemotion = 10000;        // Added while a cable is not trusted.
inline constexpr std::uint32_t kTurnBackMetric = 15000;  // On a ring, behind any cable that lives.
inline constexpr std::uint32_t kUnreachableMetric = 20000;
inline constexpr std::uint32_t kUnusedMetric = kUnreachableMetric + 1;

// One way to leave this host for another.
struct Way {
  std::size_t link = 0;       // Index into Plan::links: one of this host's cables.
  std::size_t next_host = 0;  // At that cable's far end.
  std::uint32_t metric = 0;
  int mtu = 0;  // Of the smallest cable that it may cross.

  bool detour() const { return metric >= kDetourMetric; }
};

struct Destination {
  std::size_t host = 0;
  std::vector<Ipv4> addresses;  // Its host address, then its address on each of its cables.
  std::vector<Way> ways;        // Best first.
};

// For each host: its host address if it has one, then its address on each of its cables.
std::vector<std::vector<Ipv4>> addresses_by_host(const Plan& plan);

// Every address that this host may send into the mesh lies in one of these.
std::set<Cidr> mesh_networks(const HostPlan& own_plan);

// Its host address, and the networks behind it.
std::vector<Cidr> prefixes_of(const Host& host);

// Every managed host that meshd itself routes to: all with `static`, the neighbours with `bird`.
std::vector<Destination> destinations(const HostPlan& plan, const Drained& drained = {});

// A way through a neighbour to a neighbour of that.
struct Transit {
  std::size_t link = 0;  // One of this host's cables.
  std::size_t host = 0;  // Where it ends.
  int mtu = 0;
};

// All that routes take, now or after a failure.
std::vector<Transit> transits(const HostPlan& plan, const Drained& drained = {});

// The largest packet that every path between managed hosts carries. Empty if there is no such path.
std::optional<int> smallest_mtu(const HostPlan& plan);

}  // namespace mesh
