#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/takeover/ifupdown.hpp"
#include "mesh/takeover/obstacles.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr sm::Guid kFirst{0xa1};
constexpr sm::Guid kSecond{0xa2};
const std::string kTwoCables = "links: [[a:1, b:1], [a:2, b:2]]\n";

HostPlan plan_for_a(const std::string& yaml) {
  HostPlan plan{.mesh = read_topology(yaml, "t.yaml"), .wiring = {{{kFirst}}, {{kSecond}}}};
  plan.wiring.resize(plan.mesh.links.size());
  return plan;
}

Installation fresh_host() {
  Installation host;
  for (const std::string& unit : {sm_unit(kFirst), sm_unit(kSecond), std::string(kMeshdUnit),
                                  std::string(kBirdUnit), std::string(kOnlineUnit)}) {
    host.units[unit].installed = true;
  }
  return host;
}

Installation host_running(const HostPlan& plan, Installation host = fresh_host()) {
  const Steps steps = steps_towards(plan, host);
  for (const auto& [path, text] : steps.write) host.files[path] = text;
  for (const auto& unit : steps.enable) host.units[unit] = {true, true, true};
  for (const auto& cable : attachments(plan)) host.sm_ports.push_back(cable.port.guid());
  host.files[paths::kSparePlan] = host.files[paths::kPlan];
  host.plan = plan;
  host.meshd_follows_plan = true;
  return host;
}

TEST(Steps, AFreshHostGetsThePlanFirstAndThenNothing) {
  const HostPlan plan = plan_for_a("links: [[a:1, b:1]]");
  EXPECT_THAT(describe(steps_towards(plan, fresh_host())),
              ElementsAre("write /var/lib/ibmesh/plan.json", "write /etc/ibmesh/topology.yaml",
                          "write /var/lib/ibmesh/sm/0x00000000000000a1.env",
                          "enable mesh-sm@0x00000000000000a1.service", "enable meshd.service",
                          "enable ibmesh-online.service",
                          "start mesh-sm@0x00000000000000a1.service", "start meshd.service"));
  const Installation host = host_running(plan);
  EXPECT_EQ(host.files.at(sm_options_file(kFirst)),
            "MESH_SM_OPTIONS=--lid 1 --peer-lid 2 --subnet-prefix 0xfe80000000000000\n");
  EXPECT_THAT(describe(steps_towards(plan, host)), IsEmpty());
}

TEST(Steps, ANewPacketLifetimeRestartsTheSubnetManagerWithIt) {
  const Steps steps = steps_towards(plan_for_a("packet_lifetime: 18\nlinks: [[a:1, b:1]]"),
                                    host_running(plan_for_a("links: [[a:1, b:1]]")));
  EXPECT_THAT(steps.write,
              testing::Contains(testing::Pair(sm_options_file(kFirst),
                                              testing::EndsWith("0000 --packet-lifetime 18\n"))));
  EXPECT_THAT(steps.restart, ElementsAre(sm_unit(kFirst)));
}

TEST(Steps, APlanInAnOlderFormatIsNoChange) {
  const std::string text = read_file(SOURCE_DIR "/tests/unit/plan/format-1.json").value();
  const HostPlan plan = decode_host_plan(text);
  Installation host = fresh_host();
  host.units[sm_unit(sm::Guid{0xb1})].installed = true;
  host = host_running(plan, host);
  host.sm_ports = sm_ports_of(plan);
  host.files[paths::kPlan] = host.files[paths::kSparePlan] = text;
  EXPECT_THAT(describe(steps_towards(plan, host)), IsEmpty());
}

TEST(Steps, ADroppedCableLeavesTheOtherAloneAndKeepsTheOldTopology) {
  const HostPlan old = plan_for_a(kTwoCables);
  const Steps steps = steps_towards(plan_for_a("links: [[a:1, b:1]]"), host_running(old));
  EXPECT_THAT(describe(steps),
              ElementsAre(HasSubstr("plan.json"), HasSubstr("topology.previous.yaml"),
                          HasSubstr("topology.yaml"), "stop and disable " + sm_unit(kSecond),
                          "reload meshd.service"));
  EXPECT_EQ(read_topology(steps.write[1].second, "previous"), old.mesh);
}

