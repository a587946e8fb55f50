// Looks the mesh's names up, as any program on this host would.
#pragma once

#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

std::vector<Misnaming> look_up_names(const HostPlan& plan);

}  // namespace mesh
