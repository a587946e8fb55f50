// The meshes that stories happen to.
#pragma once

#include <string_view>

#include "tests/simulation/mesh/world.hpp"

namespace mesh::sim {

// As a link's settings in a topology file.
inline constexpr std::array<std::string_view, 3> kMedia{"medium: ethernet", "mode: datagram",
                                                        "mode: connected"};

// From cables such as "ab bc ca".
Site site_of(std::string_view cables, std::string_view medium);

Site draw_site(Dice& dice);

// A line for each cable.
std::string describe(const Site& site);

}  // namespace mesh::sim
