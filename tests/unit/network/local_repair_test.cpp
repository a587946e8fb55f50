// Walks packets through the tables of random meshes, while BIRD still has its routes from before
// the failures.
#include "mesh/routing/local_repair.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "mesh/base/paths.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

// A ring or a tree, with more cables at random. Some pairs of hosts have two.
HostPlan random_mesh(std::size_t hosts, bool on_a_ring, std::size_t more, std::mt19937& random) {
  std::vector<std::size_t> order(hosts);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<Cable> cables;
  const auto join = [&](std::size_t one, std::size_t other) {
    cables.push_back({order[one], order[other], random() % 2 == 0 ? 4092 : 9000});
    if (random() % 6 == 0) cables.push_back(cables.back());
  };
  for (std::size_t i = 1; i < hosts; ++i) join(i, on_a_ring ? i - 1 : random() % i);
  if (on_a_ring) join(0, hosts - 1);
  for (; more > 0; --more) {
    const std::size_t one = random() % hosts;
    join(one, (one + 1 + random() % (hosts - 1)) % hosts);
  }
  std::ranges::shuffle(cables, random);
  return plan_of(hosts, cables, Routing::Bird);
}

HostPlan grid(std::size_t side) {
  std::vector<Cable> cables;
  for (std::size_t host = 0; host < side * side; ++host) {
    if (host % side > 0) cables.push_back({host - 1, host});
    if (host >= side) cables.push_back({host - side, host});
  }
  return plan_of(side * side, cables, Routing::Bird);
}

// Some cables, or all of a host's.
using Failed = std::set<int>;

class BirdWorld {
 public:
  explicit BirdWorld(HostPlan plan)
      : plan_(std::move(plan)), costs_(plan_local_repair(plan_).costs) {
    for (plan_.self = 0; plan_.self < size(); ++plan_.self) machines_.emplace_back(plan_);
    for (std::size_t to = 0; to < size(); ++to) add_ospf_routes(to);
    for (Machine& machine : machines_) std::ranges::sort(machine.network.routes);
    for (plan_.self = 0; plan_.self < size(); ++plan_.self) machines_[plan_.self].follow(plan_);
  }

  std::size_t size() const { return plan_.mesh.hosts.size(); }

  // meshd at each end has noticed. All other cables are mended.
  void fail(const Failed& ids, bool with_their_carrier) {
    std::set<int> trusted = all_links(plan_);
    std::erase_if(trusted, [&](int id) { return ids.contains(id); });
    std::set<std::size_t> touched;
    for (const Link& link : plan_.mesh.links) {
      if (!ids.contains(link.id) && !failed_.contains(link.id)) continue;
      for (const Endpoint& end : link.ends) {
        machines_[end.host].interface(interface_of(link)).carrier =
            !ids.contains(link.id) || !with_their_carrier;
        touched.insert(end.host);
      }
    }
    for (const std::size_t host : touched) {
      plan_.self = host;
      machines_[host].follow(plan_, trusted, ids);
    }
    failed_ = ids;
  }

  std::vector<Failed> single_failures() const {
    std::vector<Failed> all(size());
    for (const Link& link : plan_.mesh.links) {
      for (const Endpoint& end : link.ends) all[end.host].insert(link.id);
      all.push_back({link.id});
    }
    return all;
  }

  // No packet circles. With `serves_all`, each arrives if a path is left.
  void check_all_pairs(bool serves_all) const {
    for (std::size_t from = 0; from < size(); ++from) {
      const std::vector<int> costs = costs_to(from, failed_);
      for (std::size_t to = 0; to < size(); ++to) {
        const std::string outcome = fate(from, to);
        if (outcome == "delivered" ||
            (outcome == "dropped" && (!serves_all || costs[to] == kNoWay))) {
          continue;
        }
        FAIL() << outcome << " from " << from << " to " << to << " without "
               << testing::PrintToString(failed_);
      }
    }
  }

 private:
  static constexpr int kNoWay = 1'000'000;

  std::vector<int> costs_to(std::size_t root, const Failed& without) const {
    std::vector<int> best(size(), kNoWay);
    best[root] = 0;
    for (std::vector<int> before; before != best;) {
      before = best;
      for (const Link& link : plan_.mesh.links) {
        if (without.contains(link.id)) continue;
        for (const Endpoint& end : link.ends) {
          best[end.host] =
              std::min(best[end.host], best[link.across_from(end.host)] + costs_.at(link.id));
        }
      }
    }
    return best;
  }

