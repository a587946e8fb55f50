#pragma once

#include <cstdint>
#include <optional>

#include "sm/wire/ids.hpp"
#include "sm/wire/lifetime.hpp"

namespace sm {

// What the operator asks of one subnet manager.
struct Settings {
  Guid guid{};
  std::optional<Lid> lid;  // Without these, LIDs are kept or chosen.
  std::optional<Lid> peer_lid;
  SubnetPrefix prefix = kDefaultPrefix;
  std::optional<std::uint8_t> priority;  // Without it: 14, and 15 while master.
  std::uint64_t sm_key = 1;              // OpenSM's default. It ignores an SM with another key.
  std::uint8_t packet_lifetime = kDefaultPacketLifetime;
  bool verbose = false;
};

}  // namespace sm
