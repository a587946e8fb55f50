// NVMe over fabrics between two hosts of the mesh, as shell functions for one host.
#pragma once

#include <string>
#include <vector>

#include "mesh/model/facts.hpp"

namespace mesh {

// They give a disk one RDMA path for each cable, and behind those a TCP path that takes any detour.
std::string nvme_functions(const HostPlan& plan, const std::vector<Port>& ports);

}  // namespace mesh