  // Of ways that are equally short, BIRD may take any: here, the last.
  void add_ospf_routes(std::size_t to) {
    const std::vector<int> best = costs_to(to, {});
    std::map<std::size_t, Route> chosen;
    for (const Link& link : plan_.mesh.links) {
      for (std::size_t side = 0; side < 2; ++side) {
        const Endpoint& far = link.ends[1 - side];
        if (best[link.ends[side].host] != best[far.host] + costs_.at(link.id)) continue;
        chosen[link.ends[side].host] = {.table = kBirdTable,
                                        .metric = kBirdMetric,
                                        .protocol = RTPROT_BIRD,
                                        .interface_index = interface_of(link),
                                        .gateway = far.address.address};
      }
    }
    for (const Cidr prefix : prefixes_of(plan_.mesh.hosts[to])) {
      for (auto [host, route] : chosen) {
        route.destination = prefix;
        machines_[host].network.routes.push_back(route);
      }
      // As for a bridge.
      machines_[to].network.routes.push_back({.destination = prefix, .protocol = RTPROT_KERNEL});
    }
  }

  // A guest's, if the host has any.
  Ipv4 address_of(std::size_t host) const {
    return prefixes_of(plan_.mesh.hosts[host]).back().address;
  }

  // As rp_filter does in its loose mode, for a packet that would leave by `outgoing`.
  bool has_way_back(std::size_t at, std::size_t from, std::size_t to, int outgoing) const {
    const Route* const back = machines_[at].look_up(address_of(from), outgoing, address_of(to));
    return back->type == RTN_UNICAST;
  }

  std::string fate(std::size_t from, std::size_t to) const {
    std::set<std::pair<std::size_t, int>> seen;
    int incoming = 0;
    for (std::size_t at = from; at != to;) {
      if (!seen.emplace(at, incoming).second) return "looped";
      const Network& network = machines_[at].network;
      const Interface* entry = network.interface(incoming);
      if (at == from && entry && entry->sysctls.at("accept_local") == 0) return "martian";
      const Route* route = machines_[at].look_up(address_of(to), incoming, address_of(from));
      incoming = route->interface_index;
      if (route->type == RTN_UNREACHABLE || incoming == network.dummy()->index) return "dropped";
      if (at != from && !has_way_back(at, from, to, incoming)) return "dropped";
      const Link& link = plan_.mesh.links.at(static_cast<std::size_t>(incoming - 101));
      if (failed_.contains(link.id)) return "dropped";
      at = link.across_from(at);
    }
    return from == to || has_way_back(to, from, to, 0) ? "delivered" : "dropped";
  }

  HostPlan plan_;
  std::map<int, int> costs_;
  std::deque<Machine> machines_;
  Failed failed_;
};

// Each single failure, or a sample on a large mesh, and some pairs of them.
void check_failures(const HostPlan& plan, std::mt19937& random) {
  BirdWorld world{plan};
  std::vector<Failed> singles = world.single_failures();
  std::ranges::shuffle(singles, random);
  if (world.size() > 10) singles.resize(world.size() < 50 ? 10 : 3);
  for (std::size_t i = 0; i < singles.size() && !testing::Test::HasFailure(); ++i) {
    world.fail(singles[i], random() % 2 == 0);
    world.check_all_pairs(true);
    if (i % 2 == 0) continue;
    Failed both = singles[i];
    both.insert(singles[i - 1].begin(), singles[i - 1].end());
    world.fail(both, random() % 2 == 0);
    world.check_all_pairs(ring_of(plan).has_value());
  }
}

TEST(LocalRepair, OnARingServesAllThatIsConnectedAfterOneFailureOrTwo) {
  for (const unsigned hosts : {3U, 4U, 5U, 6U, 7U, 8U, 13U, 50U}) {
    SCOPED_TRACE(std::to_string(hosts) + " hosts, which is the seed too");
    std::mt19937 random(hosts);
    const HostPlan plan = random_mesh(hosts, true, 0, random);
    check_failures(hosts % 3 == 1 ? with_networks(plan) : plan, random);
  }
}

