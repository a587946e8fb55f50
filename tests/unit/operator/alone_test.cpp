// What a host can say and decide with no ssh to the others.
#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/meshctl/drain/decide.hpp"
#include "mesh/meshctl/events/follow.hpp"
#include "mesh/meshctl/notify/message.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/meshctl/watch.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kRingOfFour = "links: [[a:1, b:2], [b:1, c:2], [c:1, d:2], [d:1, a:2]]\n";

// The first host of a ring, which has heard from all.
class Alone : public testing::Test {
 protected:
  Alone() {
    bench.run(kRingOfFour);
    bench.host('a').trials.reset();
    for (const char name : {'a', 'b', 'c', 'd'}) {
      const HostPlan& own = *bench.host(name).plan;
      HostState& state = states().emplace_back(HostState{*plan.hosts[own.self].address});
      for (const Attachment& cable : attachments(own)) {
        state.ends.push_back({cable.near.address.address, cable.far.address.address,
                              *plan.hosts[cable.far.host].address,
                              static_cast<std::uint16_t>(cable.link.id), 65520});
      }
    }
  }

  std::vector<HostState>& states() { return bench.host('a').states; }
  HostAnswers answers() { return bench.answers(plan, "a"); }

  void fail(int link_id) {
    for (HostState& state : states()) {
      for (EndState& end : state.ends) {
        if (end.link_id != link_id) continue;
        end.liveness = Liveness::Down;
        end.has_adjacency = false;
      }
    }
  }

  Bench bench{kRingOfFour};
  Plan plan = plan_of(kRingOfFour);
};

TEST_F(Alone, ItShowsAFarCableAndItsDetour) {
  EXPECT_TRUE(judge(plan, answers()).healthy);
  fail(2);
  const Judgement found = judge(plan, answers());
  EXPECT_FALSE(found.healthy);
  EXPECT_EQ(found.links[1].state, LinkState::Down);
  EXPECT_EQ(traffic_text(plan, plan.links[1], found.links[1]), "via a");
  EXPECT_EQ(found.links[2].state, LinkState::Up);
}

TEST_F(Alone, ItNamesTheKeyWhereTwoEndsHaveAssumedOtherwise) {
  states()[2].ends[1].mtu = 4092;
  EXPECT_THAT(status_table(plan, judge(plan, answers()), true, false),
              HasSubstr("link 3 an `mtu`"));
}

TEST_F(Alone, ALinkThatAFarHostLacksIsAFault) {
  states()[1].ends.pop_back();
  states()[2].ends.erase(states()[2].ends.begin());
  const Judgement found = judge(plan, answers());
  EXPECT_FALSE(found.healthy);
  EXPECT_THAT(status_table(plan, found, true, false), HasSubstr("b does not have link 2"));
}

TEST_F(Alone, AHostThatAnswersIsAtFaultOnlyOnceItHasSpoken) {
  states()[1].ends[1].has_adjacency = false;
  states()[3].ends[0].has_adjacency = false;
  EXPECT_FALSE(judge(plan, answers()).healthy);
  states().erase(states().begin() + 2);
  const Judgement found = judge(plan, answers());
  EXPECT_TRUE(found.healthy);
  EXPECT_THAT(status_summary(plan, found, true, false), HasSubstr("but c is not heard"));
}

TEST_F(Alone, EachHostHasTheLastWordOnItsOwnDrain) {
  const auto drained = [&] { return drained_in(plan, latest_drains(bench.answers(plan))).hosts; };
  const auto drain = [&](char holder, const char* host, std::int64_t now) {
    bench.host(holder).drains.add({.hosts = {host}, .since = now});
  };
  drain('b', "b", 100);
  drain('a', "a", 200);
  EXPECT_THAT(drained(), ElementsAre(0, 1));
  drain('a', "b", 100);
  bench.host('b').drains.remove({.hosts = {"b"}});
  EXPECT_THAT(drained(), ElementsAre(0));
  drain('a', "c", 300);  // While c was off.
  EXPECT_THAT(drained(), ElementsAre(0, 2));
}

