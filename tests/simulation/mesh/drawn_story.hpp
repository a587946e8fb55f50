// Faults and commands drawn by chance, at any moment and in any overlap.
#pragma once

#include "tests/simulation/mesh/world.hpp"

namespace mesh::sim {

void play_drawn_story(World& world, Dice dice);

}  // namespace mesh::sim
