// Which Ethernet ports are joined, from what each heard in a roll call.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

struct Tap {
  std::size_t host = 0;
  const Port* port = nullptr;
};

// The ports that hear each other. A direct cable has more than two where a card shows one socket as
// several interfaces, which are then twins.
struct Wire {
  std::vector<Tap> taps;  // In the order of the hosts, and of their ports.
  bool has_switch = false;

  bool reaches(const Port* port) const;
  std::vector<const Port*> ports_on(std::size_t host) const;
  const Tap* first_beyond(std::size_t host) const;  // Null if it leads to no other host.
};

// Each Ethernet port's wire. A host that was not asked is null. The result points into the facts.
std::map<const Port*, Wire> trace_wires(const std::vector<const HostFacts*>& hosts);

}  // namespace mesh
