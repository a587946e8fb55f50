// The election and the bring-up. "Mistake" marks what passes in ibsim, and fails on a card.
#include "tests/unit/sm/pair.hpp"

namespace sm::fake {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Election, Rules) {
  using enum Role;
  using enum Holder;
  const auto sm = [](std::uint8_t priority, std::uint64_t guid, SmState state) {
    return SmInfo{Guid{guid}, 1, 0, priority, state};
  };
  const SmInfo self = sm(14, 5, SmState::Discovering);
  const SmInfo higher = sm(14, 4, SmState::Standby);
  const SmInfo lower = sm(13, 4, SmState::Standby);
  const SmInfo higher_master = sm(15, 6, SmState::Master);
  const SmInfo lower_master = sm(0, 4, SmState::Master);
  const struct {
    const char* name;
    Situation situation;
    Role role;
  } cases[] = {
      {"alone", {Discovering, self, {}, LinkInactive}, Master},
      {"higher", {Discovering, self, lower, LinkInactive}, Master},
      {"lower defers", {Discovering, self, higher, LinkInactive, 1999ms}, Standby},
      {"but not for long", {Standby, self, higher, LinkInactive, 2s}, Master},
      {"any master stays", {Discovering, self, lower_master, Us}, Standby},
      {"resumes whatever its rank", {Discovering, self, higher, Us}, Master},
      {"but not just after a handover", {Standby, self, higher, Us}, Standby},
      {"dead master, idle link", {Standby, self, {}, LinkInactive}, Master},
      {"dead master, Active link", {Standby, self, {}, Other, 1999ms}, Standby},
      {"which did not restart", {Standby, self, {}, Other, 2s}, Master},
      {"hands over", {Master, self, higher, Us}, Standby},
      {"not again and again", {Master, self, higher, Us, 0s, false}, Master},
      {"not to an inactive SM", {Master, self, sm(15, 4, SmState::NotActive), Us}, Master},
      {"the lower master yields", {Master, self, higher_master, Us}, Standby},
      {"the higher one waits", {Master, self, lower_master, Other}, Master},
      {"unless it is ignored", {Master, self, lower_master, Other, 2s}, Standby},
  };
  for (const auto& c : cases) EXPECT_EQ(elect(c.situation).role, c.role) << c.name;
}

TEST(Numbering, LidsArePlannedKeptOrChosen) {
  const struct {
    std::uint16_t local, peer, planned, peer_planned, expected, peer_expected;
  } cases[] = {
      {0, 0, 0, 0, 1, 2}, {0xFFFF, 0xFFFF, 0, 0, 1, 2}, {7, 9, 0, 0, 7, 9}, {1, 1, 0, 0, 1, 2},
      {0, 1, 0, 0, 2, 1}, {7, 9, 3, 4, 3, 4},           {7, 3, 3, 0, 3, 1}, {1, 9, 0, 1, 2, 1},
  };
  for (const auto& c : cases) {
    Link link;
    link.local.info.base_lid = htobe16(c.local);
    link.peer.info.base_lid = htobe16(c.peer);
    const Numbering numbering = planned_numbering(
        link, {.lid = Lid::unicast(c.planned), .peer_lid = Lid::unicast(c.peer_planned)});
    EXPECT_EQ(std::pair(numbering.lid, numbering.peer_lid), std::pair(c.expected, c.peer_expected))
        << c.local << ' ' << c.peer;
  }
}

TEST_F(Pair, Mistake1ANewSmLidComesWithOneReregistration) {
  start_both();
  world.run_for(60s);
  EXPECT_EQ(b.card.reregistrations, 1);
  world.kill(a);
  world.run_for(60s);
  EXPECT_TRUE(leads(b));
  EXPECT_EQ(a.card.reregistrations, 2);
  EXPECT_EQ(b.card.reregistrations, 2);
  EXPECT_EQ(b.sm->status().failovers, 1U);
}

TEST_F(Pair, APortThatCannotReregisterIsNotAskedTo) {
  b.card.info.capability_mask = 0;
  start_both();
  EXPECT_EQ(b.card.reregistrations, 0);
}

// The card refuses an echoed state, and ignores parameters that come with a change of state.
TEST_F(Pair, Mistake3ParametersAndStatesAreWrittenApart) {
  start_both();
  EXPECT_EQ(b.card.lid(), 4);
  EXPECT_EQ(a.card.writes, 4) << "one takes the link down, as its MTU has changed";
  EXPECT_EQ(b.card.writes, 3);
}

TEST_F(Pair, Mistake4MtuAndVlsAreTheLesserOfBothEnds) {
  a.card.info.mtu_cap = IB_MTU_LEN_2048;
  b.card.info.vl_cap = 0x30;
  start_both();
  for (const Host* const host : {&a, &b}) {
    EXPECT_EQ(ib_port_info_get_neighbor_mtu(&host->card.info), IB_MTU_LEN_2048);
    EXPECT_EQ(ib_port_info_get_op_vls(&host->card.info), 3);
  }
}

