// From a port as the file spells it to one of a host's real ports.
#pragma once

#include <string>
#include <vector>

#include "mesh/model/facts.hpp"
#include "mesh/model/port_spec.hpp"

namespace mesh {

// The ports that `host:1`, `host:2`, ... mean.
std::vector<const Port*> numbered_ports(const std::vector<Port>& ports);

// Null if there is none.
const Port* resolve_port(const PortSpec& spec, const std::vector<Port>& ports);

// Null if the host has none with that identity.
const Port* find_port(const std::vector<Port>& ports, const PortId& id);

// As "mlx4_0/1". An Ethernet port goes by its interface.
std::string device_port(const Port& port);

// As "1 (mlx4_0/1, ib0), 2 (mlx4_0/2, ib1)".
std::string list_ports(const std::vector<Port>& ports);

// As "eno1, enp1s0f0".
std::string list_ethernet_ports(const std::vector<Port>& ports);

// With no file, those that may be meant for the mesh.
std::vector<const Port*> default_ports(const std::vector<Port>& ports);

// The same only for the same machine. Empty if its ports do not tell.
std::string mark_of_machine(const std::vector<Port>& ports);

}  // namespace mesh
