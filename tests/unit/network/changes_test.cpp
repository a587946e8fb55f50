#include <gmock/gmock.h>

#include <algorithm>

#include "mesh/network/reconciler.hpp"
#include "mesh/routing/bird_config.hpp"
#include "mesh/routing/routes.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const HostPlan kTriangle = plan_of(3, {{0, 1}, {1, 2, 2044}, {2, 0}});
const HostPlan kRing = plan_of(4, {{0, 1}, {1, 2, 2044}, {2, 3}, {3, 0}}, Routing::Bird);
constexpr int kIb1 = 101;
constexpr int kIb3 = 103;

Cidr cidr(const char* text) { return parse_cidr(text).value(); }

bool in_order(const std::vector<std::string>& made, const std::string& first,
              const std::string& second) {
  return std::find(std::ranges::find(made, first), made.end(), second) != made.end();
}

TEST(Routes, ADetourHasAGatewayAndTheMtuOfItsSmallestLeg) {
  Machine host(kTriangle);
  host.follow(kTriangle);
  EXPECT_THAT(host.routes(RT_TABLE_MAIN, "10.77.0.2/32"),
              ElementsAre("10.77.0.2/32 dev ib1 metric 1000", "10.77.0.2/32 dev ib1 metric 2000",
                          "10.77.0.2/32 via 10.77.16.9 dev ib3 metric 2001 mtu 2044"));
  EXPECT_THAT(host.routes(transit_table(3), "10.77.0.2/32"),
              ElementsAre("10.77.0.2/32 dev ib1 table 77000003 metric 1000"));
  EXPECT_THAT(host.routes(transit_table(2), "10.77.0.2/32"), IsEmpty());
  EXPECT_THAT(host.routes(RT_TABLE_MAIN, "10.77.16.2/32"), IsEmpty());
  EXPECT_EQ(host.look_up(cidr("10.77.0.2/32").address)->source, parse_ipv4("10.77.0.1"));
}

TEST(Routes, TheDetourGoesThroughTheNeighbourWithTheLargestMtu) {
  const HostPlan plan = plan_of(4, {{0, 1}, {0, 2}, {0, 3}, {1, 2, 2044}, {1, 3}, {2, 3}});
  Machine host(plan);
  host.follow(plan, {2, 3, 4, 5, 6}, {1});
  EXPECT_EQ(host.look_up(*plan.mesh.hosts[1].address)->interface_index, kIb3);
}

TEST(Routes, OfParallelCablesTheLowestIdCarries) {
  HostPlan plan = plan_of(2, {{0, 1}, {0, 1}});
  plan.mesh.links[0].id = 9;
  Machine host(plan);
  host.follow(plan);
  EXPECT_THAT(host.routes(RT_TABLE_MAIN, "10.77.0.2/32"),
              ElementsAre("10.77.0.2/32 dev ib2 metric 1000", "10.77.0.2/32 dev ib9 metric 1001",
                          "10.77.0.2/32 dev ib2 metric 2000", "10.77.0.2/32 dev ib9 metric 2001"));
}

TEST(Routes, AParallelCableStandsInForRdmaButNotForAnswersToProbes) {
  const HostPlan plan = plan_of(3, {{0, 1}, {0, 1}, {1, 2}, {0, 2}});
  const auto address = [&](std::size_t link, std::size_t side) {
    return plan.mesh.links[link].ends[side].address.address;
  };
  const auto cable = [&](std::size_t link) { return interface_of(plan.mesh.links[link]); };
  Machine host(plan);
  host.follow(plan);
  EXPECT_EQ(host.look_up(address(0, 1))->interface_index, cable(0));
  EXPECT_EQ(host.look_up(address(1, 1))->interface_index, cable(1));

  host.follow(plan, {2, 4});
  EXPECT_EQ(host.look_up(address(0, 1))->interface_index, cable(0)) << "it is only sick";

  host.follow(plan, {2, 4}, {1});
  EXPECT_EQ(host.look_up(address(0, 1))->interface_index, cable(1));
  EXPECT_EQ(host.look_up(address(0, 1))->source, address(1, 0));
  EXPECT_EQ(host.look_up(address(0, 1), 0, address(0, 0))->interface_index, cable(0));

  host.follow(plan, {4}, {1, 2});
  EXPECT_EQ(host.look_up(address(0, 1))->interface_index, cable(0)) << "never by a third host";
  host.tear_down();
  EXPECT_THAT(host.network.rules, IsEmpty());
}

