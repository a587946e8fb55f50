#include "mesh/host/rerouting.hpp"

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/network/holds.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/units.hpp"
#include "mesh/protocol/drains_file.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kMeshdPatience = 10s;
constexpr auto kOspfPatience = 30s;

bool shows_holds(const MeshdReport& report, const HostPlan& plan, const std::set<PortId>& ports) {
  return std::ranges::all_of(attachments(plan), [&](const Attachment& cable) {
    const LinkReport* const link = report.link(cable.link.id);
    return link != nullptr && link->held == ports.contains(cable.port);
  });
}

}  // namespace

void set_drains(const System& system, const Drains& drains) {
  read_drains(system.disk);  // Throws, rather than write over those of a newer release.
  system.disk.replace(paths::kDrains, encode_drains(drains));
  systemctl(system.run, {"reload"}, {kMeshdUnit});
  const auto is_followed = [&] {
    const auto report = read_meshd_report(system.disk);
    return report && report->drains_serial == drains.serial;
  };
  if (!comes_true(system, is_followed, 30s)) {
    throw Error("meshd does not take up the drains", "see `journalctl -u meshd` there");
  }
}

void hold_ports(const System& system, const std::set<PortId>& ports) {
  if (ports.empty() && !system.disk.exists(paths::kHolds)) return;
  write_held_ports(system, ports);
  if (read_meshd_report(system.disk)) systemctl(system.run, {"reload"}, {kMeshdUnit});
}

bool await_routes(const System& system) {
  const auto plan = surviving_plan(system.disk);
  if (!plan || !meshd_follows_stored_plan(system.disk)) return false;
  const std::set<PortId> held = read_held_ports(system);
  const auto have_settled = [&] {
    const auto report = read_meshd_report(system.disk);
    return report && report->settled && shows_holds(*report, *plan, held);
  };
  return comes_true(system, have_settled,
                    plan->mesh.routing == Routing::Bird ? kOspfPatience : kMeshdPatience);
}

void stop_bird(const System& system) {
  const UnitState bird = read_units(system.run, {kBirdUnit}).at(kBirdUnit);
  if (bird.active && !await_routes(system)) {
    throw Error("its BIRD is left running, since meshd's routes have not settled",
                "see `journalctl -u meshd` there");
  }
  // One that is waiting to restart is not active, but must be stopped all the same.
  if (bird.installed) systemctl(system.run, {"stop"}, {kBirdUnit});
}

}  // namespace mesh
