#include "mesh/meshctl/status.hpp"

#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/meshctl/wait.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum LinkState;

class Health : public testing::Test {
 protected:
  Health() { bench.run(); }
  Judgement status(std::string_view asked = {}) { return judge(plan, bench.answers(plan, asked)); }

  Bench bench;
  Plan plan = plan_of(kTriangle);
};

TEST_F(Health, EachFaultOfALinkHasItsStateAndReason) {
  const struct {
    void (*stage)(Bench&);
    LinkState state;
    const char* reason;
  } cases[] = {
      {[](Bench& b) { b.pull("a:1", "b:2"); }, Down, "a:1 has no link; check the cable to b:2"},
      {[](Bench& b) { b.plug("a:1", "c:1"); }, Miswired, "a:1 is cabled to c:1"},
      {[](Bench& b) {
         b.ib("a:1").far.reset();
         b.silence("a:1", "b:2");
       },
       Down, "its far end does not answer"},
      {[](Bench& b) { b.port("b:2").guid = sm::Guid{9}; }, Down, "the card of b:2 was replaced"},
      {[](Bench& b) {
         b.port("a:1").state = PortState::Init;
         b.ib("a:1").mesh_sm.reset();
       },
       Down, "has set it up; run `systemctl start mesh-sm@0x0000000000006101`"},
      {[](Bench& b) { b.port("b:2").interface->carrier = false; }, Down, "ib1 on b has no carrier"},
      {[](Bench& b) { b.silence("a:1", "b:2"); }, Down,
       "a:1 gets no answer from b:2 at 10.77.16.2"},
      {[](Bench& b) { b.host('a').meshd->links[0].health = LinkHealth::Settling; }, Degraded,
       "not yet steadily"},
      {[](Bench& b) { b.ib("b:2").mesh_sm.reset(); }, Degraded, "no mesh-sm runs on b:2"},
      {[](Bench& b) { b.ib("a:1").near->has_master = false; }, Degraded, "answers as master"},
      {[](Bench& b) { b.port("a:1").interface->mtu = 1500; }, Degraded,
       "MTU 1500, but its link has 65520"},
      {[](Bench& b) { b.host('b').meshd.reset(); }, Degraded, "meshd on b is not watching"},
      {[](Bench& b) {
         b.host('b').meshd->links[0] = {1, LinkHealth::Settling, 1, Sickness::Lossy, 0.04};
       },
       Degraded, "loses packets: 4% of"},
      {[](Bench& b) {
         b.host('b').meshd->links[0] = {1, LinkHealth::Settling, 1, Sickness::Lossy, 0};
       },
       Degraded, "has yet to prove clean"},
      {[](Bench& b) { b.trial('b', Trial::Path::Cable, 'a').reach.full_size = false; }, Degraded,
       "loses those of 65520 bytes"},
      {[](Bench& b) {
         InfinibandFacts& port = b.ib("a:1");
         port.near->supported_widths = port.far->supported_widths = 0b11;
         port.near->active_width = 1;
       },
       Up, "a:1 is slow"},
      {[](Bench& b) { b.host('a').meshd->links[0].flaps = 3; }, Up, "failed 3 times"},
      {[](Bench& b) { b.ib("a:1").near->lid = 9; }, Up, "keeps its old LIDs"},
  };
  for (const auto& [stage, state, reason] : cases) {
    Bench staged = bench;
    stage(staged);
    const Judgement found = judge(plan, staged.answers(plan));
    EXPECT_EQ(found.links[0].state, state) << reason;
    EXPECT_THAT(reason_text(plan, found, found.links[0]), HasSubstr(reason));
    EXPECT_EQ(found.healthy, state == Up) << reason;
  }
}

TEST_F(Health, HostsThatDifferAreNamed) {
  bench.host('b').plan->mesh.suffix = "-old";
  bench.host('c').plan.reset();
  EXPECT_EQ(status_summary(plan, status(), false, false),
            "The mesh is not healthy: 1 of 3 links up, but c is not as planned.\n");
  EXPECT_FALSE(status().hosts[0]);
  EXPECT_EQ(status().hosts[1].value().cause, Cause::OtherTopology);
  EXPECT_EQ(status().hosts[2].value().cause, Cause::NoPlan);
  EXPECT_FALSE(status().healthy);
}

TEST_F(Health, OneEndIsEnoughToJudgeALink) {
  HostAnswers answers = bench.answers(plan, "a");
  EXPECT_TRUE(judge(plan, answers).healthy);
  answers[1].failure = "is unreachable";
  const Judgement found = judge(plan, answers);
  EXPECT_FALSE(found.healthy);
  EXPECT_EQ(found.links[0].state, Up);
  EXPECT_EQ(found.links[1].state, Unknown);
  EXPECT_THAT(status_summary(plan, found, false, false), HasSubstr("but b could not be asked."));
}

