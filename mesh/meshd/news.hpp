// What meshd tells the journal when its report or its drains change.
#pragma once

#include <functional>
#include <string>

#include "mesh/model/drains.hpp"
#include "mesh/model/history.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/model/report.hpp"

namespace mesh {

using Announce = std::function<void(EventKind, int link_id, const std::string& message)>;

void announce_changes(const MeshdReport& before, const MeshdReport& now, const Announce& announce);

// They have never been trusted, so no change will tell of them.
void announce_links_never_up(const MeshdReport& report, const Announce& announce);

// Only those of this host and its own cables.
void announce_drains(const HostPlan& plan, const Drains& before, const Drains& now,
                     const Announce& announce);

}  // namespace mesh