TEST(Routes, OnlyAHostThatForwardsAlreadyPassesOnWhatIsNotForTheMesh) {
  Machine host(kTriangle);
  const Ipv4 container = cidr("172.17.0.2/32").address;
  host.follow(kTriangle);
  EXPECT_EQ(host.look_up(container, kIb1)->type, RTN_UNREACHABLE);
  host.network.forwards = true;
  host.follow(kTriangle);
  EXPECT_EQ(host.look_up(container, kIb1), nullptr);
  EXPECT_EQ(host.look_up(cidr("10.77.0.99/32").address, kIb1)->interface_index,
            host.network.dummy()->index);
}

TEST(Routes, UnderBirdOnlyACableInUseOutranksOspf) {
  Machine host(kRing);
  host.follow(kRing, {2, 3, 4});
  EXPECT_THAT(host.routes(kBirdTable, "10.77.0.4/32"),
              ElementsAre("10.77.0.4/32 dev ib4 table 7700 metric 1000"));
  EXPECT_THAT(host.routes(kBirdTable, "10.77.0.2/32"), IsEmpty());
  EXPECT_THAT(host.routes(kBirdTable, "10.77.0.3/32"), IsEmpty());
  EXPECT_EQ(host.look_up(cidr("10.77.0.3/32").address)->interface_index, 104) << "with no BIRD";
}

TEST(Routes, LeavingBirdChangesNoRouteOfTheMainTable) {
  Machine host(kRing);
  host.follow(kRing);
  HostPlan next = kRing;
  next.mesh.routing = Routing::Static;
  const auto made = host.follow(next);
  EXPECT_EQ(made.front(), "remove the rule from all lookup 7700");
  EXPECT_THAT(made, Each(testing::ContainsRegex("^remove .* 7700")));
}

TEST(Routes, AFailureOnARingChangesOnlyTheHostsOwn) {
  const HostPlan plan = plan_of(5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}});
  Machine host(plan);
  host.follow(plan);
  EXPECT_THAT(host.follow(plan, {1, 3, 4, 5}, {2}),
              testing::AllOf(testing::SizeIs(6), Each(Not(HasSubstr("table")))));
}

TEST(Routes, ThatAnEarlierReleaseLeftGoWithTheirRulesFirst) {
  Machine host(kTriangle);
  host.follow(kTriangle);
  const Network clean = host.network;
  for (const RoutingRule& rule :
       {RoutingRule{7701, 7701, "ib1"}, RoutingRule{7699, 7704, "ib1"},
        RoutingRule{7698, 7'700'001, "ib1"}, RoutingRule{7697, 255, "ib1"}}) {
    host.change(change::Add<RoutingRule>{rule}, host.network);
  }
  host.change(change::Add<Route>{{7701, cidr("10.77.0.0/24"), 20000, RTN_UNREACHABLE}},
              host.network);
  EXPECT_THAT(host.follow(kTriangle).back(), HasSubstr("remove the route"));
  EXPECT_EQ(host.network, clean);
}

TEST(Routes, NoneMeansAddressesOnly) {
  const HostPlan plan = plan_of(3, {{0, 1}, {1, 2}, {2, 0}}, Routing::None);
  Machine host(plan);
  host.follow(plan);
  EXPECT_EQ(host.network.addresses.size(), 3);
  EXPECT_THAT(host.network.routes, IsEmpty());
  EXPECT_THAT(host.network.rules, IsEmpty());
  EXPECT_THAT(host.network.hints, IsEmpty());
  EXPECT_EQ(host.interface(kIb1).sysctls.at("forwarding"), 0);
}

TEST(Changes, ComeInASafeOrderAndOnlyOnce) {
  Machine host(kTriangle);
  const auto made = host.follow(kTriangle);
  const std::string forward = "set forwarding of ib1 to ";
  EXPECT_TRUE(in_order(made, "set ib1 to connected mode", "set the MTU of ib1 to 65520"));
  EXPECT_TRUE(
      in_order(made, "add the rule iif ib1 lookup 255", "add the rule iif ib1 lookup 77000002"));
  EXPECT_TRUE(in_order(made, "add the rule iif ib1 lookup 77000002", forward + "1"));
  EXPECT_THAT(host.follow(kTriangle), IsEmpty());
  EXPECT_TRUE(in_order(host.follow(kTriangle, {2, 3}),
                       "add the route 10.77.0.2/32 via 10.77.16.9 dev ib3 metric 1000 mtu 2044",
                       "remove the route 10.77.0.2/32 dev ib1 metric 1000"));
  const auto undone = host.tear_down();
  EXPECT_TRUE(in_order(undone, forward + "0", "remove the rule iif ib1 lookup 77000002"));
  EXPECT_TRUE(in_order(undone, "remove the rule iif ib1 lookup 77000002",
                       "remove the rule iif ib1 lookup 255"));
}