TEST_F(Pair, ALinkStartsAnewOnlyWhenItsMtuOrVlsChange) {
  start_both();
  EXPECT_EQ(world.retrainings, 1);
  world.plug(a, b);
  world.run_for(5s);
  EXPECT_EQ(world.retrainings, 1);
  b.card.info.vl_cap = 0x20;
  world.run_for(5s);
  EXPECT_EQ(world.retrainings, 1) << "it is in use";
  world.plug(a, b);
  world.run_for(5s);
  EXPECT_EQ(world.retrainings, 2);
  EXPECT_TRUE(leads(a));
}

TEST_F(Pair, ACardThatForgetsItsMtuWithTheLinkStillComesUp) {
  world.noise.tamper = [&](const ib_smp_t& smp) {
    if (smp.attr_id == IB_MAD_ATTR_NODE_INFO && b.card.state() == PortState::Init) {
      ib_port_info_set_neighbor_mtu(&b.card.info, IB_MTU_LEN_256);
    }
  };
  start_both();
  EXPECT_EQ(world.retrainings, 1);
  EXPECT_EQ(ib_port_info_get_neighbor_mtu(&b.card.info), IB_MTU_LEN_4096);
}

// The fake kernel overwrites half of each transaction id, and reports a timeout by a bare header.
TEST_F(Pair, Mistake6TimeoutsAndDuplicatesAreSurvived) {
  world.noise.lost_percent = 100;
  world.start(a);
  world.run_for(5s);
  EXPECT_EQ(a.sm->status().reason, "the port at the far end does not answer");
  EXPECT_EQ(writes(), 0);
  world.noise = {.repeated_percent = 100, .longest_delay = 10ms};
  world.run_for(3s);
  EXPECT_TRUE(leads(a));
}

TEST(Manager, AQueryThatTheKernelNeverReportsIsGivenUp) {
  Manager manager({Guid{1}});
  const Output first = manager.step(Tick{}, Time(1h));
  const Output second = manager.step(Tick{}, first.deadline);
  EXPECT_THAT(manager.status().reason, HasSubstr("virtual function"));
  EXPECT_EQ(manager.step(Tick{}, second.deadline).packets.size(), 1U);
}

TEST_F(Pair, Mistake9EitherPortNumberLeads) {
  world.start(b);
  world.run_for(1s);
  EXPECT_TRUE(leads(b));
  world.kill(b);
  world.plug(a, b);
  world.start(a);
  world.run_for(1s);
  EXPECT_TRUE(leads(a));
}

TEST_F(Pair, Mistake10ATrainedLinkIsFoundWithNoEvent) {
  start_both();
  world.pull(a);
  world.run_for(10s);
  world.plug(a, b);
  world.run_for(80ms);
  EXPECT_TRUE(leads(a));
}

TEST_F(Pair, AnIdleLinkCostsFewQueriesAndNoWrites) {
  start_both();
  const int queries = a.card.queries + b.card.queries;
  const int written = writes();
  world.run_for(100s);
  EXPECT_LE(a.card.queries + b.card.queries - queries, 1000);
  EXPECT_EQ(writes(), written);
}

TEST_F(Pair, ARestartWritesNothingAndIsNoFailover) {
  start_both();
  const int written = writes();
  for (Host* const host : {&a, &b}) {
    world.stop(*host);
    world.run_for(1900ms);
    world.start(*host);
    world.run_for(5s);
    EXPECT_TRUE(leads(a));
  }
  EXPECT_EQ(writes(), written);
  EXPECT_EQ(a.sm->status().failovers, 0U);
}

TEST_F(Pair, AWokenMasterLeavesItsSuccessorInPlace) {
  start_both();
  world.hang(a);
  world.run_for(5s);
  ASSERT_EQ(a.card.sm_lid(), b.card.lid());
  const int written = writes();
  world.wake(a);
  world.run_for(5s);
  EXPECT_TRUE(leads(b));
  EXPECT_EQ(writes(), written);
}

TEST_F(Pair, StoppingHandsOverOnlyToAnSmThatWouldBeSlow) {
  b.settings.priority = 0;
  start_both();
  world.stop(a);
  world.run_for(200ms);
  EXPECT_TRUE(leads(b));
}