TEST(Steps, ANewCardDoesNotRotateTheTopologyAndAnEditedCopyKeepsItsComments) {
  HostPlan plan = plan_for_a(kTwoCables);
  Installation host = host_running(plan);
  host.files[paths::kTopology] = "# The rack by the door.\n" + kTwoCables;
  plan.wiring[0].ports[1] = sm::Guid{0xb1};
  EXPECT_THAT(describe(steps_towards(plan, host)),
              ElementsAre(HasSubstr("plan.json"), "reload meshd.service"));
}

TEST(Steps, ACommitThatWasCutShortIsFinished) {
  const HostPlan plan = plan_for_a(kTwoCables);
  Installation host = host_running(plan);
  host.meshd_follows_plan = false;
  host.files.erase(sm_options_file(kFirst));
  host.units[sm_unit(kSecond)].active = false;
  EXPECT_THAT(describe(steps_towards(plan, host)),
              ElementsAre("write " + sm_options_file(kFirst), "restart " + sm_unit(kFirst),
                          "start " + sm_unit(kSecond), "reload meshd.service"));
}

TEST(Steps, OneThatFailedAfterItsFilesWereWrittenHasTheDaemonsReadThem) {
  const HostPlan plan = plan_for_a("links: [[a:1, b:1]]");
  Installation host = host_running(plan);
  host.unfinished = true;
  EXPECT_THAT(describe(steps_towards(plan, host)),
              ElementsAre("restart " + sm_unit(kFirst), "reload meshd.service"));
}

TEST(Steps, WhatThePlanNeedsMustBeInstalled) {
  const HostPlan plan = plan_for_a(kTwoCables + "routing: bird");
  Installation host = fresh_host();
  EXPECT_THROW(steps_towards(plan, host), Error);
  host.bird_version = {2, 0, 8};
  EXPECT_THROW(steps_towards(plan, host), Error);
  host.bird_version = {2, 0, 12};
  EXPECT_TRUE(steps_towards(plan, host).start_bird);
  EXPECT_TRUE(steps_towards(plan_for_a(kTwoCables), host_running(plan, host)).stop_bird);
  host.units[kMeshdUnit].installed = false;
  EXPECT_THROW(steps_towards(plan, host), Error);
}

constexpr const char* kInterfaces =
    "source interfaces.d/*\n"
    "auto eth0 ib0\n"
    "#iface ib0 inet static\n"
    "iface ib0 inet static\n"
    "  # The storage network.\n"
    "  address 192.168.3.1/30\n"
    "\n"
    "iface ib0 inet6 auto\n"
    "iface ib1 inet manual\n"
    "iface ib01 inet dhcp\n";

std::string undone(std::string text, std::vector<TextEdit> edits) {
  for (; !edits.empty(); edits.pop_back()) text = undo_last(text, edits).value();
  return text;
}

TEST(Ifupdown, OnlyTheInterfacesOwnLinesAreDisarmedAndTheyComeBack) {
  const std::pair<std::string, std::string> cases[] = {
      {"iface ib0 inet manual\nallow-hotplug ib1\n",
       "iface ib0 inet manual\n#ibmesh-auto# allow-hotplug ib1\n"},
      {"auto ib0.8001\nauto ib0\n", "auto ib0.8001\n#ibmesh-auto# auto ib0\n"},
      {"auto lo ib0 \\\n  eth0\n", "auto lo ib0 \\\n  eth0\n"},
      {"auto ib0\niface ib0 inet manual",
       "iface ib0 inet manual\n#ibmesh# auto ib0\n#ibmesh# iface ib0 inet manual"},
      {"auto ib1 eth0 ib0\r\n#iface ib0 inet dhcp\r\niface ib1\r\n\tmtu 4092\r\niface eth0 inet "
       "dhcp\r\n",
       "auto eth0\n#ibmesh-auto# auto ib1 eth0 ib0\r\n#iface ib0 inet dhcp\r\niface ib1 inet "
       "manual\n"
       "#ibmesh# iface ib1\r\n#ibmesh# \tmtu 4092\r\niface eth0 inet dhcp\r\n"},
      {"auto ib0\niface ib0 inet static\n  # Storage.\n  address 10.0.0.1/30\n\niface ib0 inet6 "
       "auto\n",
       "auto ib0\niface ib0 inet manual\n#ibmesh# iface ib0 inet static\n#ibmesh#   # Storage.\n"
       "#ibmesh#   address 10.0.0.1/30\n\niface ib0 inet6 auto\n"}};
  const std::vector<std::string> planned{"ib0", "ib1"};
  const auto edits_of = [&](const std::string& text) {
    Displacement all;
    for (const auto& name : planned) merge(all, {disarm_stanzas("f", text, name, planned)});
    return all.edits;
  };
  for (const auto& [before, after] : cases) {
    std::string text = before;
    for (const TextEdit& edit : edits_of(before)) {
      text = replace_lines(text, edit.before, edit.after).value();
    }
    EXPECT_EQ(text, after);
    EXPECT_THAT(edits_of(text), IsEmpty());
    EXPECT_EQ(undone(text, edits_of(before)), before);
    EXPECT_EQ(undone(text, edits_in("f", text)), before);
  }
}

