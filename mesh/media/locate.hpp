// Lays the planned links over what the hosts reported.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "mesh/media/ethernet/wires.hpp"
#include "mesh/model/answer.hpp"
#include "mesh/model/fault.hpp"

namespace mesh {

// It points into the answers.
struct FoundEnd {
  std::string name;                 // As the file has it: "node1:2".
  const HostFacts* host = nullptr;  // Null if the host was not asked, or did not answer.
  const Port* port = nullptr;       // Null, too, if the host has no such port that can be used.
  const Port* seen = nullptr;       // The port, whether it can be used or not.
  std::optional<Fault> fault;       // Why the host has none to use.
  std::optional<PortId> id;         // The port's, or else the one that the file spells out.
  std::optional<Wiring> applied;    // This link in the host's stored plan, ends in today's order.
  Wire wire;                        // What an Ethernet port is joined to, as far as was heard.

  // An Ethernet port of the running mesh may come and go, as Thunderbolt's does with its cable.
  bool is_absent() const { return host != nullptr && seen == nullptr && !fault; }
  bool is_missing() const { return seen == nullptr && fault; }
};

struct FoundLink {
  std::array<FoundEnd, 2> ends;
  std::optional<Wiring> applied;  // As either end, or else any host, has stored it.
};

// One for each of plan.links. A link that was applied before keeps its ports while they exist.
std::vector<FoundLink> locate_links(const Plan& plan, const HostAnswers& answers);

// Null without evidence, or for a port that is on no PCI card.
const Card* card_of(const Port& port, const HostAnswer& host);

// The faults of those of a host's `ends` whose port is not there, and of spare ports that may
// explain them.
std::vector<Fault> explain_missing_ports(const Plan& plan, std::size_t host,
                                         const HostAnswer& answer,
                                         const std::vector<const FoundEnd*>& ends);

}  // namespace mesh