TEST_F(Pair, NewNumbersWaitForARequestOrADrop) {
  start_both();
  a.settings.lid = Lid::unicast(4);
  a.settings.peer_lid = Lid::unicast(3);
  world.start(a);
  world.renumber(b);
  world.run_for(5s);
  EXPECT_THAT(a.sm->status().reason, HasSubstr("keeps LIDs 3 and 4"));

  world.start(a);
  world.renumber(a);  // Before the election is decided.
  world.run_for(1s);
  EXPECT_TRUE(leads(a));
  EXPECT_EQ(a.card.lid(), 4);

  a.settings.prefix = SubnetPrefix{0xfec0'0000'0000'0001};
  world.start(a);
  world.plug(a, b);
  world.run_for(1s);
  EXPECT_EQ(b.card.prefix(), a.settings.prefix);
}

TEST_F(Pair, AMasterReregistersBothPortsEachTimeItIsAsked) {
  start_both();
  const auto reregistrations_after_asking = [&](Host& host) {
    world.deliver(host, Reregister{});
    world.run_for(5s);
    return reregistrations();
  };
  EXPECT_EQ(reregistrations_after_asking(a), std::pair(2, 2));
  EXPECT_EQ(reregistrations_after_asking(a), std::pair(3, 3));
  EXPECT_EQ(reregistrations_after_asking(b), std::pair(3, 3));
  world.start(a);  // The request now comes before the election is decided.
  EXPECT_EQ(reregistrations_after_asking(a), std::pair(4, 4));
}

TEST_F(Pair, AReregistrationOutlastsAFailedSetButNotMany) {
  start_both();
  int refusals = 1;
  refuse_sets(refusals);
  world.deliver(a, Reregister{});
  world.run_for(60s);
  EXPECT_EQ(reregistrations(), std::pair(3, 2));

  refusals = 1000;
  world.deliver(a, Reregister{});
  world.run_for(60s);
  EXPECT_EQ(reregistrations(), std::pair(6, 2));
  EXPECT_EQ(a.sm->status().reason, "the link is Active");
}

TEST_F(Pair, ANewFarLidReregistersBothEndsWhileTheSaIsSilent) {
  start_both();
  a.settings.peer_lid = Lid::unicast(9);
  world.start(a);
  world.renumber(a);
  for (int i = 0; i < 10'000 && a.card.reregistrations == 1; ++i) world.run_for(10us);
  ASSERT_EQ(b.card.lid(), 4);
  EXPECT_FALSE(serves_path(world, a));
  world.run_for(5s);
  EXPECT_EQ(b.card.lid(), 9);
  EXPECT_EQ(reregistrations(), std::pair(2, 2));
  EXPECT_TRUE(serves_path(world, a));
}

TEST_F(Pair, ARenumberingThatIsLongRefusedStillEndsWithAReregistration) {
  start_both();
  int refusals = 1000;
  refuse_sets(refusals);
  a.settings.peer_lid = Lid::unicast(9);
  world.start(a);
  world.renumber(a);
  world.run_for(60s);
  EXPECT_EQ(reregistrations(), std::pair(4, 1));
  refusals = 0;
  world.run_for(60s);
  EXPECT_EQ(b.card.lid(), 9);
  EXPECT_EQ(reregistrations(), std::pair(5, 2));
}

TEST_F(Pair, AResumeLeavesAnotherSmsServiceLevel) {
  start_both();
  for (Host* const host : {&a, &b}) ib_port_info_set_master_smsl(&host->card.info, 3);
  const int written = writes();
  world.start(a);
  world.run_for(5s);
  EXPECT_TRUE(leads(a));
  EXPECT_EQ(writes(), written);
}

TEST_F(Pair, ASlowStandbyDoesNotKeepTheLinkDown) {
  for (const auto slowness : {300ms, 499ms, 700ms, 990ms}) {
    b.slowness = slowness;
    world.plug(a, b);
    world.start(b);
    world.start(a);
    world.run_for(5s);
    EXPECT_TRUE(leads(a)) << slowness.count();
  }
}

TEST(Survey, ALateAnswerIsKeptUnlessThePeerMayHaveTakenOver) {
  const struct {
    const char* name;
    Duration wait;
    bool overwritten, fresh;
    int asked;
  } cases[] = {{"slow peer", 700ms, false, true, 1},
               {"a port was written meanwhile", 700ms, true, false, 2},
               {"we stood still", 1200ms, false, false, 1}};
  for (const auto& c : cases) {
    std::array cards{Card(Guid{0xA}, 1), Card(Guid{0xB}, 1)};
    cards[0].set_state(PortState::Init);
    cards[1].set_is_sm(true);
    Link link;
    Time now;
    Survey survey(link, false, now);
    int asked = 0;
    for (std::optional<Finding> finding; !finding;) {
      const Query query = survey.query(link);
      auto smp = load<ib_smp_t>(encode(query, 1, 0).bytes);
      cards.at(smp.hop_count).answer(smp);
      Reply reply{Reply::Result::Answered, load<Block>(smp.data)};
      if (query.attribute == IB_MAD_ATTR_SM_INFO) {
        reply.data = load<Block>(bytes_of(encode(SmInfo{Guid{0xB}})));
        now += c.wait;
        ++asked;
        if (c.overwritten) cards[0].info.master_sm_base_lid = htobe16(2);
      }
      finding = survey.advance(link, reply, now);
    }
    EXPECT_TRUE(link.peer_sm) << c.name;
    EXPECT_EQ(survey.fresh(now), c.fresh) << c.name;
    EXPECT_EQ(asked, c.asked) << c.name;
  }
}

TEST_F(Pair, TheDefaultPartitionIsRestored) {
  Block& keys = b.card.tables.at({IB_MAD_ATTR_P_KEY_TABLE});
  keys = {0x7F, 0xFF, 0x80, 0x02};
  start_both();
  EXPECT_EQ(keys, (Block{0xFF, 0xFF, 0x80, 0x02}));
}

TEST_F(Pair, FacingASwitchItSetsNothingAndRefusesAHandover) {
  b.card.node.node_type = IB_NODE_TYPE_SWITCH;
  world.start(a);
  world.run_for(5s);
  const auto reply = load<ib_smp_t>(
      exchange(a, b,
               routed_smp(IB_MAD_METHOD_SET, IB_MAD_ATTR_SM_INFO, IB_SMINFO_ATTR_MOD_HANDOVER,
                          encode(SmInfo{.state = SmState::Master})))
          .at(0)
          .bytes);
  EXPECT_EQ(reply.status, IB_MAD_STATUS_INVALID_FIELD);
  EXPECT_EQ(decode_sm_info(reply.data).state, SmState::NotActive);
  world.run_for(5s);
  EXPECT_THAT(a.sm->status().reason, HasSubstr("a switch"));
  EXPECT_EQ(writes(), 0);
}

TEST_F(Pair, APortThatForbidsAnSmIsLeftAlone) {
  a.card.info.capability_mask |= IB_PORT_CAP_SM_DISAB;
  world.start(a);
  world.run_for(5s);
  EXPECT_THAT(a.sm->status().reason, HasSubstr("forbids"));
  EXPECT_EQ(writes(), 0);
}

TEST_F(Pair, ARefusingPortIsNamedAndNotHammered) {
  world.noise.tamper = [](ib_smp_t& smp) {
    if (smp.method == IB_MAD_METHOD_SET) smp.attr_mod = 0;
  };
  world.start(a);
  world.run_for(60s);
  EXPECT_EQ(a.sm->status().reason, "a port refuses its settings");
  EXPECT_LT(b.card.writes, 60);
}

TEST_F(Pair, AFloodOfTrapsAndHandoversCannotStarveTheElection) {
  const auto trap = routed_smp(IB_MAD_METHOD_TRAP, IB_MAD_ATTR_NOTICE, 0, 0);
  const auto handover =
      routed_smp(IB_MAD_METHOD_SET, IB_MAD_ATTR_SM_INFO, IB_SMINFO_ATTR_MOD_HANDOVER,
                 encode(SmInfo{.state = SmState::Master}));
  world.start(a);
  for (int i = 0; i < 10'000; ++i) {
    ASSERT_EQ(exchange(a, b, trap).at(0).bytes[3], IB_MAD_METHOD_TRAP_REPRESS);
    exchange(a, b, handover);
    world.run_for(100us);
  }
  EXPECT_TRUE(leads(a));
  EXPECT_LT(a.card.queries, 200);
}

// Each end hears that the other is a standby of no rank, so both come to think themselves master.
TEST_F(Pair, TheSimulationNoticesABrokenElection) {
  world.noise.tamper = [](ib_smp_t& smp) {
    if (smp.attr_id == IB_MAD_ATTR_SM_INFO) smp.data[20] = IB_SMINFO_STATE_STANDBY;
  };
  world.start(a);
  world.start(b);
  EXPECT_THAT([&] { world.run_for(10s); }, ThrowsMessage<Violation>(HasSubstr("two masters")));
}

TEST_F(Pair, TheSimulationNoticesRenumbering) {
  start_both();
  a.settings.lid = Lid::unicast(9);
  world.start(a);
  world.deliver(a, Renumber{});  // Behind the world's back.
  EXPECT_THAT([&] { world.run_for(1s); }, ThrowsMessage<Violation>(HasSubstr("unasked")));
}

TEST_F(Pair, TheSimulationNoticesRenumberingAfterARequestIsSpent) {
  start_both();
  world.renumber(a);
  world.run_for(5s);
  b.card.info.base_lid = htobe16(9);
  world.deliver(a, Renumber{});
  EXPECT_THAT([&] { world.run_for(1s); }, ThrowsMessage<Violation>(HasSubstr("unasked")));
}

}  // namespace
}  // namespace sm::fake
