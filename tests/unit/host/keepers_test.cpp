// What would claim a port again is found, and is either disarmed or refused.
#include "mesh/takeover/keepers.hpp"

#include <gmock/gmock.h>

#include "mesh/takeover/ifupdown.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kMainFile = "/etc/network/interfaces";
constexpr const char* kOpenFabric =
    "ip forwarding\ninterface lo\n ip address 10.77.0.1/32\n ip router openfabric 1\n"
    "interface eth1\n ip router openfabric 1\nrouter openfabric 1\n net 49.0001.1111.00\n";

// Each obstacle on a host with eth1 and eth2, marked by whether --take-over may remove it.
std::vector<std::string> claims(Surroundings found, const std::string& keys = "") {
  const MacAddress first{{2, 0, 0, 0, 0, 1}};
  const MacAddress second{{2, 0, 0, 0, 0, 2}};
  const HostPlan plan{
      .mesh = read_topology(keys + "medium: ethernet\nlinks: [[a:eth1, b:eth1], [a:eth2, c:eth1]]",
                            "t.yaml"),
      .wiring = {{{first}}, {{second}}}};
  found.interfaces = {{first, "eth1"}, {second, "eth2"}};
  std::vector<std::string> lines;
  for (const Obstacle& each : find_obstacles(plan, std::nullopt, found)) {
    lines.push_back((each.take_over ? "take: " : "stop: ") + each.what + "; " + each.fix);
  }
  return lines;
}

TEST(Keepers, AStanzaThatBuildsOnAPortIsRefused) {
  for (const char* text :
       {"iface up0\n bond-slaves eth9 eth1\n", "iface up0 inet manual\r\n\tslaves eth1\r\n",
        "iface up0\n bridge_ports eth1.7\n", "iface up0\n bridge-ports eth9 \\\n  eth1\n",
        "iface up0\n ovs_ports eth1\n", "iface up0\n ovs_bonds eth1 eth9\n",
        "iface up0\n vlan-raw-device eth1\n", "iface up0\n bridge_ports regex eth[01]\n"}) {
    EXPECT_THAT(claims({.ifupdown_files = {{kMainFile, text}}}),
                ElementsAre(StartsWith("stop: ifupdown builds up0 on eth1, in /etc/network/")))
        << text;
  }
  EXPECT_THAT(claims({.ifupdown_files = {{kMainFile, "iface eth2.7 inet manual\n"}}}),
              ElementsAre(StartsWith("stop: ifupdown builds eth2.7 on eth2")));
  const char* harmless = "iface up0\n bridge-ports eth10\n# bond-slaves eth1\n up echo eth1\n";
  EXPECT_THAT(claims({.ifupdown_files = {{kMainFile, harmless}}}), IsEmpty());
}

TEST(Keepers, WhatIfupdown2SaysCountsOnceBesideItsFiles) {
  const auto said = uppers_by_lower({"lo : None", "up0 : ['eth1', 'eth7']", "up1 : ['eth2']"});
  EXPECT_THAT(
      claims({.ifupdown_files = {{kMainFile,
                                  "iface up0\n slaves eth1\niface up1\n slaves glob eth2-3\n"}},
              .ifupdown2_uppers = said}),
      ElementsAre(StartsWith("stop: ifupdown builds up0 on eth1, in "),
                  StartsWith("stop: ifupdown builds up1 on eth2, in /etc/")));
}

TEST(Keepers, ASegmentMayNotLieInAnotherOfTheHostsNetworks) {
  const std::string segment = "segments: {x: {addresses: {a: 10.20.0.1/24}}}\n";
  EXPECT_THAT(
      claims({.addresses = {{"vmbr0", *parse_cidr("10.20.7.7/16")}}}, segment),
      ElementsAre(StartsWith("stop: 10.20.7.7/16 on vmbr0 overlaps 10.20.0.1/24 of segment x")));
  EXPECT_THAT(claims({.addresses = {{"vmbr0", *parse_cidr("10.20.7.7/24")}}}, segment), IsEmpty());
}

TEST(Keepers, WickedIsRefused) {
  EXPECT_THAT(claims({.wicked_files = {{"eth1", "/etc/ifcfg-eth1"}}}),
              ElementsAre(StartsWith("stop: wicked sets eth1, in /etc/ifcfg-eth1; set STARTMODE")));
}

