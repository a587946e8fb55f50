// What other programs on the host read from the mesh's routes, its dummy and its units, and how
// the mesh keeps clear of their rules.
#include <gmock/gmock.h>

#include "mesh/base/paths.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const HostPlan kMixedTriangle = plan_of(3, {{0, 1}, {1, 2, 2044}, {2, 0}});
const std::string kFence = "unreachable 10.77.0.0/24 metric 20000";
const std::string kUnused = "10.77.0.0/24 dev mesh0 metric 20001";

std::vector<std::string> hints_of(const Machine& host) {
  std::vector<std::string> hints;
  hints.reserve(host.network.hints.size());
  for (const Route& hint : host.network.hints) hints.push_back(to_string(hint, host.network));
  return hints;
}

std::vector<std::string> about_host_network(std::vector<std::string> changes) {
  std::erase_if(changes, [](const std::string& change) {
    return !change.ends_with(kFence) && !change.ends_with(kUnused);
  });
  return changes;
}

TEST(HostNetworkRoute, HasTheScopeAndSourceThatCephadmLooksFor) {
  Machine host(kMixedTriangle);
  host.follow(kMixedTriangle);
  EXPECT_THAT(host.network.routes, Contains(Route{.destination = *parse_cidr("10.77.0.0/24"),
                                                  .metric = 20001,
                                                  .scope = RT_SCOPE_LINK,
                                                  .interface_index = host.network.dummy()->index,
                                                  .source = parse_ipv4("10.77.0.1")}));
}

TEST(HostNetworkRoute, IsOutrankedForPacketsAndForGateways) {
  Machine host(kMixedTriangle);
  host.follow(kMixedTriangle);
  const Route* const taken = host.look_up(*parse_ipv4("10.77.0.99"));
  EXPECT_EQ(taken->type, RTN_UNREACHABLE);
  EXPECT_EQ(taken->scope, RT_SCOPE_LINK);
}

TEST(HostNetworkRoute, ComesAfterItsFenceAndGoesBeforeIt) {
  Machine host(kMixedTriangle);
  EXPECT_THAT(about_host_network(host.follow(kMixedTriangle)),
              ElementsAre("add the route " + kFence, "add the route " + kUnused));
  EXPECT_THAT(about_host_network(host.tear_down()),
              ElementsAre("remove the route " + kUnused, "remove the route " + kFence));
}

TEST(HostNetworkRoute, IsNotClaimedByAHostWhoseAddressLiesElsewhere) {
  HostPlan plan = kMixedTriangle;
  plan.mesh.hosts[plan.self].address = parse_ipv4("192.168.7.7");
  Machine host(plan);
  host.follow(plan);
  EXPECT_THAT(host.routes(RT_TABLE_MAIN, "10.77.0.0/24"), ElementsAre(kFence));
}

TEST(Hints, NameEveryOtherManagedHostInATableThatNoRuleUses) {
  HostPlan plan = plan_of(5, {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 4}}, Routing::Bird);
  plan.mesh.hosts.back().address.reset();
  plan.mesh.hosts.back().is_managed = false;
  Machine host(plan);
  host.follow(plan);
  EXPECT_THAT(hints_of(host),
              ElementsAre("10.77.0.2/32 dev mesh0 table 7702", "10.77.0.3/32 dev mesh0 table 7702",
                          "10.77.0.4/32 dev mesh0 table 7702"));
  EXPECT_THAT(host.network.rules, Not(Contains(Field(&RoutingRule::table, kHintTable))));
}

TEST(Hints, GoWithTheirHost) {
  Machine host(kMixedTriangle);
  host.follow(kMixedTriangle);
  host.follow(plan_of(2, {{0, 1}}));
  EXPECT_THAT(hints_of(host), ElementsAre("10.77.0.2/32 dev mesh0 table 7702"));
  host.tear_down();
  EXPECT_THAT(host.network.hints, IsEmpty());
}

TEST(DummyMtu, IsTheSmallestBetweenManagedHostsEvenOnOthersCables) {
  HostPlan plan = plan_of(4, {{0, 1}, {1, 2, 4092}, {2, 0}, {0, 3, 2044}});
  plan.mesh.hosts.back().address.reset();
  plan.mesh.hosts.back().is_managed = false;
  Machine host(plan);
  host.follow(plan);
  EXPECT_EQ(host.network.dummy()->mtu, 4092);
  plan.wiring[1].mtu = 1000;
  host.follow(plan);
  EXPECT_EQ(host.network.dummy()->mtu, 1000);
}

TEST(DummyMtu, IsLeftAloneOnADummyThatSomeoneElseMade) {
  Machine host(kMixedTriangle);
  host.network.interfaces.push_back({.index = 500, .name = kDummyName, .dummy = true, .mtu = 1400});
  const Network before = host.network;
  host.follow(kMixedTriangle);
  EXPECT_EQ(host.network.dummy()->mtu, 1400);
  host.tear_down();
  EXPECT_EQ(host.network, before);
}

