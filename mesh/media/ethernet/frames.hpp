// The frames of a roll call. They hold two random numbers, and no text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

// For local experiments. Some cards keep LLDP to themselves, and some hosts have no IPv6.
inline constexpr std::uint16_t kCallEtherType = 0x88B5;

// A bridge passes the first on, and never the second, which is that of 802.1X.
inline constexpr MacAddress kBroadcast{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
inline constexpr MacAddress kLinkLocal{{0x01, 0x80, 0xc2, 0x00, 0x00, 0x03}};

// A port sends so many to each address, so that a lossy cable is heard too.
inline constexpr int kCallCopies = 8;
inline constexpr std::size_t kMostHeard = 64;  // Ports that one port tells of.

struct Call {
  std::uint64_t round = 0;  // Tells this command's frames from another's.
  std::uint64_t token = 0;  // Stands for the sending port.
};

using CallBytes = std::array<std::uint8_t, 46>;  // The shortest that a frame carries.

CallBytes encode_call(const Call& call);
std::optional<Call> decode_call(std::span<const std::uint8_t> payload);

// Counts a frame that came from the cable, if it is of that round.
void note_call(std::vector<Heard>& heard, std::uint64_t round,
               std::span<const std::uint8_t> payload, bool is_broadcast);

}  // namespace mesh
