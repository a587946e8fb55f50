#include "mesh/network/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

using Changes = std::vector<NetworkChange>;

// Each stage's changes, for all interfaces, precede the next stage's.
struct Stages {
  Changes prepare;
  Changes add;
  Changes forward;  // Between the rules' coming and their going.
  Changes remove;
  Changes release;
};

void set_mode_and_mtu(const Interface& interface, std::optional<Mode> mode, std::optional<int> mtu,
                      Changes& changes) {
  // A new mode resets the MTU.
  const bool new_mode = mode && interface.mode && mode != interface.mode;
  if (new_mode) changes.emplace_back(change::SetMode{interface.index, *mode});
  if (mtu && (new_mode || mtu != interface.mtu)) {
    changes.emplace_back(change::SetMtu{interface.index, *mtu});
  }
}

// Each recorded sysctl goes to its planned value, or else back to the one that was found.
void set_sysctls(const Interface& interface, const Sysctls& planned, const LedgerEntry& entry,
                 Stages& stages) {
  for (const auto& [name, now] : interface.sysctls) {
    if (!entry.sysctls.contains(name)) continue;
    const bool is_planned = planned.contains(name);
    const int value = is_planned ? planned.at(name) : entry.sysctls.at(name);
    Changes& stage = is_planned ? stages.prepare : stages.release;
    if (value != now) {
      (name == "forwarding" ? stages.forward : stage)
          .emplace_back(change::SetSysctl{interface.index, name, value});
    }
  }
}

void remove_addresses(const Interface& interface, std::optional<Cidr> planned,
                      const LedgerEntry& entry, const Network& network, Changes& changes) {
  for (const Cidr cidr : entry.added) {
    const InterfaceAddress address{interface.index, cidr};
    if (cidr != planned && network.has(address)) {
      changes.emplace_back(change::Remove<InterfaceAddress>{address});
    }
  }
}

void set_up(const Interface& interface, const InterfaceSetup& setup, const LedgerEntry& entry,
            const Network& network, Stages& stages) {
  // A datagram MTU cannot rise until the broadcast group is joined, which carrier shows.
  const bool too_early = interface.mode == Mode::Datagram && setup.mode == Mode::Datagram &&
                         !interface.carrier && setup.mtu > interface.mtu;
  if (!too_early) set_mode_and_mtu(interface, setup.mode, setup.mtu, stages.prepare);
  remove_addresses(interface, setup.address, entry, network, stages.release);
  set_sysctls(interface, setup.sysctls, entry, stages);
  const InterfaceAddress address{interface.index, setup.address};
  const bool recorded = entry.added.contains(address.cidr) || entry.adopted.contains(address.cidr);
  if (recorded && !network.has(address)) {
    stages.prepare.emplace_back(change::Add<InterfaceAddress>{address});
  }
  if (!interface.up) stages.prepare.emplace_back(change::SetUp{interface.index, true});
}

void restore(const Interface& interface, const LedgerEntry& entry, const Network& network,
             Stages& stages) {
  remove_addresses(interface, std::nullopt, entry, network, stages.release);
  set_sysctls(interface, {}, entry, stages);
  if (interface.port) set_mode_and_mtu(interface, entry.mode, entry.mtu, stages.release);
  if (interface.up != entry.up) {
    stages.release.emplace_back(change::SetUp{interface.index, entry.up});
  }
}

void change_interfaces(const DesiredNetwork& desired, const Network& network, const Ledger& ledger,
                       Stages& stages) {
  if (desired.interfaces.contains(kDummyName) && network.dummy() == nullptr) {
    stages.prepare.emplace_back(change::AddDummy{});
  }
  for (const Interface& interface : network.interfaces) {
    const std::string name = lasting_name(interface);
    const auto setup = desired.interfaces.find(name);
    const auto entry = ledger.find(name);
    const bool planned = setup != desired.interfaces.end();
    if (is_ours(interface) && !planned) {
      stages.release.emplace_back(change::RemoveDummy{interface.index});
    } else if (entry != ledger.end() && planned) {
      set_up(interface, setup->second, entry->second, network, stages);
    } else if (entry != ledger.end()) {
      restore(interface, entry->second, network, stages);
    }
  }
}

