#pragma once

#include "mesh/model/surroundings.hpp"

namespace mesh {

// Reads what others have set up on this host. It needs root to see their processes.
Surroundings read_surroundings();

std::map<std::string, std::string> read_frr_files();  // Text, by path.
bool is_frr_held_back();

}  // namespace mesh
