// `status --watch`.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

// In bits a second, out of that host's port and into it. Nothing if a counter has started anew.
std::optional<std::array<double, 2>> throughput_between(const reply::Counts& earlier,
                                                        const reply::Counts& later, int link_id);

// Calls `draw` each second, for ever, with the latest that is known. No host can hold that up.
[[noreturn]] void watch_mesh(const Plan& plan, const Scope& scope, const std::string& file,
                             const std::function<void(const Judgement&)>& draw);

}  // namespace mesh
