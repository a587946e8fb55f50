// Sockets for packets that have an IP header of our own. None ever blocks.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <vector>

#include "mesh/base/error.hpp"
#include "mesh/base/ipv4.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {

// Throws Error without CAP_NET_RAW.
sm::Descriptor open_raw_socket(int protocol);

// A raw socket gets all of its protocol, which would crowd out the packets that matter. This one
// gets only those that have the two `wanted` bytes at that offset after the IP header.
sm::Descriptor open_raw_socket(int protocol, std::uint32_t offset, std::uint16_t wanted);

// By the routes' interface if the index is 0. False if this host's firewall stops it.
bool send_ip(const sm::Descriptor& socket, std::vector<std::uint8_t> packet, int interface_index,
             Ipv4 source, Ipv4 next_hop);

// Probes that wait for a dead neighbour must leave room for the others. Takes CAP_NET_ADMIN.
void enlarge_buffers(const sm::Descriptor& socket);

void set_option(const sm::Descriptor& socket, int level, int name, const auto& value) {
  if (::setsockopt(socket.get(), level, name, &value, sizeof value) != 0) {
    throw_errno("cannot set up a socket for probes");
  }
}

}  // namespace mesh
