// What the commands make of Ethernet ports, from imaginary hosts' reports.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/host/platform.hpp"
#include "mesh/media/ethernet/frames.hpp"
#include "mesh/meshctl/apply/decide.hpp"
#include "mesh/meshctl/discover/discover.hpp"
#include "mesh/meshctl/env.hpp"
#include "mesh/takeover/obstacles.hpp"
#include "mesh/topology/topology.hpp"
#include "tests/unit/health/findings.hpp"

namespace mesh {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

// Hosts a, b and c, each with eth0 to eth3. A port is named as "a0".
class Rack : public testing::Test {
 protected:
  Rack() {
    for (std::uint8_t host = 0; host < 3; ++host) {
      answers_[host].facts = {.version = "9"};
      for (std::uint8_t n = 0; n < 4; ++n) {
        const MacAddress mac{{2, 0, 0, 0, host, n}};
        answers_[host].facts->ports.push_back(
            {.interface = PortInterface{.name = fmt::format("eth{}", n), .mtu = 1500},
             .medium = EthernetFacts{
                 .id = mac, .mac = mac, .up = true, .max_mtu = 9978, .token = 10U * host + n}});
      }
    }
  }

  HostFacts& host(char name) { return *answers_[static_cast<std::size_t>(name - 'a')].facts; }
  Port& port(std::string_view name) {
    return host(name[0]).ports[static_cast<std::size_t>(name[1] - '0')];
  }

  // Each hears all the others.
  void join(const std::vector<std::string_view>& names, int link_locals = kCallCopies,
            int broadcasts = kCallCopies) {
    for (const auto name : names) {
      port(name).state = PortState::Active;
      for (const auto other : names) {
        if (other == name) continue;
        port(name).ethernet()->heard.push_back(
            {*port(other).ethernet()->token, broadcasts, link_locals});
      }
    }
  }

  void join_triangle() {
    join({"a0", "b1"});
    join({"b0", "c1"});
    join({"c0", "a1"});
  }

  std::string discovered() {
    std::vector<AskedHost> asked;
    for (const Host& each : hosts_to_ask({"a", "b", "c"}, std::nullopt)) {
      asked.push_back({each, host(each.name[0])});
    }
    return discover(asked, std::nullopt).file;
  }

  std::vector<std::string> refusals() {
    try {
      decide(plan_, answers_, {});
    } catch (const Refusal& refusal) {
      return refusal.problems;
    }
    return {};
  }

  void store_plan() {
    const auto wiring = decide(plan_, answers_, {}).wiring;
    for (std::size_t self = 0; self < 3; ++self) {
      answers_[self].facts->plan = {plan_, wiring, self, "d"};
    }
  }

