// meshd's packets on one cable. They are read ahead of the host's firewall, so that one which drops
// ping hides nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mesh/base/ipv4.hpp"

namespace mesh {

inline constexpr int kEchoHeaders = 28;  // IP's and ICMP's.
inline constexpr int kLongestMessage = 1400;

struct CablePacket {
  enum class Kind {
    Echo,  // The far kernel answers it, unless a firewall stops that.
    EchoReply,
    ArpRequest,
    ArpReply,
    TransitTest,  // The first packet of a TCP connection, for the far host to forward.
  };

  Kind kind = Kind::Echo;
  Ipv4 from{};
  Ipv4 to{};
  std::uint16_t number = 0;  // Of an echo, and of its reply.
  // These three are an echo's. One that is received has a message only if root on the far host sent
  // it, and zeros may follow that message.
  int size = 0;            // The least that the whole packet is to have.
  bool is_urgent = false;  // It wakes the far meshd, which reads any other at its next probe.
  std::vector<std::uint8_t> message;

  bool operator==(const CablePacket&) const = default;
};

// Never blocks.
struct CableSocket {
  virtual ~CableSocket() = default;

  // Hands it to that neighbour unfragmented, whatever the routes say. False if this host's firewall
  // stops it; any other failure is mere silence.
  virtual bool send(const CablePacket& packet, Ipv4 neighbour) = 0;

  // Urgent echoes have a queue of their own.
  virtual std::optional<CablePacket> receive(bool urgent) = 0;
};

}  // namespace mesh