TEST(LocalRepair, OnAnyShapeServesAllAfterOneFailureAndNeverLoopsAfterTwo) {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const std::size_t hosts = seed % 15 == 0 ? 50 : 4 + seed % 9;
    const HostPlan plan = random_mesh(hosts, seed % 2 == 0, 1 + random() % hosts, random);
    check_failures(seed % 4 == 1 ? with_networks(plan) : plan, random);
  }
}

// Where most pairs of hosts have many paths of the same length.
TEST(LocalRepair, HoldsOnAGrid) {
  for (const unsigned side : {3U, 5U}) {
    std::mt19937 random(side);
    check_failures(grid(side), random);
  }
}

TEST(LocalRepair, CostsNeverFavourALongerPath) {
  const HostPlan plan = grid(6);
  const auto paths = ShortestPaths::of(plan.mesh).value();
  const PathTree tree = paths.tree_to(0);
  for (std::size_t host = 0; host < 36; ++host) {
    int cost = 0;
    for (std::size_t at = host; at != 0; at = tree.parent[at]) {
      cost += paths.costs().at(1) + paths.neighbours().at(std::minmax(at, tree.parent[at]));
    }
    EXPECT_EQ(cost / paths.costs().at(1), host / 6 + host % 6) << host;
  }
}

// A square with one diagonal, from h1 to h3. Link 1 leads from h1 to h2.
class BracedSquare : public testing::Test {
 protected:
  BracedSquare() {
    host.follow(plan);
    bird_routes_h2_by(1);
  }

  void bird_routes_h2_by(int link_id) {
    std::erase_if(host.network.routes, [](const Route& r) { return r.protocol == RTPROT_BIRD; });
    const Route route{kBirdTable,        {h2},        kBirdMetric,  RTN_UNICAST,
                      RT_SCOPE_UNIVERSE, RTPROT_BIRD, 100 + link_id};
    host.change(change::Add<Route>{route}, host.network);
  }

  const HostPlan plan = plan_of(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 2}}, Routing::Bird);
  const Ipv4 h2 = *plan.mesh.hosts[1].address;
  Machine host{plan};
};

TEST_F(BracedSquare, HandsOverToBirdOnceThatHasMoved) {
  host.follow(plan, {4, 5}, {1});
  EXPECT_EQ(host.look_up(h2)->interface_index, 105);
  bird_routes_h2_by(4);
  host.follow(plan, {4, 5}, {1});
  EXPECT_EQ(host.look_up(h2)->interface_index, 104);
  EXPECT_EQ(host.look_up(h2, 101)->interface_index, 104);
}

TEST_F(BracedSquare, DoesNotTrustBirdsFirstNewRoute) {
  host.follow(plan, {4, 5}, {1});
  bird_routes_h2_by(4);
  const Trust trust{.trusted = {4, 5}, .dead = {1}, .lately_dead = {1}};
  host.network.routes = desired_network(plan, plan_local_repair(plan), host.network, trust).routes;
  bird_routes_h2_by(4);
  EXPECT_EQ(host.look_up(h2)->interface_index, 105);
}

TEST_F(BracedSquare, KeepsNoEscapeOnceMeshdHasStopped) {
  host.files[paths::kPlan] = encode_host_plan(storable(plan));
  Daemon meshd{host.system};
  meshd.load_plan();
  meshd.work();
  EXPECT_EQ(host.look_up(h2, 101)->table, descent_table(1));
  meshd.stop();
  EXPECT_EQ(host.look_up(h2, 101)->table, kBirdTable);
}

TEST_F(BracedSquare, GivesWayToPins) {
  host.follow(plan);
  EXPECT_EQ(host.look_up(h2, 101)->interface_index, 105);
  for (const Route& route : routes_of({{h2}, 4, 2044}, plan, host.network)) {
    host.change(change::Add<Route>{route}, host.network);
  }
  EXPECT_EQ(host.look_up(h2, 101)->interface_index, 104);
}

TEST_F(BracedSquare, LeavesNothingBehind) {
  host.follow(plan, {4, 5}, {1});
  host.tear_down();
  EXPECT_EQ(host.network, Machine{plan}.network);
}

}  // namespace
}  // namespace mesh::model