  const Plan plan_ = read_topology(
      "{medium: ethernet, links: [[a:eth0, b:eth1], [b:eth0, c:eth1], [c:eth0, a:eth1]]}", "t");
  HostAnswers answers_{3};
};

TEST_F(Rack, DiscoverTellsACableFromASwitch) {
  join_triangle();
  join({"a2", "b2"}, 0);
  join({"a3", "b3", "c3"});  // This switch passes link-local frames on.
  port("c2").ethernet()->token.reset();
  port("c2").ethernet()->duty = "carries a default route";
  const std::string file = discovered();
  EXPECT_EQ(read_topology(file, "t").links.size(), 3U);
  EXPECT_THAT(file, AllOf(HasSubstr("\nmedium: ethernet\n"), HasSubstr("[a:eth0, b:eth1]"),
                          HasSubstr("a:eth2 (02:00:00:00:00:02) is cabled to a switch"),
                          HasSubstr("c:eth3 (02:00:00:00:02:03) is cabled to a switch"),
                          HasSubstr("c:eth2 (02:00:00:00:02:02) carries a default route")));
}

TEST_F(Rack, AVeryLossyCableIsNoSwitch) {
  join({"a0", "b1"}, 0, 2);
  join({"b0", "c1"});
  join({"c0", "a1"});
  EXPECT_THAT(refusals(), ElementsAre());
}

TEST_F(Rack, TwinsBecomeTwoLinksThatFilterArp) {
  join({"a0", "a2", "b1", "b2"});
  join({"b0", "c1"});
  join({"c0", "a1"});
  EXPECT_THAT(discovered(), AllOf(HasSubstr("[a:eth0, b:eth1]"), HasSubstr("[a:eth2, b:eth2]")));
  const auto wiring = decide(plan_, answers_, {}).wiring;
  EXPECT_TRUE(wiring[0].has_twins);
  EXPECT_FALSE(wiring[1].has_twins);
}

TEST_F(Rack, TheMtuIsTheMostThatBothEndsCarryUpToJumbo) {
  join_triangle();
  port("c1").ethernet()->max_mtu = 4000;
  const auto wiring = decide(plan_, answers_, {}).wiring;
  EXPECT_EQ(wiring[0].mtu, 9000);
  EXPECT_EQ(wiring[1].mtu, 4000);
  answers_[1].facts.reset();
  EXPECT_EQ(decide(plan_, answers_, {}).wiring[0].mtu, 9000);
}

TEST_F(Rack, ACableInUseKeepsItsMtu) {
  join_triangle();
  port("a0").ethernet()->has_routes = true;
  port("b0").interface->mtu = port("c1").interface->mtu = 8000;
  const auto wiring = decide(plan_, answers_, {.take_over = true}).wiring;
  EXPECT_EQ(wiring[0].mtu, 1500);
  EXPECT_EQ(wiring[1].mtu, 8000);
  EXPECT_EQ(wiring[2].mtu, 9000);
}

TEST_F(Rack, ApplyChecksTheCabling) {
  join({"a0", "b2"});
  port("b0").state = port("c1").state = PortState::Active;
  EXPECT_THAT(refusals(),
              ElementsAre(HasSubstr("a:eth0 is cabled to b:eth2, not to b:eth1"),
                          HasSubstr("b:eth0 has a link, but its far end does not answer"),
                          HasSubstr("c:eth0 has no link")));
}

TEST_F(Rack, ApplyRefusesAPortInUse) {
  join_triangle();
  port("a0").ethernet()->duty = "is part of vmbr0";
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("a:eth0 is part of vmbr0, so ibmesh will not")));
}

TEST_F(Rack, ANameThatPassesToAnotherPortIsNotFollowed) {
  join_triangle();
  store_plan();
  const PortId gone = port("a0").id();
  port("a1").interface->name = "eth0";
  host('a').ports.erase(host('a').ports.begin());
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("a:eth0 has no interface just now")));
  EXPECT_EQ(decide(plan_, answers_, {.force = true}).wiring[0].ports[0], gone);
}

TEST_F(Rack, NamesThatFollowSwappedPlugsAreBelieved) {
  join_triangle();
  store_plan();
  std::swap(port("a0").ethernet()->id, port("a1").ethernet()->id);
  EXPECT_EQ(decide(plan_, answers_, {}).wiring[0].ports[0], port("a0").id());
}

TEST_F(Rack, APortThatCouldNotCallIsRefused) {
  join_triangle();
  port("a0").ethernet()->token.reset();
  EXPECT_THAT(refusals(), ElementsAre(HasSubstr("a:eth0 could not be set up and asked")));
}

TEST_F(Rack, DoctorNamesAnRdmaNameThatCarriesNone) {
  join({"a0", "b0"});
  join({"a1", "b1"});
  port("a1").device = "mlx5_0";
  answers_.pop_back();
  answers_[0].evidence = {.root = true};
  const Plan pair =
      read_topology("{medium: ethernet, links: [[a:eth0, b:eth0], [a:eth1, b:eth1]]}", "t");
  EXPECT_THAT(findings_of(pair, answers_),
              Contains(HasSubstr("warning a rdma-name: a:eth0 has no RDMA device")));
}

