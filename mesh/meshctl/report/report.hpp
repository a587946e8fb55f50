#pragma once

#include <cstdint>
#include <string>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/events/events.hpp"

namespace mesh {

// One HTML page that needs nothing else, and holds no script.
std::string write_page(const Plan& plan, const Judgement& judgement, const MeshHistory& history,
                       std::int64_t now);

}  // namespace mesh
