// Whether the mesh can do without a cable or a host.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "mesh/model/answer.hpp"

namespace mesh {

using HostPair = std::pair<std::size_t, std::size_t>;

// Two hosts whose traffic needs `entry`, which is one of `drains`. All hosts that were asked must
// hold the plan.
std::optional<HostPair> pair_cut_off_by(const Drain& entry, const Drains& drains, const Plan& plan,
                                        const HostAnswers& answers);

// By index: those that meshd at both ends trusts.
std::vector<std::size_t> steady_links(const Plan& plan, const HostAnswers& answers);

}  // namespace mesh
