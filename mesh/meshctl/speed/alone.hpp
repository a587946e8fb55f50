// `speed --local`. Nothing can start the far end's part, so the same command runs there too.
#pragma once

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/speed/speed.hpp"

namespace mesh {

// What this host sends on each of its links, or on that one. Both ends go through their links by
// id, so each test finds its other half.
std::vector<LinkSpeed> measure_alone(std::optional<int> link_id, int seconds, Result& result);

}  // namespace mesh
