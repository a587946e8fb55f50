// Walks packets through the tables of random rings, while BIRD still has its routes from before the
// failures.
#include "mesh/routing/ring.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

// Its hosts are in a random order, and some of its stretches have two cables.
HostPlan random_ring(std::size_t hosts, std::mt19937& random) {
  std::vector<std::size_t> order(hosts);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<Cable> cables;
  for (std::size_t i = 0; i < hosts; ++i) {
    cables.push_back({order[i], order[(i + 1) % hosts], random() % 2 == 0 ? 4092 : 9000});
    if (random() % 6 == 0) cables.push_back(cables.back());
  }
  std::ranges::shuffle(cables, random);
  return plan_of(hosts, cables, Routing::Bird);
}

class RingWorld {
 public:
  explicit RingWorld(HostPlan plan) : plan_(std::move(plan)) {
    for (plan_.self = 0; plan_.self < plan_.mesh.hosts.size(); ++plan_.self) {
      machines_.emplace_back(plan_).follow(plan_);
    }
    for (std::size_t to = 0; to < machines_.size(); ++to) add_ospf_routes(to);
  }

  // The cables go silent, and meshd at each end has noticed. An empty set mends all.
  void fail(const std::set<int>& ids) {
    std::set<int> trusted = all_links(plan_);
    std::erase_if(trusted, [&](int id) { return ids.contains(id); });
    for (const Link& link : plan_.mesh.links) {
      if (ids.contains(link.id) == failed_.contains(link.id)) continue;
      for (const Endpoint& end : link.ends) {
        plan_.self = end.host;
        machines_[end.host].follow(plan_, trusted, ids);
      }
    }
    failed_ = ids;
  }

  std::set<int> cables_of(std::size_t host) const {
    std::set<int> ids;
    for (const Link& link : plan_.mesh.links) {
      if (link.touches(host)) ids.insert(link.id);
    }
    return ids;
  }

  // A packet arrives if a path is left, and else is dropped without circling.
  void check_from(std::size_t from) const {
    const std::vector<int> costs = costs_to(from, failed_);
    for (std::size_t to = 0; to < machines_.size(); ++to) {
      const bool arrives = costs[to] != kNoWay && !waits_for_bird(from, to);
      ASSERT_EQ(fate(from, to), arrives ? "delivered" : "dropped")
          << "from " << from << " to " << to << " without " << testing::PrintToString(failed_);
    }
  }

 private:
  static constexpr int kNoWay = 1'000'000;

  // The one gap that the manual names: BIRD sends the host's own packets for a far host into a dead
  // cable whose parallel one works.
  bool waits_for_bird(std::size_t from, std::size_t to) const {
    const Route* route = machines_[from].look_up(*plan_.mesh.hosts[to].address);
    if (from == to || route->protocol != RTPROT_BIRD) return false;
    const Link& taken = link_by(route->interface_index);
    return failed_.contains(taken.id) &&
           std::ranges::any_of(plan_.mesh.links, [&](const Link& link) {
             return link.touches(from) && link.touches(taken.across_from(from)) &&
                    !failed_.contains(link.id);
           });
  }

  const Link& link_by(int interface_index) const {
    return plan_.mesh.links.at(static_cast<std::size_t>(interface_index - 101));
  }

  std::vector<int> costs_to(std::size_t root, const std::set<int>& without) const {
    const auto costs = link_costs(plan_);
    std::vector<int> best(machines_.size(), kNoWay);
    best[root] = 0;
    for (std::vector<int> before; before != best;) {
      before = best;
      for (const Link& link : plan_.mesh.links) {
        if (without.contains(link.id)) continue;
        for (const Endpoint& end : link.ends) {
          best[end.host] =
              std::min(best[end.host], best[link.across_from(end.host)] + costs.at(link.id));
        }
      }
    }
    return best;
  }

  // Of ways that are equally short, BIRD may take any: here, the last.
  void add_ospf_routes(std::size_t to) {
    const auto costs = link_costs(plan_);
    const std::vector<int> best = costs_to(to, {});
    std::map<std::size_t, Route> chosen;
    for (const Link& link : plan_.mesh.links) {
      for (std::size_t side = 0; side < 2; ++side) {
        const Endpoint& far = link.ends[1 - side];
        if (best[link.ends[side].host] != best[far.host] + costs.at(link.id)) continue;
        chosen[link.ends[side].host] = {.table = kBirdTable,
                                        .destination = {*plan_.mesh.hosts[to].address},
                                        .metric = kBirdMetric,
                                        .protocol = RTPROT_BIRD,
                                        .interface_index = interface_of(link),
                                        .gateway = far.address.address};
      }
    }
    for (const auto& [host, route] : chosen) {
      auto& routes = machines_[host].network.routes;
      routes.insert(std::ranges::lower_bound(routes, route), route);
    }
  }

