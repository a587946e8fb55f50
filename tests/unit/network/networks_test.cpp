// The routes to the networks behind hosts, and those round what is drained.
#include <gmock/gmock.h>

#include "mesh/protocol/plan_file.hpp"
#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<Cable> kThreeCables{{0, 1}, {1, 2}, {2, 0}};

TEST(Networks, TakeTheirHostsRoutesThroughAGateway) {
  const HostPlan plan = with_networks(plan_of(3, kThreeCables));
  Machine host{plan};
  host.follow(plan);
  EXPECT_THAT(host.routes(RT_TABLE_MAIN, "10.10.2.0/24"),
              ElementsAre("10.10.2.0/24 via 10.77.16.2 dev ib1 metric 1000",
                          "10.10.2.0/24 via 10.77.16.9 dev ib3 metric 2000",
                          "unreachable 10.10.2.0/24 metric 20000"));
}

TEST(Networks, OfTheHostItselfAreLeftToItsOwnRoutes) {
  for (const Routing routing : {Routing::Static, Routing::Bird}) {
    const HostPlan plan = with_networks(plan_of(3, kThreeCables, routing));
    Machine host{plan};
    const Route bridge{.destination = plan.mesh.hosts[0].networks[0], .protocol = RTPROT_KERNEL};
    host.network.routes.push_back(bridge);
    host.follow(plan);
    EXPECT_EQ(*host.look_up(bridge.destination.address, 101), bridge);
  }
}

TEST(Networks, ArePinnedWithTheirHost) {
  const HostPlan plan = with_networks(plan_of(3, kThreeCables));
  Machine host{plan};
  host.follow(plan);
  const auto& networks = plan.mesh.hosts[1].networks;
  for (const Route& route : routes_of({{}, 3, 2044, networks}, plan, host.network)) {
    host.change(change::Add<Route>{route}, host.network);
  }
  EXPECT_EQ(host.look_up(networks[0].address)->interface_index, 103);
}

TEST(Networks, AreStored) {
  const HostPlan plan = storable(with_networks(plan_of(3, kThreeCables)));
  EXPECT_EQ(decode_host_plan(encode_host_plan(plan)), plan);
}

int exit_to_second_host(const HostPlan& plan, const Trust& trust) {
  Machine host{plan};
  host.follow(plan);
  host.network.routes = desired_network(plan, {}, host.network, trust).routes;
  return host.look_up(*plan.mesh.hosts[1].address)->interface_index - 100;
}

TEST(DrainedCable, IsLeftButStillBeatsADeadOne) {
  const HostPlan plan = plan_of(3, kThreeCables);
  EXPECT_EQ(exit_to_second_host(plan, {{1, 3}, {}, {.link_ids = {1}}}), 3);
  EXPECT_EQ(exit_to_second_host(plan, {{1}, {3}, {.link_ids = {1}}}), 1);
  EXPECT_EQ(exit_to_second_host(plan, {{3}, {1}, {.link_ids = {3}}}), 3);
}

TEST(DrainedHost, CarriesNoDetourIfAnotherCan) {
  const HostPlan plan = plan_of(4, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}});
  EXPECT_EQ(exit_to_second_host(plan, {{2, 3}, {1}}), 2);
  EXPECT_EQ(exit_to_second_host(plan, {{2, 3}, {1}, {.hosts = {2}}}), 3);
  EXPECT_EQ(exit_to_second_host(plan, {{2, 3}, {1}, {.link_ids = {4}}}), 3);
}

}  // namespace
}  // namespace mesh::model
