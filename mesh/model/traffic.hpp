// What came of sending packets along one path.
#pragma once

#include <optional>
#include <string>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// What came back. A full-size packet and TCP together show that a path works.
struct Reach {
  bool small = false;  // Any packet.
  bool full_size = false;
  bool tcp = false;
  bool arp = false;           // Asked only of a neighbour that answers nothing else.
  bool stopped_here = false;  // This host's own firewall lets no TCP out that way.
  bool loses_bulk = false;    // Though it works: what TCP leaves the card to cut up is lost.

  bool works() const { return full_size && tcp; }
};

struct Trial {
  enum class Path {
    Cable,    // To the far end's address on the link.
    Route,    // To a host's address, the way that a program's packets go.
    Transit,  // Through the link's far host to a neighbour of that, whether in use or in reserve.
  };

  Path path = Path::Cable;
  int link_id = 0;  // Of the cable that it left by. 0: the route leads off the mesh, or nowhere.
  int host_id = 0;
  int size = 0;
  Reach reach;
  // For a route that leads off the mesh. The priority is that of a rule which uses the table.
  std::string interface;
  unsigned table = 0;
  unsigned priority = 0;
  // If it came from the host's address among its guests. It is then a Transit, even to a neighbour.
  std::optional<Cidr> network;
};

}  // namespace mesh
