#include "mesh/meshd/link_watch.hpp"

#include <gtest/gtest.h>

namespace mesh {
namespace {

constexpr LinkEvidence kEcho{.echoed = true};
constexpr LinkEvidence kNothing{};
constexpr LinkEvidence kOnlyTheirProbes{.received = 1};
constexpr LinkEvidence kFlood{.received = 1000};
constexpr LinkEvidence kOnlyArp{.resolved = true, .can_stall = true};
constexpr LinkEvidence kArpAndTheirProbes{.resolved = true, .received = 1, .can_stall = true};
constexpr LinkEvidence kPulled{.carrier = false};
constexpr int kNever = 1000;

void step(LinkWatch& watch, LinkEvidence evidence) {
  evidence.resolved = evidence.resolved && watch.wants_arp_probe();
  watch.step(evidence);
}

// How many probe intervals it takes for trust to be won or lost.
int until_verdict(LinkWatch& watch, const LinkEvidence& evidence) {
  const bool before = watch.trusted();
  int steps = 0;
  for (; steps < kNever && watch.trusted() == before; ++steps) step(watch, evidence);
  return steps;
}

LinkWatch steady() {
  LinkWatch watch(false);
  until_verdict(watch, kEcho);
  return watch;
}

TEST(LinkWatch, AFreshCableIsTrustedAfterASecondOfAnswers) {
  LinkWatch watch(false);
  watch.step({.present = false});
  EXPECT_EQ(watch.health(), LinkHealth::Absent);
  watch.step(kPulled);
  EXPECT_EQ(watch.health(), LinkHealth::NoCarrier);
  watch.step(kNothing);
  EXPECT_EQ(watch.health(), LinkHealth::Silent);
  watch.step(kEcho);
  EXPECT_EQ(watch.health(), LinkHealth::Settling);
  EXPECT_EQ(until_verdict(watch, kEcho), 9);
  EXPECT_EQ(watch.health(), LinkHealth::Steady);
  EXPECT_EQ(watch.demotions(), 0);
}

TEST(LinkWatch, EachFailureIsNoticedInItsTime) {
  const struct {
    LinkEvidence evidence;
    int steps;
  } cases[] = {{kPulled, 1}, {kNothing, 3}, {kOnlyTheirProbes, 20}, {kFlood, kNever}};
  for (const auto& c : cases) {
    LinkWatch watch = steady();
    EXPECT_EQ(until_verdict(watch, c.evidence), c.steps);
    EXPECT_EQ(watch.demotions(), c.steps == kNever ? 0 : 1);
  }
}

TEST(LinkWatch, LosingOneProbeInFourIsAFailureAndOneInTenIsNot) {
  for (const int period : {4, 10}) {
    LinkWatch watch = steady();
    for (int i = 1; i < kNever; ++i) watch.step(i % period == 0 ? kNothing : kEcho);
    EXPECT_EQ(watch.trusted(), period == 10);
    EXPECT_EQ(watch.demotions(), period == 10 ? 0 : 1);
  }
}

TEST(LinkWatch, EachFlapDoublesTheHoldUntilTheCableLasts) {
  LinkWatch watch = steady();
  for (const int hold : {10, 20, 40, 80, 160, 160}) {
    watch.step(kPulled);
    EXPECT_EQ(until_verdict(watch, kEcho), hold);
  }
  ASSERT_EQ(until_verdict(watch, kEcho), kNever);
  watch.step(kPulled);
  EXPECT_EQ(until_verdict(watch, kEcho), 10);
}

TEST(LinkWatch, ACableInUseKeepsItsTrustWhileItIsFirstAsked) {
  LinkWatch watch(true);
  EXPECT_TRUE(watch.trusted());
  EXPECT_EQ(watch.health(), LinkHealth::Settling);
  LinkWatch filtered = watch;
  LinkWatch dead = watch;
  watch.step(kEcho);
  EXPECT_EQ(watch.health(), LinkHealth::Steady);
  EXPECT_EQ(until_verdict(filtered, kOnlyArp), kNever);
  EXPECT_EQ(until_verdict(dead, kNothing), 20);
}

TEST(LinkWatch, BehindAFirewallArpDecides) {
  LinkWatch watch(false);
  EXPECT_EQ(until_verdict(watch, kOnlyArp), 22);
  EXPECT_LE(until_verdict(watch, kOnlyTheirProbes), 30);
}

TEST(LinkWatch, ArpIsBelievedLateWhereEchoUsedToWork) {
  LinkWatch watch = steady();
  const int demoted = until_verdict(watch, kArpAndTheirProbes);
  EXPECT_EQ(demoted + until_verdict(watch, kArpAndTheirProbes), 107);
}

// In connected mode the two directions of a lossy cable stall by turns, and no echo gets back.
TEST(LinkWatch, ArpIsBelievedOnlyAfterAMinuteWhereTheirProbesPause) {
  for (const int ticks_of_flow : {0, 5, 20, 60}) {
    LinkWatch watch = steady();
    const int demoted = until_verdict(watch, kOnlyArp);
    int ticks = demoted;
    for (; ticks < kNever && !watch.trusted(); ++ticks) {
      step(watch, ticks % (ticks_of_flow + 22) < ticks_of_flow ? kArpAndTheirProbes : kOnlyArp);
    }
    EXPECT_EQ(ticks, 607) << ticks_of_flow;
  }
}

}  // namespace
}  // namespace mesh
