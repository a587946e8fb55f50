// What an apply does to the cables that carry traffic now.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/answer.hpp"

namespace mesh {

using Holds = std::map<std::size_t, std::set<PortId>>;  // By index of the host.

struct ChangeImpact {
  Holds holds;                        // The ports whose cables may stop passing packets.
  std::vector<std::string> warnings;  // Of all that may interrupt traffic, or weaken the mesh.
};

ChangeImpact assess_impact(const Plan& next, const std::vector<Wiring>& wiring,
                           const HostAnswers& answers);

}  // namespace mesh
