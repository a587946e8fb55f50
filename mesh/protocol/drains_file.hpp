// The stored form of the drains.
#pragma once

#include <string>
#include <string_view>

#include "mesh/model/drains.hpp"

namespace mesh {

std::string encode_drains(const Drains& drains);

// Throws Error, or NewerFormat.
Drains decode_drains(std::string_view text);

}  // namespace mesh
