// The routes to the networks behind hosts.
#include <gmock/gmock.h>

#include "mesh/protocol/plan_file.hpp"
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
                          "10.10.2.0/24 via 10.77.16.2 dev ib1 metric 2000",
                          "10.10.2.0/24 via 10.77.16.9 dev ib3 metric 2001",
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

TEST(Networks, AreStored) {
  const HostPlan plan = storable(with_networks(plan_of(3, kThreeCables)));
  EXPECT_EQ(decode_host_plan(encode_host_plan(plan)), plan);
}

}  // namespace
}  // namespace mesh::model
