#include "mesh/network/reconciler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/network/hosts_file.hpp"

namespace mesh {
namespace {

// The longest chain is the dummy, its address, the routes from that address, and a last look.
constexpr int kMostPasses = 6;

// In datagram mode IPoIB takes an MTU that is too large, and silently cuts it. For a change that
// may meet that fate, this gives the interface's index and its present MTU.
std::optional<std::pair<int, int>> datagram_raise(const NetworkChange& change,
                                                  const Network& network) {
  const auto* const set = std::get_if<change::SetMtu>(&change);
  if (set == nullptr) return std::nullopt;
  const Interface& interface = *network.interface(set->index);
  if (interface.mode != Mode::Datagram || interface.mtu >= set->mtu) return std::nullopt;
  return std::pair{interface.index, interface.mtu};
}

bool is_of_jump(const NetworkChange& change) {
  const auto* const added = std::get_if<change::Add<RoutingRule>>(&change);
  const auto* const removed = std::get_if<change::Remove<RoutingRule>>(&change);
  return (added != nullptr && added->entry.jumps_to != 0) ||
         (removed != nullptr && removed->entry.jumps_to != 0);
}

}  // namespace

Ledger read_ledger(Disk& disk) {
  const auto text = disk.read(paths::kLedger);
  return text ? decode_ledger(*text) : Ledger{};
}

Network Reconciler::reconcile(const Observe& observe, const Desire& desire, Repairs& repairs) {
  if (!ledger_) {
    ledger_ = unless_damaged([&] { return read_ledger(system_.disk); }).value_or(Ledger{});
  }
  backoff_.expire(system_.clock.now());
  ledger_failure_.clear();

  std::map<std::string, bool> tried;  // And whether the kernel took it.
  for (int pass = 1;; ++pass) {
    Network network = observe();
    const DesiredNetwork desired = desire(network);
    record(with_findings(*ledger_, desired, network));

    const auto changes = changes_toward(desired, network, *ledger_);
    if (pass < kMostPasses && make_changes(changes, network, tried, repairs)) continue;

    record(without_restored(*ledger_, desired, network));
    if (!ledger_failure_.empty()) repairs.problems.push_back(ledger_failure_);
    const auto clamped_before = std::exchange(clamped_, {});
    if (changes.empty()) return network;
    for (const NetworkChange& change : changes_toward(desired, network, *ledger_)) {
      const std::string what = describe(change, network);
      const auto raise = datagram_raise(change, network);
      if (raise && (tried[what] || clamped_before.contains(*raise))) {
        clamped_.insert(*raise);
        repairs.problems.push_back(fmt::format(
            "cannot {}: it stays at {}; apply a lower mtu, or see whether the subnet manager's "
            "broadcast group or another network manager holds it down, mend that and run "
            "`systemctl reload meshd`",
            what, raise->second));
      } else {
        repairs.problems.push_back(backoff_.excuse(what));
      }
    }
    return network;
  }
}

void Reconciler::reroute(const std::vector<Route>& desired, Network& seen) {
  for (const NetworkChange& change : route_changes(desired, seen)) {
    try {
      system_.kernel.change(change, seen);
    } catch (const std::runtime_error&) {
      continue;  // Its interface may just have gone, and the other routes are all the more urgent.
    }
  }
  std::erase_if(seen.routes, is_meshds);
  std::vector<Route> routes;
  std::ranges::merge(seen.routes, desired, std::back_inserter(routes));
  seen.routes = std::move(routes);
}

// Returns whether any was made.
bool Reconciler::make_changes(const std::vector<NetworkChange>& changes, const Network& network,
                              std::map<std::string, bool>& tried, Repairs& repairs) {
  bool progress = false;
  for (const NetworkChange& change : changes) {
    const auto raise = datagram_raise(change, network);
    const std::string what = describe(change, network);
    if (tried.contains(what) || (raise && clamped_.contains(*raise))) continue;
    const bool of_route = is_of_route(change);
    tried[what] = attempt(what, of_route, [&] { system_.kernel.change(change, network); });
    if (!tried[what]) continue;
    // A VPN may come and go at any pace, and the host is cut off while it lacks these.
    if (is_of_jump(change)) backoff_.forget(what);
    progress = true;
    repairs.routes_changed += of_route ? 1 : 0;
    if (!of_route) repairs.made.push_back(what);
  }
  return progress;
}

bool Reconciler::reconcile_packet_rules(const std::vector<PacketRule>& rules, Repairs& repairs) {
  std::multiset<std::string> wanted;
  for (const PacketRule& rule : rules) wanted.insert(rule.label());
  const auto found = system_.kernel.observe_packet_rules();
  if (!found || found == wanted) return found.has_value();
  const auto replace = [&] { system_.kernel.replace_packet_rules(rules); };
  return repair(fmt::format("update the nftables table {}", kPacketTable), true, replace, repairs);
}

SegmentState Reconciler::reconcile_segments(const DesiredSegments& desired, Repairs& repairs) {
  std::set<std::string> tried;
  while (true) {
    SegmentState state = system_.kernel.observe_segments();
    bool progress = false;
    for (const auto& [what, change] : segment_steps(desired, state)) {
      const auto make = [&, &step = change] { system_.kernel.change_segment(step); };
      if (tried.insert(what).second) progress |= repair(what, true, make, repairs);
    }
    if (!progress) return state;
  }
}

void Reconciler::reconcile_hosts_file(std::string_view block, Repairs& repairs) {
  Disk& disk = system_.disk;
  try {
    const std::string found = disk.read(paths::kHosts).value_or("");
    const std::string wanted = with_hosts_block(found, block);
    // An editor that saves in place empties the file first.
    if (wanted == found || (found.empty() && disk.was_just_written(paths::kHosts))) return;
    const auto update = [&] {
      disk.write({{paths::kHosts, wanted}}, [&] {
        // A rename would discard what someone else has written since.
        if (disk.read(paths::kHosts).value_or("") == found) return true;
        throw std::runtime_error("it is being edited");
      });
    };
    repair(fmt::format("update the mesh's names in {}", paths::kHosts), true, update, repairs);
  } catch (const std::system_error& failure) {
    repairs.problems.emplace_back(failure.what());
  }
}

bool Reconciler::repair(const std::string& what, bool routine, const std::function<void()>& make,
                        Repairs& repairs) {
  if (!attempt(what, routine, make)) {
    repairs.problems.push_back(backoff_.excuse(what));
    return false;
  }
  repairs.made.push_back(what);
  return true;
}

bool Reconciler::attempt(const std::string& what, bool routine, const std::function<void()>& make) {
  if (!backoff_.allows(what, system_.clock.now())) return false;
  std::string failure;
  try {
    make();
  } catch (const std::runtime_error& error) {
    failure = printable(error.what());
  }
  backoff_.note(what, system_.clock.now(), failure, routine);
  return failure.empty();
}

// If the disk refuses, the old ledger stands, and what only the new one covers stays untouched.
void Reconciler::record(Ledger ledger) {
  if (ledger == ledger_) return;
  try {
    if (ledger.empty()) {
      system_.disk.remove(paths::kLedger);
    } else {
      system_.disk.replace(paths::kLedger, encode_ledger(ledger));
    }
    ledger_ = std::move(ledger);
  } catch (const std::system_error& failure) {
    ledger_failure_ = fmt::format("cannot record the host's own settings: {}", failure.what());
  }
}

void tear_down(const System& system) {
  Reconciler reconciler{system};
  Repairs repairs;
  reconciler.reconcile_segments({}, repairs);
  reconciler.reconcile([&] { return system.kernel.observe(WhichRoutes::All); },
                       [](const Network&) { return DesiredNetwork{}; }, repairs);
  reconciler.reconcile_packet_rules({}, repairs);
  reconciler.reconcile_hosts_file("", repairs);
  system.disk.remove(paths::kBirdConfig);
  refuse_if_any(repairs.problems);
}

}  // namespace mesh
