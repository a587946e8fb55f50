// What `status` shows of each link.
#pragma once

#include "mesh/health/judge.hpp"
#include "mesh/health/paths.hpp"

namespace mesh::health {

// From all that the inquiry found, before any fault is put under another.
LinkStatus describe_link(const Inquiry& inquiry, const Paths& paths, std::size_t link,
                         const Ends& ends);

}  // namespace mesh::health
