// The evidence that lies in files.
#pragma once

#include <filesystem>
#include <vector>

#include "mesh/model/evidence.hpp"

namespace mesh {

// From /sys, /proc, /etc and /usr under `root`. It has an entry for each port, in their order.
Evidence read_machine(const std::filesystem::path& root, const std::vector<Port>& ports);

}  // namespace mesh