TEST(Ifupdown, AnEditOfAnEditsLineCanBeUndoneAgainAndAgain) {
  const std::string before = "auto eth0 ib0 ib1\n";
  std::string text = before;
  std::vector<TextEdit> edits;
  for (const auto* name : {"ib0", "ib1"}) {
    edits.push_back(disarm_stanzas("f", text, name).at(0));
    text = replace_lines(text, edits.back().before, edits.back().after).value();
  }
  EXPECT_EQ(undone(text, edits), before);
  EXPECT_EQ(undone(before, edits), before);
  EXPECT_EQ(undo_last("auto eth0\n", edits), std::nullopt);
}

TEST(Ifupdown, AllowHotplugAloneSetsNothing) {
  EXPECT_FALSE(is_set_by_ifupdown("allow-hotplug ib0\niface ib0 inet manual\n", "ib0"));
  EXPECT_FALSE(is_set_by_ifupdown("allow-hotplug eth0 ib0\n", "ib0"));
  EXPECT_TRUE(is_set_by_ifupdown("allow-hotplug ib0\niface ib0 inet dhcp\n", "ib0"));
  EXPECT_TRUE(is_set_by_ifupdown("auto ib0\niface ib0 inet manual\n", "ib0"));
}

TEST(Ifupdown, IncludedFilesAreFound) {
  EXPECT_THAT(included_patterns("/etc/network/interfaces", kInterfaces),
              ElementsAre("/etc/network/interfaces.d/*"));
}

ForeignAddress on(const char* interface, const char* address) {
  return {interface, *parse_cidr(address)};
}

ForeignRoute route(const char* interface, const char* destination) {
  return {interface, {.destination = *parse_cidr(destination), .protocol = RTPROT_BOOT}};
}

// Each obstacle, marked by whether --take-over may remove it.
std::vector<std::string> obstacles(Surroundings found, const std::string& yaml = kTwoCables) {
  found.interfaces = {{kFirst, "ib0"}, {kSecond, "ib1"}};
  std::vector<std::string> lines;
  for (const auto& obstacle : find_obstacles(plan_for_a(yaml), std::nullopt, found)) {
    lines.push_back((obstacle.take_over ? "take: " : "stop: ") + obstacle.what);
  }
  return lines;
}

TEST(Obstacles, AnotherSmIsTakenOverOnlyThroughItsUnit) {
  const Surroundings found{
      .sm_holders = {{kFirst, {7, "opensm", "opensm@a1.service"}}, {kSecond, {8, "opensm", ""}}}};
  EXPECT_THAT(obstacles(found),
              ElementsAre("take: opensm (opensm@a1.service) is the subnet manager of port 1",
                          "stop: opensm (process 8) is the subnet manager of port 2"));
  EXPECT_THAT(obstacles(found, "links: [{endpoints: [a:1, b:1], sm: external}]"), IsEmpty());
  EXPECT_THAT(obstacles({.sm_holders = {{kFirst, {7, "mesh-sm", sm_unit(kFirst)}}}}), IsEmpty());
}

