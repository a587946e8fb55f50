// Stories of outages that ibmesh has had.
#pragma once

#include <span>
#include <string_view>

#include "tests/simulation/mesh/world.hpp"

namespace mesh::sim {

struct NamedStory {
  std::string_view name;
  std::string_view cables;  // As site_of takes them.
  void (*play)(World&);
};

std::span<const NamedStory> named_stories();

}  // namespace mesh::sim
