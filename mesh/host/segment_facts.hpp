// What a host tells of its segments.
#pragma once

#include <vector>

#include "mesh/host/uses.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

std::vector<SegmentFacts> survey_segments(Kernel& kernel, const HostPlan& plan, bool tries_traffic);

// The guests on their bridges, and all that uses their addresses.
std::vector<Use> find_segment_uses(Kernel& kernel, const HostPlan& plan, const UseTables& tables);

}  // namespace mesh
