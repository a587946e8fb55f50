// Whatever one host or cable does to traffic, in whatever shape of mesh, it alone is named.
#include <gmock/gmock.h>

#include "mesh/meshctl/status.hpp"
#include "tests/unit/health/findings.hpp"
#include "tests/unit/health/routed_mesh.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kRingOfFive = "ab bc cd de ea";
constexpr const char* kFullMeshOfFour = "ab ac ad bc bd cd";
constexpr std::array kShapes{"ab bc ca",      "ab bc cd da",       "ab bc cd de ef fa",
                             kFullMeshOfFour, "ab bc cd de ea bd", "ab ab bc cd da"};

auto is_one_finding(const Host& host, std::string_view code) {
  return ElementsAre(HasSubstr(fmt::format(" {} {}: ", host.name, code)));
}

TEST(Blame, FallsOnTheOneHostThatDrops) {
  const struct {
    const char* code;
    bool (*drops)(const Passing&);
  } firewalls[] = {
      {"firewall-blocks", [](const Passing& p) { return p.to == p.host && !p.is_answer; }},
      {"firewall-blocks", [](const Passing& p) { return p.to == p.host; }},
      {"firewall-blocks", [](const Passing& p) { return p.from == p.host; }},
      {"transit-blocked", [](const Passing& p) { return p.is_forwarded(); }},
      {"transit-blocked", [](const Passing& p) { return p.is_forwarded() && p.from < p.to; }}};
  for (const char* shape : kShapes) {
    RoutedMesh mesh{shape};
    for (std::size_t host = 0; host < mesh.plan.hosts.size(); ++host) {
      for (const auto& firewall : firewalls) {
        mesh.drops_tcp = [&](const Passing& p) { return p.host == host && firewall.drops(p); };
        // Before and after the routes have left it.
        for (const auto& avoided : {std::set<std::size_t>{}, {host}}) {
          mesh.avoided_hosts = avoided;
          const HostAnswers answers = mesh.answers();
          EXPECT_THAT(findings_of(mesh.plan, answers),
                      is_one_finding(mesh.plan.hosts[host], firewall.code))
              << shape << ", firewall " << &firewall - firewalls << ", avoided " << avoided.size();
          EXPECT_FALSE(judge(mesh.plan, answers).healthy);
        }
      }
    }
  }
}

TEST(Blame, FallsOnAHostThatLooksANameUpWrongly) {
  const RoutedMesh mesh{"ab bc ca"};
  HostAnswers answers = mesh.answers();
  answers[0].facts->misnamed = {{"b-ib", *mesh.plan.hosts[1].address, parse_ipv4("10.99.0.2")}};
  EXPECT_THAT(findings_of(mesh.plan, answers), is_one_finding(mesh.plan.hosts[0], "wrong-name"));
  EXPECT_FALSE(judge(mesh.plan, answers).healthy);
}

TEST(Blame, ForGuestsPacketsFallsOnTheHostBetweenOnlyIfTheFarOneIsKnownToAdmitThem) {
  const RoutedMesh mesh{"ab bc ca"};
  for (const bool admits : {true, false}) {
    HostAnswers answers = mesh.answers();
    std::vector<Trial>& trials = *answers[0].facts->trials;
    const Trial own{Trial::Path::Transit, 1, 3, 2044, {true, true, true}};
    Trial through_b{own.path, 1, 3};
    Trial direct{own.path, 3, 3, 2044, {admits, admits, admits}};
    through_b.network = direct.network = parse_cidr("10.10.1.0/24");
    trials.insert(trials.end(), {own, through_b, direct});
    EXPECT_THAT(findings_of(mesh.plan, answers),
                admits ? is_one_finding(mesh.plan.hosts[1], "transit-blocked")
                       : is_one_finding(mesh.plan.hosts[0], "network-not-forwarded"));
    EXPECT_EQ(judge(mesh.plan, answers).healthy, !admits);
  }
}

TEST(Blame, FallsOnAHostWhoseDaemonIsStoppedThoughAllTrafficFlows) {
  for (const auto stop : {+[](HostFacts& host) { host.meshd.reset(); },
                          +[](HostFacts& host) { host.meshd_is_stuck = true; },
                          +[](HostFacts& host) { host.bird_is_stopped = true; }}) {
    RoutedMesh mesh{kRingOfFive, Routing::Bird};
    mesh.avoided_hosts = {1};
    HostAnswers answers = mesh.answers();
    stop(*answers[1].facts);
    EXPECT_THAT(findings_of(mesh.plan, answers),
                is_one_finding(mesh.plan.hosts[1], "not-as-planned"));
    EXPECT_FALSE(judge(mesh.plan, answers).healthy);
  }
}

