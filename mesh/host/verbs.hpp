// What RDMA programs need of this host: providers for libibverbs, and device files.
#pragma once

#include <filesystem>

#include "mesh/model/evidence.hpp"

namespace mesh {

// With no family of cards, any will do.
bool has_provider(const std::filesystem::path& root, const std::string& family);

bool has_rdma_cm(const std::filesystem::path& root);
std::vector<BadDevice> read_bad_devices(const std::filesystem::path& root,
                                        const std::vector<Port>& ports);

}  // namespace mesh
