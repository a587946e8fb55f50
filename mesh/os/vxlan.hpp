// The kernel's side of the segments. Failures throw std::system_error.
#pragma once

#include <optional>

#include "mesh/model/segments.hpp"

namespace mesh {

SegmentState observe_segments();
void make_segment_change(const SegmentChange& change);

// A frame that no bridge passes on. The other hosts' kernels note when its sender was last heard.
void send_beacon(const SegmentDevice& device);

// The interface that the host would send to that address by. Nothing if it has no route.
std::optional<int> interface_towards(const IpPrefix& address);

}  // namespace mesh