TEST(Obstacles, NeitherABondNorAnSmThatOtherLinksNeedIsTakenOver) {
  const SmHolder shared{7, "opensm", "opensm.service"};
  EXPECT_THAT(obstacles({.sm_holders = {{kFirst, shared}, {sm::Guid{9}, shared}},
                         .bonds = {{"ib1", "bond0"}}}),
              ElementsAre(testing::StartsWith("stop: opensm"), "stop: ib1 is part of bond0"));
}

TEST(Obstacles, AnSmIsLeftIfAnythingElseWouldGoDownWithIt) {
  const auto with = [](const SmHolder& first) {
    return obstacles({.sm_holders = {{kFirst, first}, {kSecond, {8, "opensm", "sms.service"}}}})
        .front();
  };
  SmHolder holder{7, "opensm", "sms.service"};
  EXPECT_THAT(with(holder), testing::StartsWith("take: "));
  holder.company[9] = "tgtd";
  holder.dependents = {"nfs.service"};
  holder.partitions = {0x8001};
  EXPECT_THAT(with(holder),
              testing::ContainsRegex(
                  "^stop: .*take down nfs.service, partition 0x8001, tgtd .process 9.$"));
}

TEST(Obstacles, TheSettersOfAnAddressAndOfARouteAreNamed) {
  Surroundings found{.ifupdown_files = {{"f", "iface lo:0 inet static\n  address 10.77.0.1/32\n"}},
                     .addresses = {on("lo", "10.77.0.1/32")},
                     .routes = {route("ib0", "10.77.0.2/32")}};
  found.routes[0].route.protocol = RTPROT_OSPF;
  EXPECT_THAT(obstacles(found),
              ElementsAre(HasSubstr("which ifupdown sets in f"), HasSubstr("made by FRR's OSPF")));
}

TEST(Ifupdown, OnlyWhatSetsAMovingAddressIsDisarmed) {
  const std::pair<std::string, std::string> cases[] = {
      {"auto lo:0\niface lo:0 inet static\n  address 10.77.0.1\n  netmask 32\n",
       "auto lo:0\niface lo:0 inet manual\n#ibmesh# iface lo:0 inet static\n"
       "#ibmesh#   address 10.77.0.1\n#ibmesh#   netmask 32\n"},
      {"iface lo inet loopback\n\taddress 10.77.0.1/32\n\taddress 10.77.0.11/32\n",
       "iface lo inet loopback\n#ibmesh-line# \taddress 10.77.0.1/32\n\taddress 10.77.0.11/32\n"},
      {"iface lo inet loopback\n up ip a add 10.77.0.1/32 dev lo\n up ip r add 1.1.1.1 src "
       "10.77.0.1\n",
       "iface lo inet loopback\n#ibmesh-line#  up ip a add 10.77.0.1/32 dev lo\n"
       " up ip r add 1.1.1.1 src 10.77.0.1\n"},
  };
  for (const auto& [before, after] : cases) {
    const auto edits = disarm_address("f", before, *parse_ipv4("10.77.0.1"), {});
    ASSERT_EQ(edits.size(), 1) << before;
    EXPECT_EQ(replace_lines(before, edits[0].before, edits[0].after), after);
    EXPECT_EQ(edits_in("f", after), edits);
  }
}

TEST(Obstacles, OldAddressesAndRoutesGoOnlyOnceOursAreThere) {
  const HostPlan plan = plan_for_a(kTwoCables);
  const Displacement old{.addresses = {on("lo", "10.77.0.1/32")},
                         .routes = {route("ib0", "10.77.0.0/24")}};
  Network network{.interfaces = {{.index = 5, .name = kDummyName, .dummy = true}},
                  .routes = {{.destination = *parse_cidr("10.77.0.2/32")}}};
  EXPECT_FALSE(is_replaced(old, plan, network));
  network.addresses = {{5, *parse_cidr("10.77.0.1/32")}};
  EXPECT_TRUE(is_replaced(old, plan, network));
  network.routes.clear();
  EXPECT_FALSE(is_replaced(old, plan, network));
}

