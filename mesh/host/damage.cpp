#include "mesh/host/damage.hpp"

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/takeover/ifupdown.hpp"
#include "mesh/takeover/keepers.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

// One that is newer, or that this user may not read, is not known to be.
bool is_damaged(const auto& decode) try {
  return !unless_damaged(decode);
} catch (const std::runtime_error&) {
  return false;
}

bool copy_is_damaged(Disk& disk, const Plan& plan) try {
  const std::string copy = disk.read(paths::kTopology).value_or("");
  if (copy != write_topology(plan)) read_topology(copy, paths::kTopology);
  return false;
} catch (const InvalidTopology&) {
  return true;
} catch (const std::system_error&) {
  return false;
}

Displacement traces_of_take_over(Disk& disk,
                                 const std::map<std::string, std::string>& ifupdown_files) {
  Displacement found;
  // Someone's own file may have the same name.
  const auto add_if_there = [&](const Displacement& ours) {
    if (disk.read(ours.edits.front().path) == ours.edits.front().after) merge(found, ours);
  };
  for (const auto& folder : disk.list("/etc/systemd/system")) {
    if (folder.extension() == ".d") add_if_there(hold_back(folder.stem()));
  }
  for (const auto& file : disk.list("/etc/systemd/network")) {
    const std::string name = file.stem();
    if (!name.starts_with(kNetworkdPrefix)) continue;
    const std::string text = disk.read(file).value_or("");
    for (const std::string_view line : split(text, "\n")) {
      add_if_there(hide_from_networkd(name.substr(kNetworkdPrefix.size()), line));
    }
  }
  for (const auto& [path, text] : ifupdown_files) merge(found, {.edits = edits_in(path, text)});
  return found;
}

}  // namespace

std::vector<std::string> damaged_files(Disk& disk, const StoredPlan& stored) {
  std::vector<std::string> damaged;
  if (stored.is_spare) damaged.emplace_back(paths::kPlan);
  if (ledger_was_lost(disk)) damaged.emplace_back(paths::kLedger);
  if (disk.exists(paths::kTakenOver) &&
      is_damaged([&] { return decode_displacement(disk.read(paths::kTakenOver).value_or("")); })) {
    damaged.emplace_back(paths::kTakenOver);
  }
  if (copy_is_damaged(disk, stored.plan.mesh)) damaged.emplace_back(paths::kTopology);
  return damaged;
}

bool ledger_was_lost(Disk& disk) {
  // meshd reports only once it has written one.
  const bool is_missing = !disk.exists(paths::kLedger) && disk.exists(paths::kMeshdReport) &&
                          disk.exists(paths::kSparePlan);
  return is_missing || disk.exists(paths::kLostLedger) ||
         is_damaged([&] { return read_ledger(disk); });
}

TakeOverRecord read_take_over_record(Disk& disk,
                                     const std::map<std::string, std::string>& ifupdown_files) {
  const auto text = disk.read(paths::kTakenOver);
  if (text) {
    if (auto taken = unless_damaged([&] { return decode_displacement(*text); })) return {*taken};
  }
  Displacement traces = traces_of_take_over(disk, ifupdown_files);
  const bool was_lost = text || traces != Displacement{};
  return {std::move(traces), was_lost};
}

}  // namespace mesh
