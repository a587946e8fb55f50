// Walks packets through every host's routes, on random shapes.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

constexpr unsigned kSeeds = 40;

// With parallel cables, mixed MTUs, an address outside the networks, and an unmanaged host
// that mostly has an address.
HostPlan random_plan(std::mt19937& random) {
  const std::size_t hosts = 2 + random() % 5;
  const std::size_t density = random() % 4;  // From a tree to a full mesh.
  std::vector<Cable> cables;
  const auto join = [&](std::size_t a, std::size_t b) {
    do {
      cables.push_back({a, b, std::array{2044, 4092, 65520}.at(random() % 3)});
    } while (random() % 5 == 0);
  };
  for (std::size_t host = 1; host < hosts; ++host) {
    const std::size_t parent = random() % host;
    for (std::size_t other = 0; other < host; ++other) {
      if (other == parent || random() % 3 < density) join(other, host);
    }
  }
  join(random() % hosts, hosts);
  join(random() % hosts, hosts);
  std::ranges::shuffle(cables, random);
  HostPlan plan = plan_of(hosts + 1, cables);
  if (random() % 3 == 0) plan.mesh.hosts.back().address.reset();
  plan.mesh.hosts.back().is_managed = false;
  plan.mesh.hosts[random() % hosts].address = parse_ipv4("192.168.7.7");
  return plan;
}

enum class Fate { Delivered, Dropped, Looped, TooBig, Leaked };

bool answers_arp(const Endpoint& far, const Route& route, std::size_t owner) {
  return route.gateway ? route.gateway == far.address.address : far.host == owner;
}

bool lets_pass(const Machine& machine, int incoming) {
  return incoming == 0 || machine.network.interface(incoming)->sysctls.at("forwarding") != 0;
}

// A whole mesh, some of whose cables have failed.
class World {
 public:
  explicit World(HostPlan plan) : plan_(std::move(plan)) {
    for (plan_.self = 0; plan_.mesh.hosts[plan_.self].managed(); ++plan_.self) {
      Machine& machine = machines_.emplace_back(plan_);
      machine.network.routes.push_back({.destination = {Ipv4{}, 0}, .protocol = RTPROT_BOOT});
      machine.follow(plan_);
    }
  }

  // A silent cable keeps its carrier.
  void fail(const Link& link, bool silent) {
    failed_.insert(link.id);
    for (const Endpoint& end : link.ends) {
      if (end.host == machines_.size()) continue;
      machines_[end.host].interface(interface_of(link)).carrier = silent;
    }
  }

  // Without this, only the kernels act.
  void tell_every_meshd() {
    std::set<int> trusted = all_links(plan_);
    for (const int id : failed_) trusted.erase(id);
    for (plan_.self = 0; plan_.self < machines_.size(); ++plan_.self) {
      machines_[plan_.self].follow(plan_, trusted, failed_);
    }
  }

  bool arrives(std::size_t from, std::size_t to) const {
    return send(from, *plan_.mesh.hosts[to].address, to) == Fate::Delivered;
  }

  // Checks every address from every host. With `must_arrive`, all that a path leads to.
  void check(bool must_arrive) const {
    for (std::size_t from = 0; from < machines_.size(); ++from) {
      const std::set<std::size_t> connected = connected_to(from);
      for (const auto& [address, owner] : addresses()) {
        const Fate fate = send(from, address, owner);
        const bool arrives = fate == Fate::Delivered;
        const bool is_dropped = fate == Fate::Dropped || fate == Fate::TooBig;
        const bool is_within_reach =
            connected.contains(owner) || leads_to_unmanaged(connected, address);
        ASSERT_TRUE(arrives || (is_dropped && !(must_arrive && is_within_reach)))
            << "fate " << static_cast<int>(fate) << " from host " << from << " to "
            << to_string(address) << " without links " << testing::PrintToString(failed_);
      }
    }
  }

 private:
  std::set<std::size_t> connected_to(std::size_t host) const {
    std::set<std::size_t> found{host};
    for (std::size_t round = 0; round < machines_.size(); ++round) {
      for (const Link& link : plan_.mesh.links) {
        const auto [a, b] = std::minmax(link.ends[0].host, link.ends[1].host);
        if (failed_.contains(link.id) || b == machines_.size()) continue;
        if (found.contains(a) || found.contains(b)) found.insert({a, b});
      }
    }
    return found;
  }