TEST(Changes, TouchNoSettingThatIsNotOnRecord) {
  const Machine host(kTriangle);
  const auto desired = desired_network(kTriangle, host.network, {});
  for (const auto& change : changes_toward(desired, host.network, {})) {
    EXPECT_THAT(describe(change, host.network), Not(testing::ContainsRegex("^set |to ib")));
  }
}

TEST(Changes, ADatagramMtuRisesOnlyWithCarrier) {
  const HostPlan plan = plan_of(2, {{0, 1, 4092}});
  Machine host(plan);
  host.follow(plan);
  host.interface(kIb1).mtu = 2044;
  host.interface(kIb1).carrier = false;
  EXPECT_THAT(host.follow(plan), IsEmpty());
  host.interface(kIb1).carrier = true;
  EXPECT_THAT(host.follow(plan), ElementsAre("set the MTU of ib1 to 4092"));
}

TEST(Changes, TearingDownRestoresAHandMadeHost) {
  Machine host(kTriangle);
  host.interface(kIb1).up = host.interface(kIb1).carrier = true;
  host.network.addresses = {{kIb1, cidr("10.77.16.1/30")}, {kIb3, cidr("192.168.1.1/24")}};
  host.network.routes = {{.destination = cidr("10.77.0.2/32"), .protocol = RTPROT_BOOT}};
  host.network.rules = {{77, 77, "ib1"}};
  const Network before = host.network;
  EXPECT_TRUE(is_in_use(attachments(kTriangle)[0], before));

  EXPECT_THAT(host.follow(kTriangle), Each(Not(HasSubstr("remove"))));
  host.tear_down();
  EXPECT_EQ(host.network, before);
  EXPECT_THAT(host.files, IsEmpty());
  EXPECT_THAT(host.tear_down(), IsEmpty());
}

TEST(Changes, WhicheverStepFailsTheNextRunFinishesAndAllCanBeUndone) {
  Machine untroubled(kTriangle);
  const Network booted = untroubled.network;
  untroubled.follow(kTriangle);
  for (const auto how : {fake::Failure::Once, fake::Failure::Crash}) {
    int nth = 0;
    for (bool struck = true; struck; ++nth) {
      Machine host(kTriangle);
      const auto troubled = [&](const auto& run) {
        host.fail_step(nth, how);
        try {
          run();
        } catch (const std::runtime_error& failure) {
          EXPECT_THAT(failure.what(), HasSubstr("Input/output error"));
        }
        const bool reached = host.recover();
        run();
        return reached;
      };
      struck = troubled([&] { host.follow(kTriangle); });
      EXPECT_EQ(host.network, untroubled.network) << "step " << nth;
      troubled([&] { host.tear_down(); });
      EXPECT_EQ(host.network, booted) << "step " << nth;
      EXPECT_THAT(host.files, IsEmpty()) << "step " << nth;
    }
    EXPECT_GT(nth, 40);
  }
}

TEST(Changes, BirdsRoutesGoOnlyAtTheEnd) {
  Machine host(kRing);
  host.network.routes = {
      {.table = kBirdTable, .destination = cidr("10.77.0.3/32"), .protocol = RTPROT_BIRD}};
  EXPECT_THAT(host.follow(kRing), Each(Not(HasSubstr("remove"))));
  host.tear_down();
  EXPECT_THAT(host.network.routes, IsEmpty());
}

TEST(Changes, ADroppedCableIsRestoredAndTheOtherKeepsItsDirectRoutes) {
  Machine host(kTriangle);
  const Interface before = host.interface(kIb3);
  host.follow(kTriangle);
  const auto made = host.follow(plan_of(3, {{0, 1}, {1, 2, 2044}}));
  EXPECT_EQ(host.interface(kIb3), before);
  EXPECT_THAT(made, Contains("remove 10.77.16.10/30 from ib3"));
  EXPECT_THAT(made, Each(Not(HasSubstr("10.77.0.2/32 dev ib1 metric"))));
  EXPECT_EQ(read_ledger(host).size(), 2);
}

