// `rdma_detour`: one more segment, with a soft-RoCE device on it at each host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

inline constexpr const char* kRdmaSegment = "rdma";
inline constexpr const char* kRdmaInterface = "mesh-rdma";
inline constexpr const char* kSoftDevicePrefix = "rxe_mesh_";

inline bool is_rdma_detour(const Segment& segment) { return segment.name == kRdmaSegment; }
bool has_rdma_detour(const Plan& plan);

// For a parallel cable. InfiniBand finds a port by ARP, but RoCE takes only what is sent to an
// address of its own. To give it a second would mislead NCCL and UCX, which choose a GID by that.
inline bool can_stand_in(const Link& link) { return !link.is_ethernet(); }

// A pair of link addresses that soft-RoCE may join. A server thus sees its client under the same
// address as by the card, and need admit no other.
struct SoftPath {
  Ipv4 near{};
  Ipv4 far{};
  std::size_t host = 0;        // The far one.
  std::optional<int> link_id;  // Of the cable that it stands in for. None: they are no neighbours.
};

// One for each of the host's cables to a managed host, and one to each other managed host. Empty
// unless the plan has the detour.
std::vector<SoftPath> soft_paths(const Plan& plan, std::size_t self);

}  // namespace mesh
