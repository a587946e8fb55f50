#include "mesh/host/removal.hpp"

#include <fmt/format.h>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/installation.hpp"
#include "mesh/host/take_over.hpp"
#include "mesh/network/reconciler.hpp"

namespace mesh {
namespace {

std::vector<std::string> units_where(const Installation& present, bool (*wanted)(UnitState)) {
  std::vector<std::string> names;
  for (const auto& [name, unit] : present.units) {
    if (wanted(unit)) names.push_back(name);
  }
  return names;
}

void remove_units(const System& system, const Installation& present) {
  // One that is waiting to restart is not active, but must be stopped all the same.
  systemctl(system.run, {"stop"},
            units_where(present, [](UnitState unit) { return unit.installed; }));
  systemctl(system.run, {"reset-failed"},
            units_where(present, [](UnitState unit) { return unit.failed; }));
  systemctl(system.run, {"disable"},
            units_where(present, [](UnitState unit) { return unit.enabled; }));
}

void take_network_down(const System& system) {
  std::optional<HostPlan> plan;
  try {
    plan = surviving_plan(system.disk);
  } catch (const NewerFormat&) {
    plan.reset();  // The ledger says all that is needed.
  }
  mend_ledger(system, plan);
  tear_down(system);
  if (system.disk.remove(paths::kNetworkManagerSettings)) reload_network_manager(system.run);
}

void remove_files(Disk& disk) {
  disk.remove(paths::kTopology);
  disk.remove(paths::kPreviousTopology);
  disk.remove(paths::kConfigFolder);  // Unless it holds someone's own files.
  disk.remove_tree(paths::kStateFolder);
}

}  // namespace

Outcome remove_set_up(const System& system, const Surroundings& found, bool dry_run) {
  Disk& disk = system.disk;
  // A machine that only holds someone's topology file has no set-up.
  if (!disk.exists(paths::kStateFolder) &&
      !disk.exists(fmt::format("{}/{}", paths::kEnabledUnits, kMeshdUnit))) {
    return {};
  }
  const Installation present = read_installation(system);
  // A record of a newer release must stop this before it begins.
  unless_damaged([&] { return read_ledger(disk); });
  const auto [taken, record_was_lost] = read_take_over_record(disk, found.ifupdown_files);

  Outcome outcome;
  for (const auto& name : units_where(present, [](UnitState unit) { return unit.enabled; })) {
    outcome.changes.push_back("stop and disable " + name);
  }
  for (const auto& [name, device] : system.kernel.observe_segments().devices) {
    outcome.changes.push_back("remove the segment " + name);
  }
  outcome.changes.emplace_back(
      "remove the mesh's addresses, routes, packet rules, names and files");
  if (taken != Displacement{}) outcome.changes.emplace_back("put back what was taken over");
  if (ledger_was_lost(disk)) outcome.warnings.emplace_back(kLedgerIsLost);
  if (record_was_lost) outcome.warnings.emplace_back(kRecordIsLost);
  if (dry_run) return outcome;

  try {
    remove_units(system, present);
    take_network_down(system);
    const Outcome put = put_back(system, taken);
    std::ranges::copy(put.warnings, std::back_inserter(outcome.warnings));
    // Deleting the record is how its owner gives the rest up.
    std::ranges::copy(put.problems,
                      std::back_inserter(record_was_lost ? outcome.warnings : outcome.problems));
    if (outcome.problems.empty()) {
      remove_files(disk);
    } else {
      outcome.problems.push_back(fmt::format("to give that up, delete {}", paths::kTakenOver));
    }
  } catch (const Refusal& refusal) {
    outcome.problems = refusal.problems;
  } catch (const std::exception& error) {
    outcome.problems.emplace_back(error.what());
  }
  return outcome;
}

}  // namespace mesh
