#pragma once

#include "mesh/model/facts.hpp"

namespace mesh {

// Fills in an InfiniBand port's `near` and `far`, as far as they answer. It only reads, and needs
// root.
void ask_firmware(Port& port);

}  // namespace mesh
