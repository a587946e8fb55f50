// What meshd found before it changed it. An entry is on disk before the change that it covers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "mesh/model/network.hpp"
#include "mesh/network/desired.hpp"

namespace mesh {

struct LedgerEntry {
  bool up = false;
  int mtu = 0;
  std::optional<Mode> mode;
  Sysctls sysctls;         // Only those that a plan has asked for.
  std::set<Cidr> added;    // Addresses that are ours to remove.
  std::set<Cidr> adopted;  // Planned addresses that were there already, and so will stay.

  bool operator==(const LedgerEntry&) const = default;
};

using Ledger = std::map<std::string, LedgerEntry>;  // By lasting name.

// The entry for what belongs to no interface, and its one sysctl.
inline constexpr const char* kWholeHost = "host";
inline constexpr const char* kHashPolicy = "fib_multipath_hash_policy";

// The hash policy that was found, if the plan has asked for another.
std::optional<int> found_hash_policy(const Ledger& ledger);

// With all that `desired` is about to touch for the first time.
Ledger with_findings(Ledger ledger, const DesiredNetwork& desired, const Network& network);

// For a host that is set up, but has lost its ledger: all that is desired counts as our doing.
Ledger guessed_ledger(const DesiredNetwork& desired, const Network& network);

// Without all that is no longer desired and has been put back.
Ledger without_restored(Ledger ledger, const DesiredNetwork& desired, const Network& network);

std::string encode_ledger(const Ledger& ledger);
Ledger decode_ledger(std::string_view text);  // Throws Error.

}  // namespace mesh
