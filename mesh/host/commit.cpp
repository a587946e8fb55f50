#include "mesh/host/commit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/installation.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/host/take_over.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/packet_rules.hpp"
#include "mesh/network/segments.hpp"
#include "mesh/takeover/keepers.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

namespace fs = std::filesystem;

// With less in /run, systemd refuses to reload its units, and the daemons cannot report.
constexpr std::uintmax_t kMibToReload = 16;
constexpr std::uintmax_t kMibToReport = 1;

bool lies_in(const fs::path& file, std::string_view folder) {
  return file == folder || file.string().starts_with(fmt::format("{}/", folder));
}

// These are the folders that meshd.service makes read-only.
void require_within_reach_of_meshd(const System& system, const fs::path& hosts) {
  const auto holds_it = [&](std::string_view folder) { return lies_in(hosts, folder); };
  if (!std::ranges::any_of(std::array{"/boot", "/efi", "/root", "/usr"}, holds_it)) return;
  const std::string allowed = unit_property(system.run, kMeshdUnit, "ReadWritePaths");
  if (std::ranges::any_of(split(allowed, " "), holds_it)) return;
  throw Error(
      fmt::format("{} is a link to {}, where meshd may not write", paths::kHosts, hosts.string()),
      fmt::format("make it a plain file: run `cp --remove-destination {} {}`",
                  shell_word(hosts.string()), paths::kHosts));
}

void require_room_in_run(Disk& disk, std::uintmax_t mib) {
  if (disk.free_bytes("/run") >= mib << 20U) return;
  throw Error(fmt::format("/run has less than {} MiB free", mib), "make room there");
}

void require_soft_roce(const System& system) {
  if (!system.disk.exists("/proc/sys/net/ipv6")) {
    throw Error("rdma_detour needs IPv6 inside the host, and its kernel has none",
                "boot it without ipv6.disable=1, or take that key out");
  }
  // By the alias that the kernel will ask for, which a blacklist blocks.
  const auto steps =
      system.run({"sh", "-c", "modprobe --quiet --show-depends rdma-link-rxe || true"});
  if (std::ranges::none_of(steps, [](auto& step) { return step.find("rdma_rxe") != step.npos; })) {
    throw Error("rdma_detour needs the soft-RoCE driver, rdma_rxe, which is missing or blacklisted",
                "install the kernel's extra modules, or take that key out");
  }
}

// Under other names, as meshd may be drafting one of these files itself.
void try_drafts(Disk& disk, const Files& files) try {
  Files trials;
  for (const auto& [path, text] : files) {
    const fs::path target = disk.writable_target(path);
    fs::path folder = target.parent_path();
    while (!disk.exists(folder)) folder = folder.parent_path();
    trials.emplace_back(folder / fmt::format("{}-{}", target.filename().string(), trials.size()),
                        text);
  }
  disk.write(trials, [] { return false; });
} catch (const std::system_error& error) {
  throw Error(error.what(), "make room on that disk, or make it writable");
}

// Throws Error for what would stop this host's commit after the others had made theirs. It leaves
// nothing behind.
void rehearse(const System& system, const HostPlan& plan, const Steps& steps, Files files) {
  Disk& disk = system.disk;
  const bool changes_units = !steps.enable.empty() || !steps.retire.empty() || steps.stop_bird;
  require_room_in_run(disk, changes_units ? kMibToReload : kMibToReport);
  if (has_rdma_detour(plan.mesh)) require_soft_roce(system);
  if (changes_units) files.emplace_back(fs::path(paths::kEnabledUnits) / "link", "");

  const std::string hosts = disk.read(paths::kHosts).value_or("");
  std::string wanted = with_hosts_block(hosts, hosts_block(plan));
  const bool changes_hosts = wanted != hosts;
  if (changes_hosts) files.emplace_back(paths::kHosts, std::move(wanted));
  try_drafts(disk, files);
  if (changes_hosts) require_within_reach_of_meshd(system, disk.writable_target(paths::kHosts));
}

Displacement weigh_obstacles(const std::vector<Obstacle>& obstacles, bool take_over,
                             Outcome& outcome) {
  Displacement displacement;
  for (const auto& [what, fix, remedy, caveat, may_stay, is_frr] : obstacles) {
    if (remedy && take_over) {
      merge(displacement, *remedy);
      outcome.displaced.push_back(what);
      if (*remedy != Displacement{}) outcome.changes.push_back("take over: " + what);
      if (!caveat.empty()) outcome.warnings.push_back(caveat);
    } else if (!may_stay) {
      outcome.problems.push_back(
          fmt::format("{}; {}{}", what, fix, remedy ? ", or pass --take-over" : ""));
    }
  }
  return displacement;
}

