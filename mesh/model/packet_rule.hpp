// A rule in ibmesh's own nftables table.
#pragma once

#include <string>

#include "mesh/base/text.hpp"

namespace mesh {

inline constexpr const char* kPacketTable = "ibmesh";
// Rules may add a sender's and a receiver's address to it, which then stay for a day.
inline constexpr const char* kMasqueradedSet = "masqueraded";

enum class Chain {
  Tracked,      // On the way in, just after connection tracking.
  Translating,  // On the way out, just ahead of the host's own source NAT.
  Leaving,      // Just after that.
  Arriving,     // For this host.
  Passing,      // For another.
};

struct PacketRule {
  Chain chain = Chain::Leaving;
  std::string text;  // In the language of nft. It holds no text of anyone else's.

  // The kernel keeps this as its comment, and gives the text back in other words.
  std::string label() const { return digest(text); }

  bool operator==(const PacketRule&) const = default;
};

// nftables merges the members of such a set where they overlap.
std::string set_of(const auto& members) {
  std::string text;
  for (const auto& member : members) text += (text.empty() ? "{ " : ", ") + to_string(member);
  return text + " }";
}

}  // namespace mesh