TEST(Keepers, FrrMayRouteIpv6ThatASegmentKeeps) {
  const Surroundings found{.frr_files = {{"/etc/frr/frr.conf",
                                          "interface lo\n ipv6 address fc00::81/128\n"
                                          "interface eth1\n ipv6 ospf6 area 0\nrouter ospf6\n"}}};
  EXPECT_THAT(claims(found), ElementsAre(HasSubstr("its address fc00::81/128, which no segment")));
  EXPECT_THAT(claims(found, "segments: {ceph: {addresses: {a: fc00::81/128}}}\n"),
              ElementsAre(StartsWith("take: FRR routes over eth1")));
}

TEST(Keepers, ALiveBondAndItsStanzaAreOneObstacle) {
  EXPECT_THAT(claims({.ifupdown_files = {{kMainFile, "iface bond0\n slaves eth1\n"}},
                      .bonds = {{"eth1", "bond0"}}}),
              ElementsAre(HasSubstr("out of the stanza of bond0")));
}

TEST(Keepers, AStanzaUnderAnAlternativeNameIsTakenOver) {
  EXPECT_THAT(claims({.ifupdown_files = {{kMainFile, "auto nic0\niface nic0 inet dhcp\n"}},
                      .alternative_names = {{"eth1", {"enp1s0", "nic0"}}}}),
              ElementsAre(StartsWith("take: ifupdown sets nic0")));
}

TEST(Keepers, AGeneratedFileIsNeverEdited) {
  for (const char* path : {"/etc/network/interfaces.d/sdn", "/etc/network/interfaces.new",
                           "/etc/network/interfaces.d/50-cloud-init", "/run/network/eth1"}) {
    EXPECT_THAT(claims({.ifupdown_files = {{path,
                                            "auto eth1\niface eth1\n mtu 9000\n"
                                            "iface dummy0\n address 10.77.0.1/32\n"}},
                        .addresses = {{"dummy0", *parse_cidr("10.77.0.1/32")}}}),
                ElementsAre(StartsWith("stop: ifupdown sets eth1"),
                            StartsWith("stop: ifupdown sets 10.77.0.1/32 on dummy0")))
        << path;
  }
}

TEST(Keepers, AFileThatWouldOutrankOursIsRefused) {
  EXPECT_THAT(
      claims({.networkd_files = {{"eth1", "/usr/lib/systemd/network/00-a.network"},
                                 {"eth2", "/etc/systemd/network/10-a.network"}},
              .network_manager_overrides = {{"99-x.conf", "unmanaged-devices=interface-name:eth1"},
                                            {"99-y.conf",
                                             "unmanaged-devices=eth1;interface-name:eth2"}}}),
      ElementsAre(StartsWith("stop: systemd-networkd sets eth1"),
                  StartsWith("take: systemd-networkd sets eth2"),
                  StartsWith("stop: 99-x.conf replaces")));
}

TEST(Keepers, FrrIsStoppedOnlyIfTheMeshIsAllItsWork) {
  const auto with = [](const std::string& more, const std::string& keys = "") {
    const Route learned{.destination = *parse_cidr("10.77.0.2/32"), .protocol = 197};
    return claims({.routes = {{"eth1", learned}}, .frr_files = {{"f", kOpenFabric + more}}}, keys);
  };
  EXPECT_THAT(with(""), ElementsAre(StartsWith("take: FRR routes over eth1, by f")));
  EXPECT_THAT(with("", "routing: none\n"), IsEmpty());
  for (const char* more : {"interface vmbr0\n ip ospf area 0\n", "router bgp 65000\n",
                           "interface eth1\n ipv6 router openfabric 1\n", "ip route 0/0 eth9\n"}) {
    EXPECT_THAT(with(more), ElementsAre(StartsWith("stop: FRR routes over eth1, by f, and")))
        << more;
  }
}

TEST(Keepers, FrrKeepsARouteThatTheMeshWouldNotReplace) {
  const auto with = [](const char* interface, const char* destination) {
    const Route learned{.destination = *parse_cidr(destination), .protocol = 197};
    return claims({.routes = {{interface, learned}}, .frr_files = {{"f", kOpenFabric}}});
  };
  EXPECT_THAT(with("", "10.77.0.3/32"), ElementsAre(StartsWith("take: ")));
  EXPECT_THAT(with("eth1", "10.9.0.0/24"), ElementsAre(HasSubstr("its route to 10.9.0.0/24")));
}

TEST(Keepers, AddressesOfOneSubnetOnTwoCablesAreNoLinksAddresses) {
  const auto advice = HasSubstr("with a subnet that no other link has");
  EXPECT_THAT(claims({.addresses = {{"eth1", *parse_cidr("192.168.1.1/24")},
                                    {"eth2", *parse_cidr("192.168.1.2/24")}}}),
              ElementsAre(advice, advice));
}

}  // namespace
}  // namespace mesh