TEST(Changes, ARenamedDummyIsReplacedAndAnothersIsKept) {
  Machine host(kTriangle);
  host.follow(kTriangle);
  host.network.interfaces.back().name = "other";
  EXPECT_TRUE(in_order(host.follow(kTriangle), "add the dummy interface mesh0",
                       "remove the dummy interface other"));
  host.network.interfaces.back().group = 0;
  host.tear_down();
  EXPECT_NE(host.network.dummy(), nullptr);
}

TEST(Changes, ARestartAdoptsOnlyCablesThatAreNotDemoted) {
  Machine host(kTriangle);
  const auto cables = attachments(kTriangle);
  EXPECT_FALSE(is_in_use(cables[0], host.network));
  host.follow(kTriangle, {1});
  EXPECT_TRUE(is_in_use(cables[0], host.network));
  EXPECT_FALSE(is_in_use(cables[1], host.network));
}

TEST(BirdConfig, ImportsPlannedPrefixesButNotThoseOfItsOwnCables) {
  const std::string config =
      bird_config(kRing, Graph{kRing, state_of(kRing, {1, 2, 3}, {4})}.exit_costs());
  EXPECT_THAT(config, HasSubstr("import where net ~ [\n      10.77.0.2/32,\n      10.77.0.3/32,\n"
                                "      10.77.0.4/32,\n      10.77.16.5/32,\n      10.77.16.6/32,\n"
                                "      10.77.16.9/32,\n      10.77.16.10/32];"));
  EXPECT_THAT(config, HasSubstr("krt_prefsrc = 10.77.0.1; krt_mtu = 2044;"));
  EXPECT_THAT(config, HasSubstr("10.77.16.1/32 {\n      type ptp; cost 1;"));
  EXPECT_THAT(config, HasSubstr("10.77.16.14/32 {\n      type ptp; cost 30001;"));
}

TEST(BirdConfig, ASickCableCostsMoreThanSeveralDrains) {
  MeshState state = state_of(kRing, all_links(kRing));
  HostState& own = state.begin()->second;
  own.is_drained = own.ends[0].is_drained = true;
  own.ends[1].loss_percent = 2;
  const std::string config = bird_config(kRing, Graph{kRing, state}.exit_costs());
  EXPECT_THAT(config, HasSubstr("10.77.16.1/32 {\n      type ptp; cost 1001;"));
  EXPECT_THAT(config, HasSubstr("10.77.16.14/32 {\n      type ptp; cost 8501;"));
}

TEST(BirdConfig, AHostThatDoesNotForwardStillTellsItsCablesApart) {
  MeshState state = state_of(kRing, all_links(kRing));
  for (auto& [host, said] : state) {
    for (EndState& end : said.ends) end.neighbour_forwards = end.neighbour != state.begin()->first;
  }
  state.begin()->second.ends[1].loss_percent = 2;
  const std::string config = bird_config(kRing, Graph{kRing, state}.exit_costs());
  EXPECT_THAT(config, HasSubstr("10.77.16.1/32 {\n      type ptp; cost 20001;"));
  EXPECT_THAT(config, HasSubstr("10.77.16.14/32 {\n      type ptp; cost 28001;"));
}

TEST(BirdConfig, HasConvergedOnceNoRouteTakesWhatIsDrained) {
  MeshState state = state_of(kRing, all_links(kRing));
  state.begin()->second.ends[0].is_drained = true;
  const auto has_converged = [&](std::initializer_list<int> exits) {
    Machine host(kRing);
    for (std::size_t to = 1; const int exit : exits) {
      host.network.routes.push_back({.destination = {*kRing.mesh.hosts[to++].address},
                                     .protocol = RTPROT_BIRD,
                                     .interface_index = exit});
    }
    return bird_has_converged(kRing, Graph{kRing, state}.ways(), host.network);
  };
  EXPECT_TRUE(has_converged({104, 104, 104}));
  EXPECT_FALSE(has_converged({104, 101, 104}));
  EXPECT_FALSE(has_converged({104, 104}));
}

}  // namespace
}  // namespace mesh::model
