// This host's part in a roll call: which of its Ethernet ports may be set up and sent on.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mesh/host/platform.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

// The mesh's own ports, and those that the request names. A name that the stored plan has means the
// port that it meant then, unless that is gone.
std::vector<const Port*> ports_asked_for(const request::Listen& request,
                                         const std::vector<Port>& ports,
                                         const std::optional<HostPlan>& plan);

// `connection` is the value of SSH_CONNECTION.
std::unique_ptr<Listener> join_roll_call(const request::Listen& request,
                                         std::string_view connection);

}  // namespace mesh
