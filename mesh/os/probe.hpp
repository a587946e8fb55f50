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

// One end's word to the other that their cable has failed. Anyone could forge it, so it only makes
// the receiver try the cable at once.
struct Notice {
  Ipv4 from{};
  int link_id = 0;
};

// Never blocks, and sees only the answers to its own probes.
struct ProbeSocket {
  virtual ~ProbeSocket() = default;

  // Unfragmented. False if this host's firewall stops it; any other failure is mere silence.
  virtual bool send(const ProbePath& path, Probe probe, std::uint32_t tag) = 0;

  virtual void send_notice(const ProbePath& path, int link_id) = 0;

  // The tag of a probe that was answered.
  virtual std::optional<std::uint32_t> receive() = 0;
};

// The same for a command, which can afford to wait, and may have thousands of probes unanswered.
struct WaitingSocket {
  virtual ~WaitingSocket() = default;
  virtual Deadline now() = 0;
  virtual bool send(const ProbePath& path, Probe probe, std::uint32_t tag) = 0;

  // An answer that has already come is given even after the deadline.
  virtual std::optional<std::uint32_t> receive_by(Deadline deadline) = 0;
};

std::unique_ptr<ProbeSocket> open_probe_socket();
std::unique_ptr<WaitingSocket> open_waiting_socket();

}  // namespace mesh