TEST_F(Health, AQueryThatIsLostOnACableThatWorksMeansNothing) {
  bench.ib("a:1").far.reset();
  EXPECT_TRUE(status().healthy);
}

TEST_F(Health, TrafficThatWasNotTriedIsNotCalledSound) {
  bench.host('b').trials.reset();
  EXPECT_THAT(status_summary(plan, status(), false, false),
              HasSubstr("looks healthy: 3 of 3 links up, but its traffic was not tested"));
}

TEST_F(Health, APathIsShownOnlyIfItWorks) {
  bench.trial('b', Trial::Path::Route, 'a').reach.tcp = false;
  EXPECT_FALSE(status().links[0].traffic);
  EXPECT_EQ(status_summary(plan, status(), false, false),
            "The mesh is not healthy: 3 of 3 links up, but not all traffic gets through.\n");
}

TEST_F(Health, OneMachineUnderTwoNamesIsOneFault) {
  for (const std::size_t alias : {0U, 2U}) {
    HostAnswers answers = bench.answers(plan);
    answers[alias] = answers[1];
    const Judgement found = judge(plan, answers);
    ASSERT_EQ(found.faults.size(), 1);
    EXPECT_EQ(found.faults[0].cause, Cause::OneMachine);
    EXPECT_EQ(found.faults[0].place, (Place{.host = alias, .peer = 1}));
  }
}

TEST_F(Health, TheTableShowsTheDetourAndTheReason) {
  bench.pull("a:1", "b:2");
  bench.host('a').egress[1] = "ib1";
  bench.host('a').meshd->links[0] = {.id = 1, .since = 1'798'000'000, .flaps = 1};
  bench.host('c').meshd->links[0].loss = 0.002;
  bench.trial('c', Trial::Path::Transit, 'b').reach = {};
  EXPECT_EQ(
      status_table(plan, status(), false, false) + status_summary(plan, status(), false, false),
      "LINK  ENDS       STATE  RATE                MTU    MASTER  TRAFFIC  LOSS  FLAPS  SINCE\n"
      "1     a:1 - b:2  down   -                   -      -       via c    -     1      "
      "2026-12-23T04:26:40Z\n"
      "2     b:1 - c:2  up     56 Gb/sec (4X FDR)  65520  b       direct   0.2%  0      -\n"
      "3     c:1 - a:2  up     56 Gb/sec (4X FDR)  65520  c       direct   -     0      -\n"
      "\n"
      "link 1: a:1 has no link; check the cable to b:2 and both its plugs, that host's power, "
      "driver "
      "and port mode, and that the cable is rated for InfiniBand\n"
      "link 1: IP has a detour through c, but RDMA has none\n"
      "The mesh is not healthy: 2 of 3 links up.\n");
  EXPECT_THAT(status_table(plan, status(), false, true), HasSubstr("\x1b[31m1  "));
}

TEST(Wait, KnowsWhomThisHostCanReach) {
  const std::string yaml =
      "hosts: {a: , b: , c: , n: {managed: false}}\nlinks: [[a:1, b:2], [b:1, c:2], [c:1, n:1]]";
  Bench bench{yaml};
  bench.run(yaml);
  const HostPlan& a = *bench.host('a').plan;
  EXPECT_THAT(hosts_to_await(a, {}, false), ElementsAre(1, 2, 3));
  EXPECT_THAT(hosts_to_await(a, {"C", "b-ib"}, false), ElementsAre(3, 2));
  EXPECT_THAT(hosts_to_await(*bench.host('c').plan, {}, true), ElementsAre(2, 4));
  EXPECT_THROW(hosts_to_await(a, {"n"}, false), UsageError);

  HostFacts& c = bench.host('c');
  EXPECT_TRUE(is_steady_neighbour(*c.plan, c.meshd, 2) && is_steady_neighbour(*c.plan, c.meshd, 4));
  c.meshd->links[1].health = LinkHealth::Silent;
  EXPECT_FALSE(is_steady_neighbour(*c.plan, c.meshd, 2) &&
               is_steady_neighbour(*c.plan, c.meshd, 4));

  EXPECT_THAT(hosts_needed_at_boot(*c.plan, "/dev/sda / ext4\n # n-ib:/x /mnt nfs"),
              ElementsAre(2));
  for (const char* line : {"N-ib:/x /mnt nfs", "What=//n-rdma/x", "--traddr=10.77.16.10"}) {
    EXPECT_THAT(hosts_needed_at_boot(*c.plan, line), ElementsAre(2, 4)) << line;
  }
}

}  // namespace
}  // namespace mesh
