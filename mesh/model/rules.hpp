// What holds between the values of a plan, whether it comes from a topology file or over ssh.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// A spot in a plan, in the topology file's terms.
struct Spot {
  enum class Kind { Mesh, Host, Link, Segment };

  Kind kind = Kind::Mesh;
  std::size_t index = 0;  // Into hosts, links or segments.
  std::string_view key;   // Empty: the whole. In a segment it may be the name of a host.
};

struct Flaw {
  Spot place;
  std::string cause;
  std::string fix;
  std::optional<Spot> rival;  // What it clashes with.
};

// Each takes a plan whose single values are sound (values.hpp) and whose indexes are in range.
// A plan that lacks some of its links has no more clashes for it, but its shape means nothing.
std::vector<Flaw> clashes(const Plan& plan);      // Of ids, ends, addresses, names and MTUs.
std::vector<Flaw> shape_flaws(const Plan& plan);  // Hosts cut off, or routing that cannot work.

// segment_rules.cpp. It needs a plan that has all its hosts.
std::vector<Flaw> segment_flaws(const Plan& plan);

// Why a segment cannot run over a cable of that MTU, and the fix. Nothing if all can.
std::optional<Flaw> segment_mtu_flaw(const Plan& plan, std::size_t link, int mtu);

}  // namespace mesh
