// The ways in which a topology file names a port of a host.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "mesh/model/port_id.hpp"

namespace mesh {

struct NthPort {
  int n = 1;  // From 1.

  auto operator<=>(const NthPort&) const = default;
};

// A device and its port, or a bare name: an interface, or a device with one port.
struct NamedPort {
  std::string name;  // In lower case. Compare it so: the kernel has names such as ibP1p2s0.
  std::optional<int> number;

  auto operator<=>(const NamedPort&) const = default;
};

using PortSpec = std::variant<NthPort, NamedPort, sm::Guid, MacAddress>;

// A GID or a 20-byte IPoIB address gives the GUID that it ends in.
std::optional<PortSpec> parse_port_spec(std::string_view text);

}  // namespace mesh
