#include <gmock/gmock.h>

#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

Plan plan_with_networks(const std::string& of_a, const std::string& of_b = "[]",
                        const std::string& more = "") {
  return read_topology("hosts:\n  a: {networks: " + of_a + "}\n  b: {networks: " + of_b +
                           "}\nlinks: [[a:1, b:1]]\n" + more,
                       "t.yaml");
}

auto is_refused_with(const char* words) {
  return testing::ThrowsMessage<InvalidTopology>(testing::ContainsRegex(words));
}

TEST(NetworksInTheFile, AreReadAsTypedAndWrittenBack) {
  const Plan plan = plan_with_networks("[10.10.1.0/24, 10.10.9.9/32]", "10.10.2.0/24");
  EXPECT_EQ(plan.hosts[0].networks.size(), 2);
  EXPECT_THAT(plan.hosts[1].networks, testing::ElementsAre(parse_cidr("10.10.2.0/24")));
  EXPECT_EQ(read_topology(write_topology(plan), "copy"), plan);
}

TEST(NetworksInTheFile, OverlapNothing) {
  EXPECT_THAT(
      [] { plan_with_networks("10.10.0.0/16", "10.10.2.0/24"); },
      is_refused_with(
          "t.yaml:3: .*b's network 10.10.2.0/24 overlaps a's network 10.10.0.0/16 .see line 2"));
  EXPECT_THAT([] { plan_with_networks("[10.10.1.0/24, 10.10.1.0/24]"); },
              is_refused_with(":2: .*overlaps a's"));
  EXPECT_THAT([] { plan_with_networks("10.0.0.0/8"); },
              is_refused_with(":2: .*overlaps host_network"));
  EXPECT_THAT([] { plan_with_networks("10.77.20.0/24"); },
              is_refused_with(":2: .*overlaps link_network"));
  EXPECT_THAT([] { plan_with_networks("10.10.1.0/24, address: 10.10.1.1"); },
              is_refused_with(":2: .*a's address"));
}

TEST(NetworksInTheFile, ThatCannotBeRoutedAreRefused) {
  for (const char* bad : {"10.10.1.1/24", "0.0.0.0/0", "fd00::/64", "{x: y}", "[[10.10.1.0/24]]"}) {
    EXPECT_THAT([&] { plan_with_networks(bad); }, is_refused_with(":2: .*such as 10.10.1.0/24"))
        << bad;
  }
  EXPECT_THAT([] { plan_with_networks("10.10.1.0/24", "[]", "routing: none"); },
              is_refused_with(":5: .*nothing routes"));
  EXPECT_THAT([] { plan_with_networks("10.10.1.0/24, managed: false"); },
              is_refused_with(":2: .*unmanaged"));
}

}  // namespace
}  // namespace mesh