TEST_F(Rack, ManagersAreNeverKeptOffAThunderboltPortThatIsNotPlanned) {
  join_triangle();
  const PortId planned = port("a0").ethernet()->id = DevicePath{"thunderbolt/0000:00:0d.2/1"};
  store_plan();
  const Surroundings found{
      .interfaces = {{planned, "thunderbolt0"},
                     {DevicePath{"thunderbolt/0000:00:0d.2/3"}, "thunderbolt1"}},
      .network_manager_interfaces = {"thunderbolt1"}};
  const auto obstacles = find_obstacles(*host('a').plan, std::nullopt, found);
  ASSERT_EQ(obstacles.size(), 1U);
  EXPECT_THAT(obstacles[0].what, HasSubstr("NetworkManager sets thunderbolt1"));
  EXPECT_FALSE(obstacles[0].take_over);
}

TEST_F(Rack, AnOldNameWakesNoOtherPort) {
  join_triangle();
  store_plan();
  std::swap(port("a0").interface->name, port("a3").interface->name);
  EXPECT_THAT(ports_asked_for({.ports = {"eth0", "eth1", "eth9"}}, host('a').ports, host('a').plan),
              ElementsAre(&port("a0"), &port("a1")));
}

TEST_F(Rack, DoctorNamesACardInTheOtherMode) {
  join_triangle();
  port("a0") = {.device = "mlx5_1",
                .number = 1,
                .pci_address = "0000:03:00.1",
                .guid = sm::Guid{7},
                .medium = InfinibandFacts{}};
  answers_[0].evidence = {
      .root = true, .cards = {{.address = "0000:03:00.1", .family = "mlx5", .has_device = true}}};
  EXPECT_THAT(
      findings_of(plan_, answers_),
      AllOf(Contains(AllOf(HasSubstr("error a port-infiniband: mlx5_1/1 is in InfiniBand mode"),
                           HasSubstr("mstconfig -d 0000:03:00.1 set LINK_TYPE_P2=2"))),
            Not(Contains(HasSubstr("does not exist")))));
}

TEST_F(Rack, EnvUsesRoceOnlyWhereEachNeighbourHasIt) {
  join_triangle();
  store_plan();
  port("a0").device = "mlx5_0";
  port("a0").number = port("a1").number = 1;
  for (const auto choose : {ucx_environment, nccl_environment}) {
    EXPECT_THAT(choose(*host('a').plan, host('a').ports).notes,
                Contains(HasSubstr("a:eth1 has no RDMA device")));
  }
  port("a1").device = "mlx5_1";
  EXPECT_THAT(ucx_environment(*host('a').plan, host('a').ports).variables,
              ElementsAre(Pair("OMPI_MCA_pml", "ucx"), Pair("UCX_IB_ROCE_LOCAL_SUBNET", "y"),
                          Pair("UCX_NET_DEVICES", "mlx5_0:1,mlx5_1:1"),
                          Pair("UCX_UD_ETH_DGID_CHECK", "n")));
  EXPECT_THAT(
      nccl_environment(*host('a').plan, host('a').ports).variables,
      ElementsAre(Pair("NCCL_IB_HCA", "=mlx5_0:1,mlx5_1:1"), Pair("NCCL_IB_MERGE_NICS", "0"),
                  Pair("NCCL_IB_SUBNET_AWARE_ROUTING", "1"),
                  Pair("NCCL_IB_SUBNET_PREFIX_LEN", "30"), Pair("NCCL_NET_PLUGIN", "none"),
                  Pair("NCCL_SOCKET_IFNAME", "=mesh0")));
}

TEST(Calls, OnlyThisRoundsCountAndOnlySoMany) {
  std::vector<Heard> heard;
  note_call(heard, 1, encode_call({2, 7}), true);
  note_call(heard, 1, std::span<const std::uint8_t>(encode_call({1, 7})).first(23), true);
  EXPECT_TRUE(heard.empty());
  for (std::uint64_t token = 0; token < 1000; ++token) {
    note_call(heard, 1, encode_call({1, token}), false);
  }
  ASSERT_EQ(heard.size(), kMostHeard);
  EXPECT_EQ(heard[5].token, 5U);
  EXPECT_EQ(heard[5].link_locals, 1);
}

}  // namespace
}  // namespace mesh
