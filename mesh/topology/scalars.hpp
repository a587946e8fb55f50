// The kinds of single value that a topology file holds. Words are read in either letter case.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mesh/model/plan.hpp"

namespace mesh::topology {

template <typename T>
struct Scalar {
  std::optional<T> (*parse)(std::string_view text);
  std::string_view wanted;  // Ends the advice "write ...".
};

// None is `auto`.
template <typename T>
using OrAuto = std::optional<T>;

extern const Scalar<int> kVersion;
extern const Scalar<Cidr> kNetwork;
extern const Scalar<std::string> kSuffix;
extern const Scalar<Medium> kMedium;
extern const Scalar<OrAuto<Mode>> kMode;
extern const Scalar<OrAuto<int>> kMtu;
extern const Scalar<OrAuto<Routing>> kRouting;
extern const Scalar<bool> kPerLinkPrefix;
extern const Scalar<bool> kBalance;
extern const Scalar<int> kPacketLifetime;

extern const Scalar<int> kHostId;
extern const Scalar<Ipv4> kHostAddress;
extern const Scalar<Cidr> kGuestNetwork;
extern const Scalar<std::string> kSshTarget;
extern const Scalar<bool> kBoolean;

extern const Scalar<int> kLinkId;
extern const Scalar<Cidr> kLinkAddress;
extern const Scalar<bool> kExternalSm;

}  // namespace mesh::topology
