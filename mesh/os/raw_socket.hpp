#pragma once

#include <cstdint>

#include "sm/os/descriptor.hpp"

namespace mesh {

// A raw socket gets all of its protocol, which would crowd out the packets that matter. This one
// gets only those that have the two `wanted` bytes at that offset after the IP header. What it
// sends must have an IP header. It never blocks, and throws Error without CAP_NET_RAW.
sm::Descriptor open_raw_socket(int protocol, std::uint32_t offset, std::uint16_t wanted);

}  // namespace mesh