void describe_new_packet_rules(Disk& disk, const std::optional<HostPlan>& before,
                               const HostPlan& plan, Outcome& outcome) {
  const Tracking tracking = read_tracking(disk);
  const auto old = before ? desired_packet_rules(*before, tracking) : std::vector<PacketRule>{};
  for (const PacketRule& rule : desired_packet_rules(plan, tracking)) {
    if (std::ranges::count(old, rule) > 0) continue;
    outcome.changes.push_back(
        fmt::format("add to the nftables table {}: {}", kPacketTable, rule.text));
  }
}

void describe_segments(const std::optional<HostPlan>& before, const HostPlan& plan,
                       Outcome& outcome) {
  const DesiredSegments old = before ? desired_segments(*before) : DesiredSegments{};
  const DesiredSegments next = desired_segments(plan);
  for (const auto& [name, segment] : next) {
    if (!old.contains(name)) outcome.changes.push_back("add the segment " + name);
  }
  for (const auto& [name, segment] : old) {
    if (!next.contains(name)) outcome.changes.push_back("remove the segment " + name);
  }
}

// What a take-over that was cut short has yet to do. Once it has disarmed a manager, nothing else
// tells that the manager's addresses were to go.
Displacement left_to_displace(Disk& disk, const HostPlan& plan, const Surroundings& found) {
  const std::string marker = disk.read(paths::kUnfinished).value_or("");
  Displacement left =
      unless_damaged([&] { return decode_displacement(marker); }).value_or(Displacement{});
  left.edits.clear();  // One that was not made is an obstacle still.
  std::erase_if(left.addresses, [&](const ForeignAddress& old) {
    const auto keeps_it = [&](const auto& cable) { return cable.near.address == old.address; };
    return std::ranges::count(found.addresses, old) == 0 ||
           std::ranges::count(found.ssh_addresses, old.address.address) > 0 ||
           std::ranges::any_of(attachments(plan), keeps_it);
  });
  std::erase_if(left.routes, [&](const ForeignRoute& old) {
    return std::ranges::count(found.routes, old) == 0;
  });
  return left;
}

// The record goes before the plan, so that whatever follows can be undone.
Files files_to_write(const System& system, const Steps& steps, const Displacement& displacement,
                     TakeOverRecord record) {
  const bool displaces = displacement != Displacement{};
  Files files{{paths::kUnfinished, displaces ? encode_displacement(displacement) : ""}};
  if (displaces || record.was_lost) {
    merge(record.taken, displacement);
    files.emplace_back(paths::kTakenOver, encode_displacement(record.taken));
  }
  std::ranges::copy(steps.write, std::back_inserter(files));
  std::ranges::copy(edited_files(system, displacement), std::back_inserter(files));
  return files;
}

void signal_sms(const System& system, const HostPlan& plan, const std::string& signal) {
  std::vector<std::string> units;
  std::ranges::transform(sm_ports_of(plan), std::back_inserter(units), sm_unit);
  systemctl(system.run, {"kill", "--signal=" + signal}, units);
}

void change_subnet_managers(const System& system, const HostPlan& plan, const Steps& steps,
                            const Displacement& displacement,
                            const std::function<bool()>& links_have_masters) {
  systemctl(system.run, {"enable", "--no-reload"}, steps.enable);
  for (const sm::Guid guid : steps.retire) {
    systemctl(system.run, {"disable", "--no-reload", "--now"}, {sm_unit(guid)});
    system.disk.remove(sm_options_file(guid));  // Last, as it is how the unit is found again.
  }
  if (!steps.enable.empty() || !steps.retire.empty() || !displacement.stopped_units.empty()) {
    reload_unit_files(system.run);
  }
  // An Active link stays so between one SM's end and the next one's start.
  std::vector<std::string> old_sms = displacement.stopped_units;
  std::erase(old_sms, kFrrUnit);
  systemctl(system.run, {"stop"}, old_sms);
  systemctl(system.run, {"restart"}, steps.restart);
  systemctl(system.run, {"start"}, steps.start);
  if (old_sms.empty()) return;
  // meshd's change of mode drops the known paths, and traffic then waits for an SA.
  comes_true(system, links_have_masters, 10s);
  // Until it joins anew, IPoIB keeps to the smaller MTU of the old SM's broadcast group.
  signal_sms(system, plan, "USR2");
}

