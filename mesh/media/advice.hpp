// The fixes for cards and their drivers, which differ between distributions and media.
#pragma once

#include <string>
#include <string_view>

#include "mesh/model/evidence.hpp"

namespace mesh {

// Whether it runs that distribution, or one like it.
bool is_like(const Evidence& host, std::string_view distribution);

std::string how_to_load(const Evidence& host, const std::string& modules);
std::string how_to_get_providers(const Evidence& host);
std::string how_to_change_mode(const Evidence& host, const Port& port, const Card* card);

std::string how_to_see_errors(const Port& port);

// Why TCP falls short of the port's rate, where nothing that was measured tells.
std::string what_slows_tcp(const Port& port);

}  // namespace mesh
