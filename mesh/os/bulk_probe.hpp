// TCP hands a card many segments as one packet, and a card or driver that fails to cut it up passes
// every single probe. This sends such a packet, to a port that answers with a reset.
#pragma once

#include <vector>

#include "mesh/os/probe.hpp"

namespace mesh {

// For each path: whether a segment passes alone, and never as a part of several. Each path must
// name an Ethernet interface, and have carried a probe just now. It needs CAP_NET_RAW.
std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths);

}  // namespace mesh
