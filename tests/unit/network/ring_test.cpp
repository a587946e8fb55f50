#include "mesh/routing/ring.hpp"

#include <gtest/gtest.h>

#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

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
    host.change(change::Add<Route>{route}, host.network);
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
