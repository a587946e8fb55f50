#include "mesh/meshctl/apply/decide.hpp"

#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/apply/guards.hpp"
#include "mesh/meshctl/apply/unmanaged.hpp"
#include "mesh/meshctl/apply/verify.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kPair = "links: [[a:1, b:1]]\n";

Decision decision(Bench& bench, const std::string& yaml, const ApplyOptions& options = {},
                  std::string_view asked = {}) {
  const Plan plan = plan_of(yaml);
  return decide(plan, bench.answers(plan, asked), options);
}

std::vector<std::string> refusals(Bench& bench, const std::string& yaml,
                                  const ApplyOptions& options = {}, std::string_view asked = {}) {
  try {
    decision(bench, yaml, options, asked);
    return {};
  } catch (const Refusal& refusal) {
    return refusal.problems;
  }
}

std::string settings(const Decision& decided) {
  return to_string(*decided.wiring[0].mode) + ' ' + std::to_string(decided.wiring[0].mtu);
}

TEST(Ports, AreNumberedByPciAddressOverCardsThatDoInfiniBand) {
  const std::vector<Port> ports{
      {.device = "ibw0", .number = 1, .medium = InfinibandFacts{}},
      {.device = "mlx4_0", .number = 1, .pci_address = "0000:82:00.0", .medium = InfinibandFacts{}},
      {.device = "mlx5_0", .number = 1, .pci_address = "0000:03:00.0"},
      {.device = "mlx5_1", .number = 1, .pci_address = "0000:03:00.1", .medium = InfinibandFacts{}},
      {.device = "mlx5_2",
       .number = 1,
       .pci_address = "0000:03:00.2",
       .virtual_function = true,
       .medium = InfinibandFacts{}},
      {.device = "mlx5_3", .number = 1, .pci_address = "0000:01:00.0"}};
  EXPECT_EQ(list_ports(ports), "1 (mlx5_0/1), 2 (mlx5_1/1), 3 (mlx4_0/1), 4 (ibw0/1)");
  EXPECT_EQ(resolve_port(*parse_port_spec("MLX5_1"), ports), &ports[3]);
}

TEST(Ports, EverySpellingFindsTheSameOne) {
  Bench bench{"links: [[a:2, b:1]]"};
  for (const std::string spelling : {"2", "mlx4_0/2", "mlx4_0:2", "IB1", "0x6102"}) {
    EXPECT_EQ(decision(bench, "links: [['a:" + spelling + "', b:1]]").wiring[0].ports[0],
              sm::Guid{0x6102})
        << spelling;
  }
}

TEST(Ports, ThoseThatCannotBeUsedAreAllNamed) {
  Bench bench;
  bench.port("b:2").medium = EthernetMode{};
  bench.host('c').ports[0].interface.reset();
  EXPECT_THAT(refusals(bench, "links: [[a:3, b:2], [b:1, c:1], [b:ib0, a:mlx4_0]]"),
              ElementsAre("a:3 does not exist; use one of that host's ports: 1 (mlx4_0/1, ib0), "
                          "2 (mlx4_0/2, ib1)",
                          HasSubstr("b:2 is in Ethernet mode"), HasSubstr("modprobe -a ib_ipoib"),
                          "b:ib0 is the same port as b:1; a port takes one cable",
                          HasSubstr("a:mlx4_0 does not exist")));
}

TEST(Ports, ARenameChangesNothingAndANewCardIsFoundAgain) {
  const std::string yaml = "links: [[a:ib0, b:1]]";
  Bench bench{kPair};
  const Plan plan = plan_of(yaml);
  bench.host('a').plan = {plan, decision(bench, yaml).wiring, 0, "digest"};
  std::swap(bench.port("a:1").interface->name, bench.port("a:2").interface->name);
  EXPECT_EQ(decision(bench, yaml).wiring[0].ports[0], sm::Guid{0x6101});

  bench.port("b:1").guid = bench.ib("a:1").far->guid = sm::Guid{7};
  EXPECT_EQ(decision(bench, yaml).wiring[0].ports[1], sm::Guid{7});
}

TEST(Cabling, SwappedPlugsAreNamed) {
  Bench bench{"links: [[a:2, b:2], [b:1, c:2], [c:1, a:1]]"};
  EXPECT_THAT(
      refusals(bench, kTriangle),
      ElementsAre(
          "link 1: the plugs in a:1 and a:2 have changed places; swap them back; or to keep them "
          "there, run `meshctl discover --update FILE --in-place && meshctl apply FILE`"));
  const Decision forced = decision(bench, kTriangle, {.force = true});
  EXPECT_THAT(forced.expectations,
              ElementsAre(Expectation::Broken, Expectation::Up, Expectation::Broken));
  EXPECT_EQ(forced.warnings.size(), 1);
}

