#include "mesh/model/rdma_detour.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "mesh/meshd/rdma_hold_down.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/segments.hpp"
#include "mesh/os/nfs_clients.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Ipv4 ipv4(const char* text) { return parse_ipv4(text).value(); }

// The first host of a line of three.
class RdmaDetour : public testing::Test {
 protected:
  RdmaDetour() {
    machine.follow(plan);
    plan.mesh.segments = {{kRdmaSegment}};
    machine.network.interfaces.push_back({.index = kTunnel, .name = kRdmaInterface, .up = true});
  }

  // Twice, as a route needs its source.
  int exit_to(const char* address, const std::set<int>& detoured, std::optional<Ipv4> from = {}) {
    Choices choices = choices_in(state_of(plan, all_links(plan)), plan);
    choices.rdma_detoured = detoured;
    for (int pass = 0; pass < 2; ++pass) {
      const DesiredNetwork desired = desired_network(plan, machine.network, choices);
      machine.network.routes = desired.routes;
      machine.network.rules = desired.rules;
    }
    return machine.look_up(ipv4(address), 0, from)->interface_index;
  }

  static constexpr int kTunnel = 900;
  HostPlan plan = plan_of(3, {{0, 1}, {1, 2}});
  Machine machine{plan};
};

TEST_F(RdmaDetour, OnlyANeighbourWithNoCableTakesTheTunnel) {
  EXPECT_NE(exit_to("10.77.16.2", {}), kTunnel);
  EXPECT_EQ(exit_to("10.77.16.2", {1}), kTunnel);
  EXPECT_NE(exit_to("10.77.0.2", {1}), kTunnel);
}

TEST_F(RdmaDetour, TheAnswersToProbesStayOnTheirCable) {
  EXPECT_NE(exit_to("10.77.16.2", {1}, ipv4("10.77.16.1")), kTunnel);
}

TEST_F(RdmaDetour, AHostFurtherAwayHasANameThatAlwaysTakesIt) {
  EXPECT_THAT(hosts_block(plan), HasSubstr("10.77.16.6\t" + plan.mesh.hosts[2].name + "-rdma\n"));
  EXPECT_EQ(exit_to("10.77.16.6", {}), kTunnel);
  EXPECT_EQ(soft_paths(plan.mesh, 2).back().near, ipv4("10.77.16.6"));
  EXPECT_EQ(soft_paths(plan.mesh, 2).back().far, ipv4("10.77.16.1"));
}

TEST_F(RdmaDetour, TheTunnelHoldsNoCopyOfALinkAddress) {
  std::vector<std::string> addresses;
  for (const DesiredSegments all = desired_segments(plan);
       const IpPrefix& address : all.at(kRdmaInterface).addresses) {
    addresses.push_back(to_string(address));
  }
  EXPECT_THAT(addresses, ElementsAre("192.0.0.8/32", "::ffff:10.77.16.1/128"));
}

TEST_F(RdmaDetour, SoftConnectionsEndOnceTheCableIsBack) {
  const auto ends_them = Contains(testing::Field(&PacketRule::text, HasSubstr("{ 10.77.16.2 }")));
  EXPECT_THAT(soft_roce_guards(plan, {}), ends_them);
  EXPECT_THAT(soft_roce_guards(plan, {1}), Not(ends_them));
}

TEST(RdmaHoldDown, AFlappingCableStaysOutUntilItHasBeenSteady) {
  RdmaHoldDown cable;
  Deadline now{1h};
  EXPECT_FALSE(cable.avoids(true, true, now));
  for (int flap = 0; flap < 5; ++flap) {
    EXPECT_TRUE(cable.avoids(false, true, now += 1s));
    EXPECT_TRUE(cable.avoids(true, true, now += 29s));
  }
  EXPECT_FALSE(cable.avoids(true, true, now + 1s));
}

TEST(RdmaHoldDown, NeitherAStartNorAPeersRebootIsHeldAgainstIt) {
  RdmaHoldDown cable;
  Deadline now{1h};
  EXPECT_TRUE(cable.avoids(false, true, now));
  EXPECT_FALSE(cable.avoids(true, true, now += 1s));
  // The peer's other cable is found dead a moment later, and comes back first.
  for (const bool has_other_way : {true, false, true}) {
    EXPECT_TRUE(cable.avoids(false, has_other_way, now += 1s));
  }
  EXPECT_FALSE(cable.avoids(true, true, now + 1s));
}

TEST(NfsClients, AreThoseOverRdmaByServerAndVersion) {
  const std::string table = testing::TempDir() + "nfs-clients";
  std::ofstream{table}
      << "b:/ /my\\040files nfs4 rw,vers=4.2,proto=rdma,clientaddr=10.0.0.1,addr=10.0.0.2 0 0\n"
         "b:/x /x nfs4 rw,vers=4.2,proto=rdma,addr=10.0.0.2 0 0\n"
         "b:/y /y nfs rw,vers=3,proto=rdma,nconnect=4,mountproto=tcp,addr=10.0.0.2 0 0\n"
         "b:/z /z nfs4 rw,vers=4.2,proto=tcp,addr=10.0.0.2 0 0\n";
  EXPECT_THAT(read_nfs_rdma_clients(table),
              ElementsAre(testing::Pair(NfsClient{ipv4("10.0.0.2"), "3", 4}, ElementsAre("/y")),
                          testing::Pair(NfsClient{ipv4("10.0.0.2"), "4.2"},
                                        ElementsAre("/my files", "/x"))));
}

}  // namespace
}  // namespace mesh::model
