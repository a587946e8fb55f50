// Carries out a displacement on this host, and undoes it.
#pragma once

#include <map>
#include <string>

#include "mesh/model/outcome.hpp"
#include "mesh/os/system.hpp"
#include "mesh/takeover/displacement.hpp"

namespace mesh {

// The new text of each file that it edits, by path.
std::map<std::string, std::string> edited_files(const System& system,
                                                const Displacement& displacement);

// Has other managers let go, and removes their routes and addresses. Ours should be in place first.
void release_interfaces(const System& system, const Displacement& displacement);

// Does all that it can. What it could not put back is a problem, but text that someone else has
// changed since is theirs, and only warned of.
Outcome put_back(const System& system, const Displacement& displacement);

}  // namespace mesh