TEST(Cabling, APlugInTheWrongPortExplainsTheEmptyOne) {
  Bench bench{"links: [[a:2, b:1]]"};
  EXPECT_THAT(refusals(bench, kPair), ElementsAre(HasSubstr("b:1 is cabled to a:2, not to a:1")));
}

TEST(Cabling, ASwitchNeedsAnExternalSm) {
  Bench bench{kPair};
  bench.ib("a:1").far->is_switch = true;
  EXPECT_THAT(refusals(bench, kPair), ElementsAre(HasSubstr("a:1 is cabled to a switch")));
  EXPECT_THAT(refusals(bench, "links: [{endpoints: [a:1, b:1], sm: external}]"), IsEmpty());
}

TEST(Cabling, AHostThatIsLeftOutMayBeOffButItsPlugsAreStillKnown) {
  Bench bench;
  bench.run();
  bench.pull("c:1", "a:2");
  EXPECT_THAT(refusals(bench, kTriangle),
              ElementsAre(testing::ContainsRegex("c:1 has no link.*--force")));
  EXPECT_THAT(decision(bench, kTriangle, {}, "a").expectations,
              ElementsAre(Expectation::Perhaps, Expectation::Nothing, Expectation::Broken));
  bench.plug("a:2", "b:1");
  EXPECT_THAT(refusals(bench, kTriangle, {}, "a"), ElementsAre(HasSubstr("a:2 is cabled to b:1")));
}

TEST(Settings, AutoTakesTheMostThatBothEndsCarry) {
  Bench bench{kPair};
  EXPECT_EQ(settings(decision(bench, kPair)), "connected 65520");
  bench.port("b:1").interface->can_connect = false;
  EXPECT_EQ(settings(decision(bench, kPair)), "datagram 4092");
  EXPECT_EQ(settings(decision(bench, "links: [{endpoints: [a:1, b:1], sm: external}]")),
            "datagram 2044");
  bench.ib("a:1").near->mtu_cap = 2048;
  EXPECT_EQ(settings(decision(bench, kPair)), "datagram 2044");

  EXPECT_THAT(refusals(bench, std::string(kPair) + "mtu: 9000"),
              ElementsAre(HasSubstr("b:1 has no connected mode")));
  EXPECT_THAT(refusals(bench, std::string(kPair) + "mtu: 4092"),
              ElementsAre(HasSubstr("`mtu` of at most 2044")));
}

TEST(Settings, WithOneEndAskedAutoAssumesALikeCardAndThenKeepsItsChoice) {
  Bench bench{kPair};
  EXPECT_EQ(settings(decision(bench, kPair, {}, "a")), "connected 65520");
  EXPECT_THAT(decision(bench, kPair, {}, "a").warnings,
              testing::Contains(HasSubstr("mode: connected and mtu: 65520 is assumed")));
  // The carrier that the first host's subnet manager brings must not sway the second.
  bench.port("a:1").interface = {"ib0", true, true, Mode::Datagram, 2044};
  EXPECT_EQ(settings(decision(bench, kPair, {}, "a")), "connected 65520");
  bench.run(kPair);
  bench.port("a:1").interface->mtu = 1500;
  EXPECT_EQ(decision(bench, kPair, {}, "a").wiring, bench.host('a').plan->wiring);
}

TEST(Settings, AnUnmanagedHostsOwnerIsToldThem) {
  const std::string yaml = "hosts: {a: , n: {managed: false}}\nlinks: [[a:1, n:1]]";
  Bench bench{yaml};
  EXPECT_THAT(
      unmanaged_settings(plan_of(yaml), decision(bench, yaml).wiring),
      ElementsAre(HasSubstr("port 1 the address 10.77.16.2/30, datagram mode and MTU 2044")));
}

TEST(Changes, AMissingHostMustBeRemovedOnPurpose) {
  const std::string yaml = "links: [[a:1, b:2]]";
  Bench bench;
  bench.run();
  EXPECT_THAT(refusals(bench, yaml), ElementsAre(HasSubstr("pass --remove c")));
  const Decision decided = decision(bench, yaml, {.remove = {"C", "x"}});
  EXPECT_THAT(decided.leaving, ElementsAre(testing::Field(&Host::name, "c")));
  EXPECT_THAT(decided.warnings, testing::Contains(HasSubstr("x is not part of the running mesh")));
  EXPECT_THAT(refusals(bench, kTriangle, {.remove = {"c"}}),
              ElementsAre(HasSubstr("c is still a managed host")));
  const std::string c_unmanaged = "hosts: {a: , b: , c: {managed: false}}\n";
  EXPECT_THAT(refusals(bench, c_unmanaged + kTriangle, {.remove = {"c"}}), IsEmpty());
}

