// ibmesh's own nftables table. Failures throw std::runtime_error.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/packet_rule.hpp"

namespace mesh {

// The labels of its rules, and an empty one if the table has none or is dormant. Nothing if the
// kernel has no nftables.
std::optional<std::multiset<std::string>> observe_packet_rules();

// In one transaction. With no rules, the table goes.
void replace_packet_rules(const std::vector<PacketRule>& rules);

}  // namespace mesh
