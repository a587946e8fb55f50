// The cheapest paths from one host, given the plan and what the hosts have said of themselves.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/link_state.hpp"

namespace mesh {

// Of a cable, of passing through a host, or of a path: each member outweighs all those below it.
// Nothing is ruled out, so a wrong verdict never takes away the last path.
struct Cost {
  int dead = 0;
  int blocking = 0;  // Hosts that do not forward, and cables that were dead when last heard of.
  int losing_large = 0;
  int leaving = 0;
  int unproven = 0;  // Hosts whose meshd says nothing, and cables that pass only ARP.
  int loss_percent = 0;
  int held = 0;
  int settling = 0;
  int drained = 0;
  int hops = 0;
  int narrowness = 0;  // Grows as the MTU falls.
  int link_ids = 0;
  // No two paths cost the same, so both directions take one path, whose firewalls see them both.
  std::uint64_t tie_break = 0;

  // Whether every host on the way takes part in routing, and can be heard.
  bool is_live() const { return dead == 0 && unproven == 0; }

  Cost operator+(const Cost& other) const;
  auto operator<=>(const Cost&) const = default;
};

// The cheapest path that sets out by one of the host's own cables, and does not come back.
struct Way {
  Ipv4 cable{};  // This host's address on it.
  Ipv4 neighbour{};
  int mtu = 0;  // Of the path's smallest cable.
  Cost cost;
};

using Ways = std::map<Ipv4, std::vector<Way>>;  // By destination host, the cheapest first.

// A packet that one host sends through a neighbour, to a neighbour of that.
struct TransitTest {
  Ipv4 cable{};  // This host's address on the cable to the middle host.
  Ipv4 middle{};
  Ipv4 other{};              // The host beyond that, which makes the same test the other way.
  Ipv4 other_address{};      // On its cable to the middle host.
  bool is_expected = false;  // The other's tests must arrive, unless the middle host drops them.
};

// The worse of what a cable's two ends say.
EndState combined(EndState end, const EndState& other);

// The hosts that a chain of adjacencies leads to. Only their states count.
std::set<Ipv4> speakers(const MeshState& state, Ipv4 self);

class Graph {
 public:
  // A host that is no speaker is taken to be as planned, but for what its neighbours see of it.
  Graph(const HostPlan& plan, const MeshState& state);

  Ways ways() const;

  // Whether what is handed to that neighbour for that destination could come back by another.
  bool can_circle(Ipv4 neighbour, Ipv4 destination) const;

  std::vector<TransitTest> transit_tests() const;

  // Of taking others' packets out by each of the host's own cables, by its address on that.
  std::map<Ipv4, Cost> exit_costs() const;

 private:
  struct Edge {
    std::size_t to = 0;
    Ipv4 near{};
    Ipv4 far{};
    int mtu = 0;
    Cost cost;
  };
  struct Node {
    Ipv4 host{};
    const HostState* state = nullptr;  // Null unless it counts.
    Cost transit;
    bool is_stub = false;     // It forwards nothing.
    std::vector<Edge> edges;  // The cheapest first.
  };
  struct Reach {
    Cost cost;
    int mtu = 0;
  };

  std::size_t node_of(Ipv4 host);
  void find_speakers(const MeshState& state);
  void add_reported_cables(std::size_t node);
  void add_cable(std::size_t node, const EndState& end, const Cost& cost);
  void break_ties();
  std::vector<std::optional<Reach>> cheapest_from(std::size_t neighbour) const;

  std::vector<Node> nodes_;  // This host is the first.
  std::map<Ipv4, std::size_t> indexes_;
};

}  // namespace mesh