constexpr std::uint32_t kVpnTable = 52;
constexpr int kTunnel = 900;

// With a default route into a tunnel, for those rules.
void start_vpn(Machine& host, std::vector<RoutingRule> rules) {
  Network& network = host.network;
  network.routes.push_back(
      {.table = kVpnTable, .destination = {Ipv4{}, 0}, .protocol = 3, .interface_index = kTunnel});
  rules.push_back({32766, RT_TABLE_MAIN});
  std::ranges::copy(rules, std::back_inserter(network.rules));
  std::ranges::sort(network.routes);
  std::ranges::sort(network.rules);
}

TEST(Vpn, AtAnyPriorityTakesAllButTheMeshsPackets) {
  const HostPlan plan = with_networks(kMixedTriangle);
  for (const std::uint32_t priority : {220U, 5270U, 7699U, 7703U, 9000U, 32765U}) {
    Machine host(plan);
    host.follow(plan);
    const Network alone = host.network;
    const auto table_for = [&](const char* address, int incoming = 0) {
      return host.look_up(*parse_ipv4(address), incoming)->table;
    };
    start_vpn(host, {{priority, kVpnTable}});
    host.follow(plan);
    SCOPED_TRACE(priority);
    EXPECT_EQ(table_for("10.77.0.2"), RT_TABLE_MAIN);
    EXPECT_EQ(table_for("10.10.3.7"), RT_TABLE_MAIN);
    EXPECT_EQ(table_for("10.77.0.3", 101), transit_table(2));
    EXPECT_EQ(table_for("192.0.2.1", 101), transit_table(2));
    EXPECT_EQ(table_for("192.0.2.1"), kVpnTable);
    EXPECT_THAT(host.follow(plan), IsEmpty());

    std::erase_if(host.network.rules, [](const RoutingRule& rule) { return !is_ours(rule); });
    host.follow(plan);
    EXPECT_EQ(host.network.rules, alone.rules);
  }
}

TEST(Vpn, IsJumpedOverButNoRuleThatPicksItsPackets) {
  Machine host(kMixedTriangle);
  const Ipv4 tenant = *parse_ipv4("192.168.9.9");
  start_vpn(host, {{5270, 53}, {6000, kVpnTable, "", Cidr{tenant}}});
  host.follow(kMixedTriangle);
  EXPECT_EQ(host.look_up(*parse_ipv4("10.77.0.2"), 0, tenant)->table, kVpnTable);
}

TEST(Vpn, KeepsANeighboursOtherPacketsOnAHostThatForwardsOfItsOwnAccord) {
  Machine host(kMixedTriangle);
  host.network.forwards = true;
  start_vpn(host, {{5270, kVpnTable}});
  host.follow(kMixedTriangle);
  EXPECT_EQ(host.look_up(*parse_ipv4("192.0.2.1"), 101)->table, kVpnTable);
}

TEST(PacketRules, AskAboutConnectionsOnlyWhereTheHostTracksThemAndComeBackAfterAFlush) {
  const HostPlan plan = storable(kMixedTriangle);
  Machine host(plan);
  host.files[paths::kPlan] = encode_host_plan(plan);
  Daemon daemon{host.system};
  daemon.load_plan();
  const auto rules_soon = [&] {
    for (int round = 0; round < 110; ++round, host.sleep(kProbeInterval)) daemon.work();
    std::vector<std::string> texts;
    std::ranges::transform(host.packet_rules, std::back_inserter(texts), &PacketRule::text);
    return texts;
  };
  const auto tunnels = HasSubstr("wireguard");
  host.files["/proc/sys/net/netfilter/nf_conntrack_tcp_loose"] = "1\n";
  host.files["/proc/sys/net/netfilter/nf_conntrack_count"] = "0\n";
  EXPECT_THAT(rules_soon(), ElementsAre(tunnels));
  host.files["/proc/sys/net/netfilter/nf_conntrack_count"] = "7\n";
  EXPECT_THAT(rules_soon(), ElementsAre(tunnels, HasSubstr("notrack")));
  host.files["/proc/sys/net/netfilter/nf_conntrack_tcp_loose"] = "0\n";
  host.files["/proc/sys/net/ipv4/ip_forward"] = "1\n";
  const auto rules = rules_soon();
  EXPECT_THAT(rules, ElementsAre(tunnels, HasSubstr("snat to 10.77.0.1"), HasSubstr("add @")));
  host.packet_rules.clear();
  EXPECT_EQ(rules_soon(), rules);
  host.tear_down();
  EXPECT_THAT(host.packet_rules, IsEmpty());
}

TEST(Units, ThatUseTheDriversAreOrderedAfterOpenibd) {
  for (const std::string unit : {"ibmesh-modules", "mesh-sm@", "meshd"}) {
    EXPECT_THAT(read_file(SOURCE_DIR "/config/systemd/" + unit + ".service.in").value(),
                ContainsRegex("\nAfter=[^\n]*openibd\\.service"))
        << unit;
  }
}

}  // namespace
}  // namespace mesh::model