TEST(Blame, FallsOnPulledCablesAndNotOnTheirEnds) {
  for (const char* shape : kShapes) {
    RoutedMesh mesh{shape};
    for (std::size_t one = 0; one < mesh.plan.links.size(); ++one) {
      for (std::size_t other = 0; other <= one; ++other) {
        mesh.pulled = {one, other};
        EXPECT_THAT(findings_of(mesh.plan, mesh.answers()),
                    testing::AllOf(testing::SizeIs(mesh.pulled.size()),
                                   testing::Each(HasSubstr(" no-cable: "))))
            << shape << ", links " << one << " and " << other;
      }
    }
  }
}

TEST(Blame, FallsOnAHostThatADetourCrosses) {
  RoutedMesh mesh{kFullMeshOfFour};
  mesh.avoided_links = {1, 3};  // So a and b reach c through d.
  mesh.drops_tcp = [](const Passing& p) { return p.host == 3 && p.is_forwarded(); };
  EXPECT_THAT(findings_of(mesh.plan, mesh.answers()),
              is_one_finding(mesh.plan.hosts[3], "transit-blocked"));
}

TEST(Blame, FallsOnNobodyForATrialThatTheRoutesLeadBackToItsSender) {
  RoutedMesh mesh{kFullMeshOfFour};
  mesh.avoided_links = {0, 3, 5};  // From b to c is by d and a.
  const HostAnswers answers = mesh.answers();
  ASSERT_TRUE(std::ranges::any_of(*answers[0].facts->trials,
                                  [](const Trial& trial) { return !trial.reach.works(); }));
  EXPECT_THAT(findings_of(mesh.plan, answers), ElementsAre());
}

TEST(Blame, FallsOnAHostThatLacksARouteWhileAPathIsLeft) {
  for (const Routing routing : {Routing::Static, Routing::Bird}) {
    RoutedMesh mesh{kRingOfFive, routing};
    mesh.pulled = {0};
    HostAnswers answers = mesh.answers();
    for (Trial& trial : *answers[0].facts->trials) {
      if (trial.path == Trial::Path::Route) trial = {trial.path, 0, trial.host_id};
    }
    const auto findings = findings_of(mesh.plan, answers);
    ASSERT_THAT(findings, ElementsAre(HasSubstr(" no-cable: "), HasSubstr(" a no-route: ")));
    EXPECT_EQ(findings[1].find("OSPF") != std::string::npos, routing == Routing::Bird);
  }
}

TEST(Blame, FallsOnNoHostBeyondThoseThatWereAsked) {
  RoutedMesh mesh{"ab bc ca"};
  mesh.drops_tcp = [](const Passing& p) { return p.host == 1 && p.is_forwarded(); };
  HostAnswers answers = mesh.answers();
  answers[1] = answers[2] = {};
  EXPECT_THAT(findings_of(mesh.plan, answers),
              ElementsAre(HasSubstr("a transit-blocked: the detour from a to c through b")));
}

TEST(SparePaths, AreTheOtherCablesThatLeadToTheFarHost) {
  const struct {
    const char* shape;
    std::set<std::size_t> pulled;
    int spares;  // Of the first link.
  } cases[] = {{"ab bc ca", {}, 1},       {"ab bc ca", {1}, 0},     {kRingOfFive, {}, 1},
               {kRingOfFive, {2}, 0},     {"ab ab bc", {}, 1},      {kFullMeshOfFour, {}, 2},
               {kFullMeshOfFour, {1}, 1}, {"ab ac cd da be", {}, 0}};
  for (const auto& [shape, pulled, spares] : cases) {
    for (const Routing routing : {Routing::Static, Routing::Bird}) {
      RoutedMesh mesh{shape, routing};
      mesh.pulled = pulled;
      EXPECT_EQ(judge(mesh.plan, mesh.answers()).links[0].spare_paths, spares) << shape;
    }
  }
}

TEST(SparePaths, CrossNothingThatIsDrained) {
  RoutedMesh mesh{"ab bc cd de ef fa"};
  for (const Drain& drain :
       {drain_of(mesh.plan.hosts[3]), drain_of(mesh.plan.links[3], mesh.plan)}) {
    mesh.drains = {1, {drain}};
    EXPECT_EQ(judge(mesh.plan, mesh.answers()).links[0].spare_paths, 0);
  }
}

TEST(ARingThatStillRunsBird, IsHealthyAndDueAnApply) {
  const Plan topology = RoutedMesh{kRingOfFive}.plan;
  const RoutedMesh running{kRingOfFive, Routing::Bird};
  const Judgement found = judge(topology, running.answers());
  EXPECT_TRUE(found.healthy);
  EXPECT_THAT(status_table(topology, found, false, false), HasSubstr("a: an apply is due"));
  EXPECT_FALSE(judge(running.plan, RoutedMesh{kRingOfFive}.answers()).healthy);
}

}  // namespace
}  // namespace mesh
