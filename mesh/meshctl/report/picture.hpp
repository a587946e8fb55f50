// The mesh as SVG. Each state has its own sign and its own dashes, so that colour only adds to
// them.
#pragma once

#include <string>

#include "mesh/health/judge.hpp"

namespace mesh {

// It needs the page's styles.
std::string draw_mesh(const Plan& plan, const Judgement& judgement);

// What the signs in that picture mean.
std::string draw_legend(const Plan& plan, const Judgement& judgement);

// The state's sign and its name, as HTML.
std::string state_label(LinkState state);

}  // namespace mesh
