// The far end of meshctl's ssh: answers requests on standard input until that ends.
#pragma once

#include <optional>
#include <string>

namespace mesh {

// `via` is the value of SSH_CONNECTION, or "local". Without it the agent reads that variable and,
// if it is not root, starts itself again through sudo, which would drop it.
void run_agent(const std::optional<std::string>& via);

}  // namespace mesh