  bool leads_to_unmanaged(const std::set<std::size_t>& connected, Ipv4 address) const {
    return address == plan_.mesh.hosts.back().address &&
           std::ranges::any_of(plan_.mesh.links, [&](const Link& link) {
             return link.touches(machines_.size()) && !failed_.contains(link.id) &&
                    connected.contains(link.across_from(machines_.size()));
           });
  }

  // With their owners. A failed cable's addresses are gone with it.
  std::map<Ipv4, std::size_t> addresses() const {
    std::map<Ipv4, std::size_t> owners;
    for (std::size_t i = 0; i < plan_.mesh.hosts.size(); ++i) {
      if (const auto& address = plan_.mesh.hosts[i].address) owners[*address] = i;
    }
    for (const Link& link : plan_.mesh.links) {
      if (failed_.contains(link.id)) continue;
      for (const Endpoint& end : link.ends) owners[end.address.address] = end.host;
    }
    return owners;
  }

  Fate send(std::size_t at, Ipv4 address, std::size_t owner) const {
    int incoming = 0;
    int size = 0;
    for (std::size_t hops = 0; at != owner; ++hops) {
      if (hops > 2 * machines_.size()) return Fate::Looped;
      if (at == machines_.size()) return Fate::Leaked;
      const Machine& machine = machines_[at];
      if (!lets_pass(machine, incoming)) return Fate::Dropped;
      const Route* const route = machine.look_up(address, incoming);
      if (route->type == RTN_UNREACHABLE) return Fate::Dropped;
      if (route->protocol != kRouteProtocol) return Fate::Leaked;
      incoming = route->interface_index;
      if (machine.network.interface(incoming)->dummy) return Fate::Dropped;
      const Link& link = plan_.mesh.links.at(static_cast<std::size_t>(incoming - 101));
      const int mtu = machine.network.interface(incoming)->mtu;
      if (hops == 0) size = route->mtu != 0 ? route->mtu : mtu;
      const Endpoint& far = link.ends[static_cast<std::size_t>(link.ends[0].host == at)];
      // A cable's own address is reached by that cable, for which ICMP tells the source the MTU.
      if (size > mtu && far.address.address != address) return Fate::TooBig;
      if (failed_.contains(link.id) || !answers_arp(far, *route, owner)) return Fate::Dropped;
      at = far.host;
    }
    return Fate::Delivered;
  }

  HostPlan plan_;  // Its last host is the unmanaged one.
  std::deque<Machine> machines_;
  std::set<int> failed_;
};

template <typename Check>
void for_random_meshes(Check check) {
  for (unsigned seed = 0; seed < kSeeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const HostPlan plan = random_plan(random);
    check(plan.mesh, World(plan), random);
  }
}

TEST(StaticRoutes, ReachAllThatIsConnectedHoweverManyCablesFail) {
  for_random_meshes([](Plan plan, World world, std::mt19937& random) {
    world.check(true);
    std::ranges::shuffle(plan.links, random);
    for (const Link& link : plan.links) {
      world.fail(link, random() % 2 == 0);
      world.tell_every_meshd();
      world.check(true);
    }
  });
}

TEST(StaticRoutes, NeverLoopOrLeakWithNoDaemon) {
  for_random_meshes([](Plan plan, World world, std::mt19937& random) {
    std::ranges::shuffle(plan.links, random);
    for (const Link& link : plan.links) {
      world.fail(link, random() % 2 == 0);
      world.check(false);
    }
  });
}

TEST(StaticRoutes, JoinTheEndsOfAPulledCableOfARingWithNoDaemon) {
  for (std::size_t hosts = 3; hosts <= 8; ++hosts) {
    std::vector<Cable> cables{{0, hosts}};
    for (std::size_t host = 0; host < hosts; ++host) cables.push_back({host, (host + 1) % hosts});
    HostPlan plan = plan_of(hosts + 1, cables);
    plan.mesh.hosts.back().address.reset();
    plan.mesh.hosts.back().is_managed = false;
    World world{plan};
    world.fail(plan.mesh.links[1], false);
    EXPECT_TRUE(world.arrives(0, 1) && world.arrives(1, 0)) << hosts;
  }
}

}  // namespace
}  // namespace mesh::model
