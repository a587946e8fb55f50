// The cables and hosts that the owner has taken out of use for a while.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// It names its hosts and ports, so that it cannot pass to another cable or host when the file is
// edited.
struct Drain {
  std::set<std::string> hosts;  // The two at a link's ends, or the one that is drained.
  int link_id = 0;              // 0 for a host.
  std::set<std::string> ports;  // A link's, as host:port.
  std::int64_t since = 0;       // Unix time.

  bool operator==(const Drain&) const = default;
};

// Over ssh every host is given the whole list, so the others know of a drained host that is off.
struct Drains {
  std::int64_t serial = 0;  // Grows with each change, and is past the time of all it has held.
  std::vector<Drain> list;

  void add(const Drain& drain);
  void remove(const Drain& like);

  bool operator==(const Drains&) const = default;
};

Drain drain_of(const Host& host);
Drain drain_of(const Link& link, const Plan& plan);

// The entry for the same cable or host, or null.
const Drain* find_drain(const Drains& drains, const Drain& like);

// Without the entries for what the plan lacks.
Drains within(const Plan& plan, Drains drains);

// The same as routing needs it.
struct Drained {
  std::set<std::size_t> hosts;  // By index into the plan.
  std::set<int> link_ids;

  bool operator==(const Drained&) const = default;
};

Drained drained_in(const Plan& plan, const Drains& drains);

}  // namespace mesh
