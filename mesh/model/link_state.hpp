// What hosts tell each other of their cables. Hosts and cables go by their addresses, which mean
// the same to hosts that hold different plans.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// From the best to the worst.
enum class Liveness : std::uint8_t {
  Up,
  Settling,  // It answers, but has not done so for long.
  ArpOnly,   // In connected mode, ARP passes also while the connection that carries IP is broken.
  Down,
};

// A cable between two hosts that have addresses, as the host at one end sees it.
struct EndState {
  Ipv4 near{};
  Ipv4 far{};
  Ipv4 neighbour{};  // The far host's own address.
  std::uint16_t link_id = 0;
  std::uint16_t mtu = 0;
  Liveness liveness = Liveness::Up;
  std::uint8_t loss_percent = 0;  // 0 unless it is sick.
  bool loses_large = false;
  bool is_held = false;  // An apply is about to set it up anew.
  bool is_drained = false;
  bool has_adjacency = true;       // The two ends' meshds hear each other on it.
  bool neighbour_forwards = true;  // Others' TCP comes through the far host.
  bool is_stub = false;            // The far host is unmanaged, so paths only end there.
  bool avoids_rdma = false;        // Only with `rdma_detour`.

  auto operator<=>(const EndState&) const = default;
};

// Only the host itself writes this. Of two, the greater is the later.
struct HostState {
  Ipv4 host{};
  std::uint64_t version = 0;
  bool is_drained = false;
  bool is_leaving = false;
  bool sends_tests = true;  // Its firewall lets its transit tests out.
  std::vector<EndState> ends;
  std::int64_t started = 0;  // When its meshd did, in Unix time.

  auto operator<=>(const HostState&) const = default;
};

using MeshState = std::map<Ipv4, HostState>;  // By host.

}  // namespace mesh
