#include <gmock/gmock.h>

#include "mesh/protocol/plan_file.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

// Its third cable is unlike the others.
HostPlan balanced_pair() {
  HostPlan plan = plan_of(2, {{0, 1}, {0, 1}, {0, 1, 2044}, {0, 1}});
  plan.mesh.balances = true;
  return plan;
}

std::string route_in_use(const Machine& host, const char* address) {
  return to_string(*host.look_up(*parse_ipv4(address)), host.network);
}

TEST(Balance, SpreadsOverTheEqualCablesThatAreTrusted) {
  const HostPlan plan = balanced_pair();
  Machine host{plan};
  host.follow(plan);
  EXPECT_EQ(route_in_use(host, "10.77.0.2"),
            "10.77.0.2/32 nexthop dev ib1 nexthop dev ib2 nexthop dev ib4 metric 900");
  EXPECT_EQ(route_in_use(host, "10.77.16.2"), "10.77.16.2/32 dev ib1 metric 1000");  // For RDMA.
  host.follow(plan, {2, 3, 4});
  EXPECT_EQ(route_in_use(host, "10.77.0.2"),
            "10.77.0.2/32 nexthop dev ib2 nexthop dev ib4 metric 900");
  host.follow(plan, {2, 3});
  EXPECT_EQ(route_in_use(host, "10.77.0.2"), "10.77.0.2/32 dev ib2 metric 1000");
}

TEST(Balance, HashesPortsOnlyWhileItIsWanted) {
  HostPlan plan = balanced_pair();
  Machine host{plan};
  host.network.hash_policy = 2;
  host.follow(plan);
  EXPECT_EQ(host.network.hash_policy, 1);
  host.tear_down();
  EXPECT_EQ(host.network.hash_policy, 2);
  EXPECT_TRUE(host.files.empty());

  host.follow(plan);
  plan.mesh.balances = false;
  host.follow(plan);
  EXPECT_EQ(host.network.hash_policy, 2);
}

TEST(Balance, IsStored) {
  const HostPlan plan = storable(balanced_pair());
  EXPECT_TRUE(decode_host_plan(encode_host_plan(plan)).mesh.balances);
}

}  // namespace
}  // namespace mesh::model
