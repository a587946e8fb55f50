// The network managers that have settings for this host's ports.
#pragma once

#include <filesystem>

#include "mesh/model/evidence.hpp"

namespace mesh {

std::vector<OtherManager> read_managers(const std::filesystem::path& root,
                                        const Surroundings& found);

}  // namespace mesh
