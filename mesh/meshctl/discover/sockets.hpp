// The ports of the hosts that were asked, and which of them a cable joins.
#pragma once

#include <string>
#include <vector>

#include "mesh/media/ethernet/wires.hpp"
#include "mesh/meshctl/discover/discover.hpp"

namespace mesh::discovery {

struct Socket {
  std::string host;
  std::string spelling;  // For the file.
  const Port* port = nullptr;
  Socket* far = nullptr;  // Null unless its cable leads to another such host.
  bool linked = false;
  Wire wire;  // Of an Ethernet port.

  std::string name() const { return host + ':' + spelling; }
};

// They point into each other and into the facts: move them, never copy them.
std::vector<Socket> find_sockets(const std::vector<AskedHost>& asked);

// With its device, interface and identity.
std::string describe(const Socket& socket);

// As "is free, or its far end is off".
std::string why_unlinked(const Socket& socket, const std::vector<Socket>& all);

}  // namespace mesh::discovery
