// The ports of the hosts that were asked, and which of them a cable joins.
#pragma once

#include <string>
#include <vector>

#include "mesh/media/ethernet/wires.hpp"

namespace mesh {

struct AskedHost {
  Host host;
  HostFacts facts;
};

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

// Whether a known link may still be in this socket. `facing` is the socket that its other end
// names, if any. Nobody can say which port is that of a host that was not asked, or what lies
// beyond a switch.
bool may_still_hold(const Socket& socket, const Link& link, const Socket* facing,
                    const Host& far_host, bool far_was_asked);

// For a new link in that port, with the settings that the known links share.
Medium medium_for(const Port& port, int link_id, const Plan& known);

// For a new mesh. MPI and UCX take any two ports that share a prefix to reach each other.
void give_each_link_its_prefix(Plan& plan);

}  // namespace mesh
