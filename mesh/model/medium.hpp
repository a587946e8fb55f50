// What differs from one kind of cable to another.
#pragma once

#include <array>
#include <optional>
#include <variant>

#include "mesh/model/port_id.hpp"
#include "sm/wire/ids.hpp"

namespace mesh {

enum class Mode { Datagram, Connected };

// The numbers that mesh-sm gives a cable.
struct Subnet {
  sm::SubnetPrefix prefix;
  std::array<sm::Lid, 2> lids;  // By end.

  bool operator==(const Subnet&) const = default;
};

struct InfiniBand {
  std::optional<Subnet> subnet;  // None with `sm: external`.
  std::optional<Mode> mode;      // None: auto.

  bool operator==(const InfiniBand&) const = default;
};

// With RoCE or without, and over Thunderbolt too.
struct Ethernet {
  bool operator==(const Ethernet&) const = default;
};

using Medium = std::variant<InfiniBand, Ethernet>;

// Calls whichever of the functions takes the variant's alternative. It does not compile if none
// does.
template <typename... Functions>
auto visit_medium(const auto& medium, const Functions&... functions) {
  struct Overloads : Functions... {
    using Functions::operator()...;
  };
  return std::visit(Overloads{functions...}, medium);
}

}  // namespace mesh