// Both lists are sorted. Entries go in the reverse of the order in which they came, so a rule
// never leads to a table that is half gone.
template <typename Entry, typename Predicate>
void change_list(const std::vector<Entry>& desired, const std::vector<Entry>& all, Predicate is_own,
                 Stages& stages) {
  std::vector<Entry> own, missing, surplus;
  std::ranges::copy_if(all, std::back_inserter(own), is_own);
  std::ranges::set_difference(desired, own, std::back_inserter(missing));
  std::ranges::set_difference(own, desired, std::back_inserter(surplus));
  for (const Entry& entry : missing) stages.add.emplace_back(change::Add<Entry>{entry});
  std::ranges::reverse(surplus);
  Changes removals;
  for (const Entry& entry : surplus) removals.emplace_back(change::Remove<Entry>{entry});
  stages.remove.insert(stages.remove.begin(), removals.begin(), removals.end());
}

}  // namespace

Changes changes_toward(const DesiredNetwork& desired, const Network& network,
                       const Ledger& ledger) {
  Stages stages;
  change_interfaces(desired, network, ledger, stages);
  if (const auto found = found_hash_policy(ledger)) {
    const int policy = desired.hash_policy.value_or(*found);
    if (policy != network.hash_policy) stages.prepare.emplace_back(change::SetHashPolicy{policy});
  }
  // BIRD's routes are its own business while it may be running, which is while there is a plan.
  const auto is_own_route = [&](const Route& route) {
    return desired.interfaces.empty() ? is_ours(route) : is_meshds(route);
  };
  change_list(desired.routes, network.routes, is_own_route, stages);
  change_list(desired.hints, network.hints, is_own_route, stages);
  change_list(
      desired.rules, network.rules, [](const RoutingRule& rule) { return is_ours(rule); }, stages);

  Changes changes;
  for (const Changes* stage :
       {&stages.prepare, &stages.add, &stages.forward, &stages.remove, &stages.release}) {
    changes.insert(changes.end(), stage->begin(), stage->end());
  }
  return changes;
}

Changes route_changes(const std::vector<Route>& desired, const Network& network) {
  Stages stages;
  change_list(desired, network.routes, is_meshds, stages);
  stages.add.insert(stages.add.end(), stages.remove.begin(), stages.remove.end());
  return std::move(stages.add);
}

std::string describe(const NetworkChange& change, const Network& network) {
  using namespace change;
  const auto name = [&](int index) { return printable(network.interface(index)->name); };
  return std::visit(
      EachChange{
          [&](const AddDummy&) { return fmt::format("add the dummy interface {}", kDummyName); },
          [&](const RemoveDummy& c) { return "remove the dummy interface " + name(c.index); },
          [&](const SetUp& c) { return "set " + name(c.index) + (c.up ? " up" : " down"); },
          [&](const SetMode& c) {
            return fmt::format("set {} to {} mode", name(c.index), to_string(c.mode));
          },
          [&](const SetMtu& c) {
            return fmt::format("set the MTU of {} to {}", name(c.index), c.mtu);
          },
          [&](const SetSysctl& c) {
            return fmt::format("set {} of {} to {}", c.name, name(c.index), c.value);
          },
          [&](const SetHashPolicy& c) {
            return fmt::format("set net.ipv4.{} to {}", kHashPolicy, c.value);
          },
          [&](const Add<InterfaceAddress>& c) {
            return "add " + to_string(c.entry.cidr) + " to " + name(c.entry.interface_index);
          },
          [&](const Remove<InterfaceAddress>& c) {
            return "remove " + to_string(c.entry.cidr) + " from " + name(c.entry.interface_index);
          },
          [&](const Add<Route>& c) { return "add the route " + to_string(c.entry, network); },
          [&](const Remove<Route>& c) { return "remove the route " + to_string(c.entry, network); },
          [&](const Add<RoutingRule>& c) { return "add the rule " + to_string(c.entry); },
          [&](const Remove<RoutingRule>& c) { return "remove the rule " + to_string(c.entry); },
      },
      change);
}

bool is_of_route(const NetworkChange& change) {
  return std::holds_alternative<change::Add<Route>>(change) ||
         std::holds_alternative<change::Remove<Route>>(change);
}

}  // namespace mesh
