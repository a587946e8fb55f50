// The real CableSocket. It needs CAP_NET_RAW, and throws std::runtime_error.
#pragma once

#include <memory>

#include "mesh/os/cable_socket.hpp"

namespace mesh {

std::unique_ptr<CableSocket> open_cable_socket(int interface_index);

// It is readable while any of those sockets has an urgent echo waiting.
int urgent_packets_descriptor();

}  // namespace mesh
