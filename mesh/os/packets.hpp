// The bytes of probes and of their answers, each with its IP header.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mesh/os/cable_socket.hpp"
#include "mesh/os/probe.hpp"

namespace mesh {

inline constexpr std::uint16_t kDiscardPort = 9;

// `id` tells one sender's probes from another's, and `number` one of its probes from the next. A
// knock's number is its source port.
std::vector<std::uint8_t> make_probe(const ProbePath& path, Probe probe, std::uint16_t id,
                                     std::uint16_t number);

// From the middle of a connection that does not exist. Its IP header is complete.
std::vector<std::uint8_t> make_stray_segment(const ProbePath& path, std::uint16_t port, int size);

struct ProbeAnswer {
  Ipv4 from{};
  std::uint16_t number = 0;
};

// Nothing if the packet answers no probe with that id. Its first kAnswerBytes will do.
std::optional<ProbeAnswer> read_answer(std::span<const std::uint8_t> packet, std::uint16_t id);
inline constexpr std::size_t kAnswerBytes = 80;

// meshd's echoes have this id. One with a message has one of these codes, which a user's ping
// socket cannot send, and the highest TTL, which no packet has that was forwarded.
inline constexpr std::uint16_t kCableEchoId = 7702;
inline constexpr std::uint8_t kRoutineCode = 77;
inline constexpr std::uint8_t kUrgentCode = 78;

// Of an echo or a transit test.
std::vector<std::uint8_t> make_cable_packet(const CablePacket& packet);
std::optional<CablePacket> read_cable_packet(std::span<const std::uint8_t> bytes);

// These have no IP header.
std::vector<std::uint8_t> make_arp_request(const CablePacket& request, std::uint16_t hardware_type,
                                           std::span<const std::byte> own_address);
std::optional<CablePacket> read_arp(std::span<const std::uint8_t> bytes);

}  // namespace mesh