TEST_F(Alone, AMessageSaysWhatIsLeft) {
  fail(2);
  const Message message = message_for({{.link_id = 2}}, plan, judge(plan, answers()));
  EXPECT_EQ(message.subject, "link 2 (b:1 - c:2) is down");
  EXPECT_EQ(message.traffic,
            "IP between b and c goes by link 1 to a, then link 4 to d, then link 3 to c");
  EXPECT_THAT(message.next_failure, HasSubstr("link 1 would cut off b; link 3 would cut off c; "));
  fail(3);
  const Message of_host = message_for({{.host_id = 3}}, plan, judge(plan, answers()));
  EXPECT_EQ(of_host.subject, "c has a fault");
  EXPECT_EQ(of_host.traffic, "the other hosts reach each other");
}

TEST_F(Alone, TextFromAHostStaysOnItsLine) {
  bench.pull("a:1", "b:2");
  Judgement found = judge(plan, answers());
  found.links[0].reason = make_fault(Cause::SetDown, {0, 0}, with<"interface">("x\nBcc: y\x1b"));
  const std::string text = text_of(message_for({{.link_id = 1}}, plan, found), "a\nBcc: z");
  EXPECT_THAT(text, HasSubstr("x\\x0aBcc: y\\x1b"));
  EXPECT_THAT(text, testing::Not(HasSubstr("\nBcc")));
}

TEST_F(Alone, ARebootIsSafeOnlyWhileTheOthersHaveAnotherWay) {
  const auto drain_self = [&] { decide_drain(plan, answers(), {.host = 0}, 0); };
  EXPECT_NO_THROW(drain_self());
  states()[2].is_drained = true;
  EXPECT_THROW(drain_self(), Refusal);
  states()[2].is_drained = false;
  fail(2);
  EXPECT_THROW(drain_self(), Refusal);
  states().clear();
  EXPECT_THROW(drain_self(), Refusal);
}

TEST(LocalApply, SettlesWhatSshWouldOnLikeCards) {
  const Plan plan = plan_of(kTriangle);
  for (const bool can_connect : {true, false}) {
    Bench bench;
    for (const char* port : {"a:1", "a:2", "b:1", "b:2", "c:1", "c:2"}) {
      bench.port(port).interface->can_connect = can_connect;
    }
    const Decision by_ssh = decide(plan, bench.answers(plan), {});
    for (const char* host : {"a", "b", "c"}) {
      const Decision alone = decide(plan, bench.answers(plan, host), {});
      EXPECT_THAT(alone.warnings, ElementsAre(HasSubstr("mtu: ")));
      for (std::size_t i = 0; i < plan.links.size(); ++i) {
        EXPECT_EQ(alone.wiring[i].mode, by_ssh.wiring[i].mode);
        EXPECT_EQ(alone.wiring[i].mtu, by_ssh.wiring[i].mtu);
      }
    }
  }
}

TEST(Follow, AFaultIsNewsAtItsStartAndItsEndHoweverItsEndsTellIt) {
  const Plan plan = plan_of(kTriangle);
  EventFollower follower;
  const auto news = [&](const Histories& histories) {
    return follower.news_in(timeline(plan, histories)).size();
  };
  const Episode at_a{EventKind::Silent, 1, 5000};
  const Episode at_b{EventKind::NoCarrier, 1, 4000};
  EXPECT_EQ(news({{0, {at_a}}}), 1U);
  EXPECT_EQ(news({{0, {at_a}}, {1, {at_b}}}), 0U);
  EXPECT_EQ(news({{0, {{EventKind::Silent, 1, 5000, 9000}}}, {1, {at_b}}}), 1U);
  EXPECT_EQ(news({{1, {{EventKind::NoCarrier, 1, 4000, 9100}}}}), 0U);
}

TEST(Watch, ThroughputIsUnknownAcrossAResetOfTheCounters) {
  const reply::Counts earlier{1000, {{1, 500, 100}}};
  EXPECT_THAT(throughput_between(earlier, {3000, {{1, 1500, 100}}}, 1).value(),
              ElementsAre(4000, 0));
  EXPECT_FALSE(throughput_between(earlier, {3000, {{1, 0, 100}}}, 1));
  EXPECT_FALSE(throughput_between({}, earlier, 1));
}

}  // namespace
}  // namespace mesh