  std::string fate(std::size_t from, std::size_t to) const {
    const Ipv4 source = *plan_.mesh.hosts[from].address;
    std::set<std::pair<std::size_t, int>> seen;
    int incoming = 0;
    for (std::size_t at = from; at != to;) {
      if (!seen.emplace(at, incoming).second) return "looped";
      const Interface* entry = machines_[at].network.interface(incoming);
      if (at == from && entry && entry->sysctls.at("accept_local") == 0) return "martian";
      const Route* route = machines_[at].look_up(*plan_.mesh.hosts[to].address, incoming, source);
      if (route->type == RTN_UNREACHABLE) return "dropped";
      incoming = route->interface_index;
      const Link& link = link_by(incoming);
      if (failed_.contains(link.id)) return "dropped";
      at = link.across_from(at);
    }
    return "delivered";
  }

  HostPlan plan_;
  std::deque<Machine> machines_;
  std::set<int> failed_;
};

TEST(RingRoutes, ServeAllThatIsConnectedAndNeverLoopAfterOneFailureOrTwo) {
  for (const std::size_t hosts : {3U, 4U, 5U, 6U, 7U, 8U, 13U, 50U}) {
    SCOPED_TRACE(std::to_string(hosts) + " hosts, which is the seed too");
    std::mt19937 random(static_cast<unsigned>(hosts));
    const HostPlan plan = random_ring(hosts, random);
    RingWorld world{plan};
    const auto draw_failure = [&] {
      if (random() % 2 == 0) return world.cables_of(random() % hosts);
      return std::set{plan.mesh.links[random() % plan.mesh.links.size()].id};
    };
    for (int draw = 0; draw < (hosts < 10 ? 16 : 4) && !HasFailure(); ++draw) {
      std::set<int> ids = draw_failure();
      if (draw % 2 == 1) ids.merge(draw_failure());
      world.fail(ids);
      for (std::size_t from = 0; from < hosts; from += 1 + hosts / 12) world.check_from(from);
    }
  }
}

TEST(RingRoutes, AreOnlyForRings) {
  const std::vector<Cable> square{{0, 1}, {1, 2}, {2, 3}, {3, 0}};
  std::vector<Cable> braced = square;
  braced.push_back({0, 2});
  EXPECT_TRUE(ring_of(plan_of(4, square, Routing::Bird)));
  EXPECT_FALSE(ring_of(plan_of(4, square, Routing::None)));
  EXPECT_FALSE(ring_of(plan_of(4, braced, Routing::Bird)));
}

TEST(RingRoutes, ShowANewMeshdWhichCablesWereInUse) {
  const HostPlan plan = plan_of(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}, Routing::Bird);
  Machine host{plan};
  host.follow(plan, {1});
  EXPECT_TRUE(is_in_use(attachments(plan)[0], host.network));
  EXPECT_FALSE(is_in_use(attachments(plan)[1], host.network));
}

TEST(RingRoutes, KeepTheirSidesWhenTheHostsAreListedInAnotherOrder) {
  const auto first_side = [](const std::vector<Cable>& cables) {
    return ring_of(plan_of(4, cables, Routing::Bird))->front().link_ids;
  };
  EXPECT_EQ(first_side({{0, 1}, {1, 2}, {2, 3}, {3, 0}}),
            first_side({{0, 3}, {3, 2}, {2, 1}, {1, 0}}));
}

TEST(RingRoutes, GiveWayToPins) {
  const HostPlan plan = plan_of(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 1}}, Routing::Bird);
  Machine host{plan};
  host.follow(plan);
  const Ipv4 far = *plan.mesh.hosts[2].address;
  const Pin pin{.addresses = {far}, .link_id = 5, .mtu = 2044};
  for (const Route& route : routes_of(pin, plan, host.network)) {
    host.network.routes.push_back(route);
  }
  EXPECT_EQ(host.look_up(far, interface_of(plan.mesh.links[3]))->interface_index,
            interface_of(plan.mesh.links[4]));
}

TEST(RingRoutes, GoWithTheMesh) {
  const HostPlan plan = plan_of(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}, Routing::Bird);
  Machine host{plan};
  const Network before = host.network;
  host.follow(plan, {1}, {4});
  host.tear_down();
  EXPECT_EQ(host.network, before);
}

}  // namespace
}  // namespace mesh::model
