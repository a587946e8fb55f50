// What one host stores: all that it needs to boot and recover with no other host's help.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// What `apply` settled for one link, by asking the cards.
struct Wiring {
  std::array<std::optional<PortId>, 2> ports;  // By end. Always known for the plan's own host.
  std::optional<Mode> mode = Mode::Datagram;   // None on Ethernet.
  int mtu = 2044;
  bool has_twins = false;  // At one end at least, a second interface hears this cable.

  bool operator==(const Wiring&) const = default;
};

// Holds facts, not routes: each release derives those afresh, so an upgrade needs no `apply`.
struct HostPlan {
  Plan mesh;
  std::vector<Wiring> wiring;  // One for each of mesh.links.
  std::size_t self = 0;        // Index into mesh.hosts; a managed host.
  std::string digest;          // Of the topology: equal on all hosts that hold the same one.

  bool operator==(const HostPlan&) const = default;
};

// Whether the host was given this topology. It may still run BIRD where the topology routes
// statically, since `routing: auto` once meant `bird` on a ring; the next `apply` ends that.
bool holds_topology(const HostPlan& stored, const Plan& topology);

// One of the host's own cables, seen from its side. It refers into the plan.
struct Attachment {
  const Link& link;
  const Wiring& wiring;
  const Endpoint& near;
  const Endpoint& far;
  std::size_t side;  // Of the near end.
  PortId port;
};

// In the order of the links.
std::vector<Attachment> attachments(const HostPlan& plan);

// The Ethernet port that a name in the file stood for when the plan was applied.
std::optional<PortId> ethernet_port_named(const HostPlan& plan, std::string_view spelling);

// Whether `parallel: balance` would have them share the load. They are indexes of links.
bool are_equal_parallels(const HostPlan& plan, std::size_t one, std::size_t other);

// Whether one of the host's own cables is in that port.
bool has_port(const HostPlan& plan, const PortId& port);

}  // namespace mesh
