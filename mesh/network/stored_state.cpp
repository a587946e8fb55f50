#include "mesh/network/stored_state.hpp"

#include <fmt/format.h>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/network/reconciler.hpp"
#include "mesh/protocol/drains_file.hpp"
#include "mesh/protocol/plan_file.hpp"

namespace mesh {
namespace {

std::optional<StoredPlan> read_plan(Disk& disk, const char* path) {
  auto text = disk.read(path);
  if (!text) return std::nullopt;
  return StoredPlan{decode_host_plan(*text), std::move(*text)};
}

}  // namespace

std::optional<StoredPlan> read_stored_plan(Disk& disk) {
  try {
    if (auto own = read_plan(disk, paths::kPlan)) return own;
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    if (!disk.exists(paths::kSparePlan)) throw;
  }
  auto spare = read_plan(disk, paths::kSparePlan);
  if (spare) spare->is_spare = true;
  return spare;
}

std::optional<HostPlan> stored_plan(Disk& disk) {
  auto stored = read_stored_plan(disk);
  return stored ? std::optional(std::move(stored->plan)) : std::nullopt;
}

std::optional<HostPlan> surviving_plan(Disk& disk) {
  return unless_damaged([&] { return stored_plan(disk); }).value_or(std::nullopt);
}

Drains read_drains(Disk& disk) {
  const auto text = disk.read(paths::kDrains);
  if (!text) return {};
  return unless_damaged([&] { return decode_drains(*text); }).value_or(Drains{});
}

std::string sm_options_file(sm::Guid guid) {
  return fmt::format("{}/{}.env", paths::kSmFolder, to_string(guid));
}

std::string sm_options(const Plan& plan, const Attachment& cable) {
  const auto [prefix, lids] = *cable.link.subnet();
  std::string text =
      fmt::format("MESH_SM_OPTIONS=--lid {} --peer-lid {} --subnet-prefix {}",
                  lids[cable.side].value(), lids[1 - cable.side].value(), to_string(prefix));
  // The default is left out, so the files of a plan that predates the option are still as planned.
  if (plan.packet_lifetime != sm::kDefaultPacketLifetime) {
    text += fmt::format(" --packet-lifetime {}", plan.packet_lifetime);
  }
  return text + '\n';
}

std::vector<std::string> mend_from_plan(Disk& disk) {
  const auto stored = read_stored_plan(disk);
  if (!stored) return {};
  disk.replace(stored->is_spare ? paths::kPlan : paths::kSparePlan, stored->text);
  std::vector<std::string> mended;
  if (stored->is_spare) mended.emplace_back(paths::kPlan);
  // A commit under way may be about to write them.
  if (disk.exists(paths::kUnfinished)) return mended;
  for (const Attachment& cable : attachments(stored->plan)) {
    if (!cable.link.has_own_sm()) continue;
    const std::string path = sm_options_file(cable.port.guid());
    const std::string wanted = sm_options(stored->plan.mesh, cable);
    // Someone may have added an option.
    if (disk.read(path).value_or("").starts_with(wanted.substr(0, wanted.size() - 1))) continue;
    disk.replace(path, wanted);
    mended.push_back(path);
  }
  return mended;
}

void mend_ledger(const System& system, const std::optional<HostPlan>& plan) {
  const auto ledger = unless_damaged([&] { return read_ledger(system.disk); });
  if (ledger && !ledger->empty()) return;
  const Network network = system.kernel.observe(WhichRoutes::Meshd);
  // If not, as at boot, the interfaces are still as the host made them.
  const bool is_set_up = network.dummy() != nullptr && is_ours(*network.dummy());
  if (ledger && !is_set_up) return;
  const Ledger guess =
      plan && is_set_up ? guessed_ledger(desired_network(*plan, network, {}), network) : Ledger{};
  system.disk.write({{paths::kLostLedger, ""}, {paths::kLedger, encode_ledger(guess)}},
                    [] { return true; });
}

}  // namespace mesh
