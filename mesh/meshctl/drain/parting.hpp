// Whether the mesh can do without a cable or a host.
#pragma once

#include <optional>
#include <utility>

#include "mesh/model/answer.hpp"

namespace mesh {

using HostPair = std::pair<std::size_t, std::size_t>;

// Two hosts whose traffic needs `entry`, which is one of `drains`. All hosts that were asked must
// hold the plan.
std::optional<HostPair> parted_by(const Drain& entry, const Drains& drains, const Plan& plan,
                                  const HostAnswers& answers);

// As meshd on that host has it, however sick the link is.
bool hears_far_end(const HostFacts& host, int link_id);

}  // namespace mesh
