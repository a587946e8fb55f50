// A host's routes, as docs/routes.md lists them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"
#include "mesh/routing/next_hops.hpp"

namespace mesh {

// The kernel takes the lowest metric that has carrier. Each further cable adds its rank to it.
inline constexpr std::uint32_t kSoftRoceMetric = 800;
inline constexpr std::uint32_t kBalanceMetric = 900;
inline constexpr std::uint32_t kChosenMetric = 1000;
inline constexpr std::uint32_t kStandbyMetric = 2000;
inline constexpr std::uint32_t kBirdMetric = 3000;
inline constexpr std::uint32_t kDemotion = 10000;
inline constexpr std::uint32_t kIdleSoftRoceMetric = 15000;
inline constexpr std::uint32_t kUnreachableMetric = 20000;
inline constexpr std::uint32_t kUnusedMetric = kUnreachableMetric + 1;

// All that meshd has decided.
struct Choices {
  std::map<Ipv4, NextHops> next_hops;  // By destination host.
  // As planned. The kernel takes these by itself when a carrier goes, even with no daemon.
  Ways standby;
  std::set<int> trusted;  // The host's own cables, by link id.
  std::set<int> dead;
  std::set<int> rdma_detoured;  // No cable to their far host is to carry RDMA.
};

// Sorted, and only by the interfaces that could hold them now.
std::vector<Route> desired_routes(const HostPlan& plan, const Network& network,
                                  const Choices& choices);

// Whether a cable is in use already, under an earlier meshd or a set-up made by hand.
bool is_in_use(const Attachment& cable, const Network& network);

// The host's other cables to the same managed neighbour, by id.
std::vector<int> parallels_of(const Attachment& cable, const HostPlan& plan);

// Whether packets to the cable's far address can go another way.
bool has_standby(const Attachment& cable, const HostPlan& plan);

}  // namespace mesh
