#include "mesh/network/ledger.hpp"

#include "mesh/base/file_format.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/protocol/stored_json.hpp"

namespace mesh {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LedgerEntry, up, mtu, mode, sysctls, added, adopted)

namespace {

// Format 2 added entries for Ethernet ports and for the whole host.
constexpr FileFormat kLedgerFormat{paths::kLedger, 2,
                                   "run `systemctl restart meshd` to start it anew"};

void note(LedgerEntry& entry, const InterfaceSetup& setup, const Interface& interface,
          const Network& network) {
  for (const auto& [name, value] : interface.sysctls) {
    if (setup.sysctls.contains(name)) entry.sysctls.emplace(name, value);
  }
  if (entry.added.contains(setup.address) || entry.adopted.contains(setup.address)) return;
  (network.has({interface.index, setup.address}) ? entry.adopted : entry.added)
      .insert(setup.address);
}

// An address that was there before the mesh goes with its cable, and will stay on the new port.
void follow_moved_plug(Ledger& ledger, LedgerEntry& to, Cidr address) {
  for (auto& [name, from] : ledger) {
    if (&from == &to || from.adopted.erase(address) == 0) continue;
    from.added.insert(address);
    to.added.erase(address);
    to.adopted.insert(address);
  }
}

// `setup` is null if the interface has left the plan.
void forget_restored(LedgerEntry& entry, const InterfaceSetup* setup, const Interface& interface,
                     const Network& network) {
  const auto dropped = [&](Cidr address) { return setup == nullptr || address != setup->address; };
  std::erase_if(entry.adopted, dropped);
  std::erase_if(entry.added, [&](Cidr address) {
    return dropped(address) && !network.has({interface.index, address});
  });
  std::erase_if(entry.sysctls, [&](const auto& found) {
    const auto now = interface.sysctls.find(found.first);
    return (setup == nullptr || !setup->sysctls.contains(found.first)) &&
           (now == interface.sysctls.end() || now->second == found.second);
  });
}

// The MTU is not awaited: once a port has joined a smaller broadcast group, it cannot rise again.
bool is_restored(const LedgerEntry& entry, const Interface& interface) {
  return entry.added.empty() && entry.sysctls.empty() && entry.up == interface.up &&
         entry.mode == interface.mode;
}

}  // namespace

std::optional<int> found_hash_policy(const Ledger& ledger) {
  const auto entry = ledger.find(kWholeHost);
  if (entry == ledger.end() || !entry->second.sysctls.contains(kHashPolicy)) return std::nullopt;
  return entry->second.sysctls.at(kHashPolicy);
}

Ledger with_findings(Ledger ledger, const DesiredNetwork& desired, const Network& network) {
  if (desired.hash_policy) ledger[kWholeHost].sysctls.emplace(kHashPolicy, network.hash_policy);
  for (const Interface& interface : network.interfaces) {
    const auto setup = desired.interfaces.find(lasting_name(interface));
    if (setup == desired.interfaces.end()) continue;
    const LedgerEntry first_sight{interface.up, interface.mtu, interface.mode};
    LedgerEntry& entry = ledger.emplace(setup->first, first_sight).first->second;
    follow_moved_plug(ledger, entry, setup->second.address);
    note(entry, setup->second, interface, network);
  }
  return ledger;
}

Ledger guessed_ledger(const DesiredNetwork& desired, const Network& network) {
  Ledger ledger = with_findings({}, desired, network);
  for (auto& [name, entry] : ledger) {
    entry.added.merge(entry.adopted);
    // Without the mesh's rule, the interface would forward anything.
    if (entry.sysctls.contains("forwarding")) {
      entry.sysctls["forwarding"] = network.forwards ? 1 : 0;
    }
  }
  return ledger;
}

Ledger without_restored(Ledger ledger, const DesiredNetwork& desired, const Network& network) {
  std::set<std::string> unrestored;
  for (const Interface& interface : network.interfaces) {
    const auto entry = ledger.find(lasting_name(interface));
    if (entry == ledger.end()) continue;
    const auto setup = desired.interfaces.find(entry->first);
    forget_restored(entry->second, setup == desired.interfaces.end() ? nullptr : &setup->second,
                    interface, network);
    if (!is_restored(entry->second, interface)) unrestored.insert(entry->first);
  }
  if (desired.hash_policy || found_hash_policy(ledger) != network.hash_policy) {
    unrestored.insert(kWholeHost);
  }
  // An interface that is gone took our changes with it.
  std::erase_if(ledger, [&](const auto& entry) {
    return !desired.interfaces.contains(entry.first) && !unrestored.contains(entry.first);
  });
  return ledger;
}

std::string encode_ledger(const Ledger& ledger) {
  return dump_json(kLedgerFormat.stamped({{"interfaces", ledger}}), 2) + '\n';
}

Ledger decode_ledger(std::string_view text) {
  return kLedgerFormat.read(
      text, [](const nlohmann::json& all) { return all.at("interfaces").get<Ledger>(); });
}

}  // namespace mesh