TEST(Changes, LiveNumbersAreKeptWhateverTheSpelling) {
  const std::string yaml = "hosts: [a, b, c]\nlinks: [[a:1, b:2], [c:ib0, a:ib1]]";
  Bench bench;
  bench.run();
  EXPECT_THAT(refusals(bench, yaml),
              ElementsAre(AllOf(HasSubstr("`id: 3`"), HasSubstr("--renumber"))));
  EXPECT_THAT(refusals(bench, yaml, {.renumber = true}), IsEmpty());
  EXPECT_THAT(refusals(bench, "links: [[a:1, b:2], [b:1, c:2]]"), IsEmpty());
}

TEST(Changes, TheRoutingSchemeChangesEverywhereOrNowhere) {
  const std::string yaml = std::string(kTriangle) + "routing: bird";
  Bench bench;
  bench.run();
  EXPECT_THAT(refusals(bench, yaml, {.scope = {.limit = {"a"}}}, "a"),
              ElementsAre(HasSubstr("drop --limit")));
  EXPECT_THAT(decision(bench, yaml).warnings, ElementsAre(HasSubstr("from static to bird")));
}

TEST(Changes, WhatHarmsTrafficIsSaidBeforehand) {
  Bench bench;
  bench.run();
  const Decision renamed = decision(bench, std::string(kTriangle) + "suffix: -x");
  EXPECT_THAT(renamed.warnings, IsEmpty());
  EXPECT_THAT(renamed.holds, IsEmpty());

  const std::string line = "links: [[a:1, b:2], [b:1, c:2]]";
  const Decision dropped = decision(bench, line);
  EXPECT_THAT(dropped.warnings,
              ElementsAre("link 3 (c:1 - a:2) works, but this file drops it; that leaves these "
                          "single points of failure: host b, link 1, link 2"));

  EXPECT_THAT(decision(bench, "links: [[a:1, b:2], {endpoints: [b:1, c:2], mtu: 2044}]").warnings,
              ElementsAre(HasSubstr("link 2 (b:1 - c:2) is set up anew"), HasSubstr("link 3"),
                          HasSubstr("between [a, b] and [c] pauses")));
}

TEST(Changes, EachCableThatMayPauseIsHeldAtTheEndsThatAreAsked) {
  Bench bench;
  bench.run();
  const auto held = [&](const std::string& yaml, std::string_view asked = {}) {
    const Plan plan = plan_of(yaml);
    std::vector<std::string> ends;
    for (const auto& [host, ports] :
         decide(plan, bench.answers(plan, asked), {.renumber = true}).holds) {
      const std::string& name = plan.hosts[host].name;
      for (const std::string& end : {name + ":1", name + ":2"}) {
        if (ports.contains(bench.port(end).guid)) ends.push_back(end);
      }
    }
    return ends;
  };
  const std::string edit = "links: [[a:1, b:2], {endpoints: [b:1, c:2], mtu: 2044}, [c:1, a:2]]";
  EXPECT_THAT(held(edit), ElementsAre("b:1", "c:2"));
  EXPECT_THAT(held(edit, "c"), ElementsAre("c:2"));
  EXPECT_THAT(held("links: [[a:1, b:2], [b:1, c:2]]"), ElementsAre("a:2", "c:1"));
  EXPECT_THAT(held(std::string("hosts: {a: {address: 10.77.0.9}, b: {}, c: {}}\n") + kTriangle),
              ElementsAre("a:1", "a:2", "b:2", "c:1"));
  EXPECT_THAT(held(std::string(kTriangle) + "packet_lifetime: 18", "a"), ElementsAre("a:1", "a:2"));

  bench.host('b').meshd.reset();
  EXPECT_THAT(held(edit), ElementsAre("c:2"));
}

TEST(Changes, SshIsNotCut) {
  Bench bench;
  bench.run();
  bench.host('c').ssh_addresses = {*parse_ipv4("10.77.16.10"), *parse_ipv4("10.77.16.9")};
  const auto cut = ElementsAre(AllOf(HasSubstr("c: this would cut"), HasSubstr("--local")));
  EXPECT_THAT(refusals(bench, kTriangle), IsEmpty());
  EXPECT_THAT(refusals(bench, "links: [[a:1, b:2], [b:1, c:2]]"), cut);
  EXPECT_THAT(refusals(bench, std::string(kTriangle) + "routing: none"), cut);
  const Plan plan = plan_of(kTriangle);
  EXPECT_THAT(check_destroy(plan, bench.answers(plan)), cut);
  EXPECT_THAT(check_destroy(plan, bench.answers(plan, "ab")), IsEmpty());
}

