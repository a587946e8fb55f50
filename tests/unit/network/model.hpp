// Plans to order, and a host whose routes can be followed.
#pragma once

#include <set>
#include <vector>

#include "mesh/network/changes.hpp"
#include "tests/unit/fake/host.hpp"

namespace mesh::model {

struct Cable {
  std::size_t first = 0;
  std::size_t second = 0;
  int mtu = 65520;  // Datagram mode up to 4092.
};

// With default numbers.
HostPlan plan_of(std::size_t hosts, const std::vector<Cable>& cables,
                 Routing routing = Routing::Static);
HostPlan storable(HostPlan plan);
HostPlan with_networks(HostPlan plan);  // 10.10.<id>.0/24 behind each host.
using fake::interface_of;
std::set<int> all_links(const HostPlan& plan);

// As if every meshd ran and had heard all. Links that are neither trusted nor dead have just come
// up.
MeshState state_of(const HostPlan& plan, const std::set<int>& trusted,
                   const std::set<int>& dead = {});
// What meshd comes to once all its neighbours have given their word.
Choices choices_in(const MeshState& state, const HostPlan& plan);

class Machine : public fake::Host {
 public:
  using fake::Host::Host;
  Machine(const Machine& other) : fake::Host(HostPlan{}) {
    network = other.network;
    files = other.files;
  }

  // These run the reconciler, and return what it changed. They throw if anything is left.
  std::vector<std::string> follow_state(const HostPlan& plan, const MeshState& state);
  std::vector<std::string> follow(const HostPlan& plan, const std::set<int>& trusted,
                                  const std::set<int>& dead = {});
  std::vector<std::string> follow(const HostPlan& plan) { return follow(plan, all_links(plan)); }
  std::vector<std::string> tear_down();

  // The route that the kernel would take, or null. `incoming` is 0 for the host's own packets.
  const Route* look_up(Ipv4 address, int incoming = 0, std::optional<Ipv4> source = {}) const;

  std::vector<std::string> routes(std::uint32_t table, const char* destination) const;

 private:
  const Route* look_up_in(std::uint32_t table, Ipv4 address) const;
};

}  // namespace mesh::model
