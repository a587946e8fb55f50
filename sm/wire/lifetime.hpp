// PacketLifeTime: a packet is taken to live 4.096 us x 2^N at most. A reliable connection waits
// twice that, and its card's own delay, before it sends a lost packet again.
#pragma once

#include <cstdint>

namespace sm {

// What Linux gives RoCE on the same cards. With OpenSM's 18, each loss stalls a connection for 2 s.
inline constexpr std::uint8_t kDefaultPacketLifetime = 16;

// The field has six bits, but the timeouts that clients derive from it have five.
inline constexpr std::uint8_t kMaxPacketLifetime = 31;

}  // namespace sm
