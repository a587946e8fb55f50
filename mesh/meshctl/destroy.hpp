#pragma once

#include <string>

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/ssh/session.hpp"

namespace mesh {

// The session holds the host's lock.
void destroy_host(Workstation& here, Result& result, const std::string& host, Session& session,
                  bool dry_run);

}  // namespace mesh
