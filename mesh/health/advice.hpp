// The fixes that differ between distributions.
#pragma once

#include <string>
#include <string_view>

#include "mesh/model/evidence.hpp"

namespace mesh::health {

// Whether it runs that distribution, or one like it.
bool is(const Evidence& host, std::string_view distribution);

std::string how_to_load(const Evidence& host, const std::string& modules);
std::string how_to_get_providers(const Evidence& host);
std::string how_to_change_mode(const Evidence& host, const Port& port, const Card* card);
std::string how_to_stop_sm(const Evidence& host, const SmHolder& holder, const std::string& apply);
std::string how_to_disarm(const OtherManager& manager, const std::string& apply);

}  // namespace mesh::health
