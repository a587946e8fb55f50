// This host's InfiniBand cards, as the PCI bus shows them.
#pragma once

#include <filesystem>

#include "mesh/model/evidence.hpp"

namespace mesh {

std::vector<Card> read_cards(const std::filesystem::path& root);

// Only the address and the PCIe link of the function that has this folder in sysfs.
Card read_slot(const std::filesystem::path& folder);

}  // namespace mesh