void change_network(const System& system, const HostPlan& plan, const Steps& steps,
                    const Displacement& displacement) {
  if (steps.reload_network_manager) reload_network_manager(system.run);
  if (steps.start_meshd) systemctl(system.run, {"start"}, {kMeshdUnit});
  if (steps.reload_meshd) systemctl(system.run, {"reload"}, {kMeshdUnit});
  // Only once meshd's routes and files are in place may anything else come or go.
  if (!comes_true(system, [&] { return meshd_follows_stored_plan(system.disk); }, 30s)) {
    throw Error("meshd does not take up the plan", "see `journalctl -u meshd` there");
  }
  if (steps.start_bird) systemctl(system.run, {"start"}, {kBirdUnit});
  if (steps.stop_bird) systemctl(system.run, {"disable"}, {kBirdUnit});
  if (!comes_true(
          system,
          [&] { return is_replaced(displacement, plan, system.kernel.observe(WhichRoutes::All)); },
          60s)) {
    throw Error("the old addresses and routes are kept, since the mesh's have not all come",
                "see `meshctl status`");
  }
  if (std::ranges::count(displacement.stopped_units, kFrrUnit) > 0) {
    systemctl(system.run, {"stop"}, {kFrrUnit});
  }
  release_interfaces(system, displacement);
}

// Another of a program's settings may outrank the one that is to keep it off.
void require_others_to_let_go(const System& system, const HostPlan& plan,
                              const CommitOptions& options) {
  std::vector<Obstacle> left;
  const auto have_let_go = [&] {
    left = other_keepers(plan, options.look_around());
    return left.empty();
  };
  if (comes_true(system, have_let_go, 15s)) return;
  throw Error(left.front().what + ", in spite of the take-over", left.front().fix);
}

// Once meshd has put another in its place, as the loss has now been told.
void forget_lost_ledger(const System& system) {
  comes_true(system, [&] { return system.disk.exists(paths::kLostLedger); }, 5s);
  system.disk.remove(paths::kLostLedger);
}

}  // namespace

Outcome commit_plan(const System& system, const HostPlan& plan, const CommitOptions& options) {
  Installation present = read_installation(system, sm_ports_of(plan));
  present.plan = surviving_plan(system.disk);
  const bool lost_ledger = ledger_was_lost(system.disk);
  // meshd starts a lost ledger anew when it reloads.
  present.meshd_follows_plan = meshd_follows_stored_plan(system.disk) && !lost_ledger;
  if (plan.mesh.routing == Routing::Bird) present.bird_version = read_bird_version(system);
  const Steps steps = steps_towards(plan, present);

  const Surroundings found = options.look_around();
  Outcome outcome;
  Displacement displacement =
      weigh_obstacles(find_obstacles(plan, present.plan, found), options.take_over, outcome);
  if (!outcome.problems.empty()) return {.problems = outcome.problems};
  merge(displacement, left_to_displace(system.disk, plan, found));

  std::ranges::move(describe(steps), std::back_inserter(outcome.changes));
  describe_new_packet_rules(system.disk, present.plan, plan, outcome);
  describe_segments(present.plan, plan, outcome);
  const auto record = read_take_over_record(system.disk, found.ifupdown_files);
  if (record.was_lost) {
    outcome.changes.push_back(fmt::format("write {}", paths::kTakenOver));
    outcome.warnings.emplace_back(kRecordIsLost);
  }
  if (lost_ledger) outcome.warnings.emplace_back(kLedgerIsLost);
  const Files files = files_to_write(system, steps, displacement, record);
  if (outcome.changes.empty()) return outcome;
  if (options.dry_run) {
    rehearse(system, plan, steps, files);
    return outcome;
  }

  system.disk.write(files, [] { return true; });
  try {
    change_subnet_managers(system, plan, steps, displacement, options.links_have_masters);
    change_network(system, plan, steps, displacement);
    if (displacement != Displacement{}) require_others_to_let_go(system, plan, options);
    if (lost_ledger) forget_lost_ledger(system);
    system.disk.remove(paths::kUnfinished);
  } catch (const std::exception& error) {
    outcome.problems.emplace_back(error.what());  // The plan is stored, so the changes stand too.
  }
  return outcome;
}

void renumber_links(const System& system, const HostPlan& plan) {
  signal_sms(system, plan, "USR1");
}

}  // namespace mesh
