// Changes a topology file as a person would: only the lines that must change.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "mesh/model/plan.hpp"

namespace mesh {

// A text that reads as `wanted`, and has every comment of `text`, which must be valid. What goes
// becomes a comment. A new link gets the comments that are given for its id. Throws Error for a
// text that cannot be edited.
std::string edit_topology(std::string_view text, const Plan& wanted,
                          const std::map<int, std::string>& comments = {});

}  // namespace mesh