TEST(Changes, TakeNoAddressThatIsInUseUnlessForced) {
  Bench bench;
  bench.run();
  bench.host('c').uses = {{"/mnt is mounted", {*parse_ipv4("10.77.16.10")}},
                          {"/srv is mounted", {*parse_ipv4("10.77.0.1")}}};
  const char* const line = "links: [[a:1, b:2], [b:1, c:2]]";
  EXPECT_THAT(refusals(bench, kTriangle), IsEmpty());
  EXPECT_THAT(refusals(bench, line),
              ElementsAre(AllOf(HasSubstr("c: /mnt is mounted"), HasSubstr("--force"))));
  EXPECT_THAT(decision(bench, line, {.force = true}).warnings,
              testing::Contains("c: /mnt is mounted over the mesh"));
  EXPECT_THAT(
      refusals(bench, std::string(kTriangle) + "host_network: 10.78.0.0/24", {.renumber = true}),
      ElementsAre(HasSubstr("c: /srv is mounted")));
}

TEST(Destroy, StrandsOnlyHostsThatRun) {
  Bench bench;
  bench.run();
  const Plan whole = plan_of(kTriangle);
  const Plan pair = plan_of("links: [[a:1, b:2]]");
  EXPECT_THAT(stranded_hosts(whole, bench.answers(whole, "a")), IsEmpty());
  EXPECT_THAT(stranded_hosts(pair, bench.answers(pair)), ElementsAre("c"));
  for (const char host : {'a', 'b'}) bench.host(host).meshd->links[1].health = LinkHealth::Silent;
  EXPECT_THAT(stranded_hosts(pair, bench.answers(pair)), IsEmpty());
  bench.host('a').meshd.reset();
  EXPECT_THAT(stranded_hosts(pair, bench.answers(pair)), ElementsAre("c"));
}

TEST(Changes, NorIsTheHostThatSshPassesThrough) {
  Bench bench;
  bench.run("links: [[a:1, b:2], [b:1, c:2]]");
  bench.host('c').ssh_addresses = {*parse_ipv4("10.77.0.1"), *parse_ipv4("10.77.0.3")};
  EXPECT_THAT(refusals(bench, kTriangle), IsEmpty());
  EXPECT_THAT(refusals(bench, "hosts: {a: , c: {id: 3}}\nlinks: [{id: 3, endpoints: [c:1, a:2]}]",
                       {.remove = {"b"}}),
              ElementsAre(HasSubstr("c: this would cut")));
}

TEST(Proof, HostsMustAnswerButAFirewallThatLetsPingPassIsAWarning) {
  const Plan plan = plan_of(kTriangle);
  const auto shortfall_with = [&](Trial::Path path, Reach reach,
                                  const std::vector<Expectation>& expected =
                                      std::vector(3, Expectation::Up)) {
    Bench bench;
    bench.run();
    bench.trial('a', path, 'b').reach = reach;
    return shortfall(plan, expected, judge(plan, bench.answers(plan)), false);
  };
  const Shortfall silent = shortfall_with(Trial::Path::Route, {});
  EXPECT_THAT(silent.required, ElementsAre(HasSubstr("a gets no answer from b at 10.77.0.2")));

  const Shortfall no_tcp = shortfall_with(Trial::Path::Route, {true, true, false});
  EXPECT_THAT(no_tcp.required, testing::IsEmpty());
  EXPECT_THAT(no_tcp.hoped, ElementsAre(HasSubstr("a can open no TCP connection to b")));

  const Shortfall no_detour = shortfall_with(Trial::Path::Transit, {});
  EXPECT_THAT(no_detour.required, testing::IsEmpty());
  EXPECT_THAT(no_detour.hoped, ElementsAre(HasSubstr("the detour from a to b through c")));

  const Shortfall left_out = shortfall_with(
      Trial::Path::Route, {}, {Expectation::Perhaps, Expectation::Perhaps, Expectation::Up});
  EXPECT_THAT(left_out.required, testing::IsEmpty());
}

TEST(Proof, ALinkToAHostLeftOutIsOnlyHopedFor) {
  Bench bench;
  bench.run();
  bench.pull("a:1", "b:2");
  bench.pull("b:1", "c:2");
  const Plan plan = plan_of(kTriangle);
  const Shortfall missing =
      shortfall(plan, {Expectation::Up, Expectation::Perhaps, Expectation::Perhaps},
                judge(plan, bench.answers(plan, "ab")), false);
  EXPECT_THAT(missing.required, ElementsAre(HasSubstr("link 1 is down")));
  EXPECT_THAT(missing.hoped, ElementsAre(HasSubstr("link 2 is down")));
}

}  // namespace
}  // namespace mesh
