// Packets that any host answers, with no listener. They need CAP_NET_RAW, and throw Error without
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "mesh/base/deadline.hpp"
#include "mesh/base/ipv4.hpp"

namespace mesh {

struct ProbePath {
  Ipv4 address{};
  Ipv4 source{};
  int interface_index = 0;  // 0: the route's.
  std::optional<Ipv4> via;  // The neighbour to hand it to, whatever the routes say.
  int mtu = 0;
};

// An ICMP echo, or a knock: the first packet of a TCP connection to the discard port. A reset
// answers that too, since a firewall gives silence or an ICMP error.
struct Probe {
  bool knock = false;
  bool full_size = false;
};

// Sees only the answers to its own probes, of which thousands may be unanswered.
struct WaitingSocket {
  virtual ~WaitingSocket() = default;
  virtual Deadline now() = 0;

  // Unfragmented. False if this host's firewall stops it; any other failure is mere silence.
  virtual bool send(const ProbePath& path, Probe probe, std::uint32_t tag) = 0;

  // An answer that has already come is given even after the deadline.
  virtual std::optional<std::uint32_t> receive_by(Deadline deadline) = 0;
};

std::unique_ptr<WaitingSocket> open_waiting_socket();

}  // namespace mesh