TEST(Obstacles, NothingOffTheMeshsInterfacesIsEverTakenAway) {
  EXPECT_THAT(obstacles({.addresses = {on("eth0", "10.1.2.3/8"), on("eth1", "10.77.0.1/24"),
                                       on("lo", "10.77.0.1/32"), on("ib0", "10.77.16.1/30"),
                                       on("ib0", "192.168.9.1/24"), on("ib1", "10.77.16.1/30")},
                         .routes = {route("eth0", "0.0.0.0/0"), route("eth0", "10.0.0.0/8"),
                                    route("wg0", "10.77.0.0/25"), route("ib0", "10.77.0.2/32")}}),
              ElementsAre("stop: 10.77.0.1/24 on eth1 lies in the mesh's 10.77.0.0/24",
                          "take: 10.77.0.1/32 on lo is to move to mesh0",
                          "take: 10.77.16.1/30 on ib1 is not in the file",
                          "stop: a route to 10.77.0.0/25 on wg0 lies in the mesh's 10.77.0.0/24",
                          "take: a route to 10.77.0.2/32 on ib0 lies in the mesh's 10.77.0.0/24"));
  EXPECT_THAT(obstacles({.routes = {route("ib0", "10.77.0.2/32")}}, kTwoCables + "routing: none"),
              IsEmpty());
}

TEST(Obstacles, AWiderNetworkIsFineUnlessTheMeshCoversItsGatewayOrTheSshClient) {
  Surroundings found{.addresses = {on("eth0", "10.1.2.3/8")},
                     .routes = {route("eth0", "0.0.0.0/0")}};
  found.routes[0].route.gateway = parse_ipv4("10.77.0.254");
  found.ssh_addresses = {*parse_ipv4("10.77.17.9"), *parse_ipv4("10.1.2.3")};
  EXPECT_THAT(obstacles(found),
              ElementsAre("stop: the gateway 10.77.0.254 lies in the mesh's 10.77.0.0/24",
                          "stop: the ssh client 10.77.17.9 lies in the mesh's 10.77.16.0/20"));
}

TEST(Obstacles, AnAddressThatWouldLoseItsManagerIsNamedUnlessTheFileKeepsIt) {
  Surroundings found{.ifupdown_files = {{"f", kInterfaces}},
                     .networkd_files = {{"ib1", "ib.network"}},
                     .addresses = {on("ib0", "192.168.3.1/30")}};
  EXPECT_THAT(obstacles(found), ElementsAre("take: ifupdown sets ib0, in f",
                                            "take: systemd-networkd sets ib1, by ib.network",
                                            "take: 192.168.3.1/30 on ib0 is not in the file"));
  found.ssh_addresses = {*parse_ipv4("192.168.3.1")};
  EXPECT_THAT(obstacles(found).back(), testing::StartsWith("stop: 192.168.3.1/30"));
  EXPECT_THAT(obstacles(found,
                        "links: [{endpoints: [a:1, b:1], "
                        "addresses: [192.168.3.1/30, 192.168.3.2/30]}]"),
              ElementsAre("take: ifupdown sets ib0, in f"));
}

// Hosts hold records like this one, so it must stay readable.
TEST(TakeOverRecord, FormatOneIsRead) {
  const Displacement record = decode_displacement(R"({"format": 1,
      "edits": [{"path": "/f", "before": "a", "after": "b"}],
      "stopped_units": ["opensm.service"], "reloaded_units": ["systemd-networkd.service"],
      "addresses": [{"interface": "lo", "address": "10.77.0.1/32", "peer": null}],
      "routes": [{"interface": "ib0", "route": {"table": 254, "destination": "10.77.0.2/32",
          "metric": 0, "type": 1, "scope": 0, "protocol": 3, "gateway": null, "source": null,
          "mtu": 0, "onlink": false}}]})");
  EXPECT_EQ(record, (Displacement{{{"/f", "a", "b"}},
                                  {"opensm.service"},
                                  {"systemd-networkd.service"},
                                  {on("lo", "10.77.0.1/32")},
                                  {route("ib0", "10.77.0.2/32")}}));
  EXPECT_EQ(decode_displacement(encode_displacement(record)), record);
  EXPECT_THAT([] { decode_displacement(R"({"format": 2})"); },
              testing::ThrowsMessage<Error>(HasSubstr("newer ibmesh")));
}

}  // namespace
}  // namespace mesh
