// The judge of a cable, between two real meshds at their real pace. The simulation in
// tests/simulation/mesh covers the routes that follow from its verdicts.
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "mesh/base/paths.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using namespace std::chrono_literals;
using Kind = CablePacket::Kind;

// Two hosts and two cables. The first cable is the one that is tried.
class Pair {
 public:
  explicit Pair(int mtu = 65520) {
    HostPlan plan = storable(plan_of(2, {{0, 1, mtu}, {0, 1, mtu}}));
    for (; plan.self < 2; ++plan.self) {
      Machine& host = hosts.emplace_back(plan);
      host.files[paths::kPlan] = encode_host_plan(plan);
      host.transmit = [this, from = plan.self](int index, const CablePacket& packet) {
        carry(from, index, packet);
      };
      daemons_[plan.self].emplace(host.system).load_plan();
    }
    run(2s);
  }

  void run(std::chrono::milliseconds time) {
    for (; time > 0ms; time -= 1ms) {
      for (std::size_t host = 0; host < 2; ++host) {
        hosts[host].sleep(1ms);
        if (!daemons_[host] || (hosts[host].now() < due_[host] && !has_news_[host])) continue;
        daemons_[host]->hear({.has_news = std::exchange(has_news_[host], false)});
        due_[host] = daemons_[host]->work();
      }
    }
  }

  // How long the first host takes to move its traffic onto that cable.
  std::chrono::milliseconds time_to_take(int link_id) {
    std::chrono::milliseconds time{};
    for (; time < 100s && cable_in_use() != link_id; ++time) run(1ms);
    return time;
  }

  int cable_in_use() const { return hosts[0].look_up(Ipv4{0x0a4d'0002})->interface_index - 100; }
  LinkReport report() { return decode_report(hosts[0].files.at(paths::kMeshdReport)).links[0]; }
  void stop_far_meshd() { daemons_[1].reset(); }
  bool by_chance(double share) { return std::bernoulli_distribution{share}(random_); }

  void mend() {
    loses = [](auto&&...) { return false; };
  }
  void silence() {
    loses = [](auto&&...) { return true; };
  }

  std::deque<Machine> hosts;
  std::function<bool(const CablePacket&, std::size_t from)> loses = [](auto&&...) { return false; };
  std::function<bool()> far_firewall_drops = [] { return false; };

 private:
  void carry(std::size_t from, int index, const CablePacket& packet) {
    if (index == 101 && loses(packet, from)) return;
    ++hosts[1 - from].interface(index).received_packets;
    hosts[1 - from].deliver(index, packet);
    has_news_[1 - from] |= packet.is_urgent;
    if (packet.kind == Kind::ArpRequest) {
      carry(1 - from, index, {Kind::ArpReply, packet.to, packet.from});
    } else if (packet.kind == Kind::Echo && (from == 1 || index != 101 || !far_firewall_drops())) {
      carry(1 - from, index, {Kind::EchoReply, packet.to, packet.from, packet.number, packet.size});
    }
  }

  std::array<std::optional<Daemon>, 2> daemons_;
  std::array<Deadline, 2> due_;
  std::array<bool, 2> has_news_{};
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a run must repeat.
};

bool is_arp(const CablePacket& packet) {
  return packet.kind == Kind::ArpRequest || packet.kind == Kind::ArpReply;
}

TEST(Cable, ThatGoesSilentIsLeftWithinSixtyMilliseconds) {
  for (const bool drops_ping : {false, true}) {
    for (auto phase = 0ms; phase < 20ms; phase += 7ms) {
      Pair pair;
      pair.far_firewall_drops = [=] { return drops_ping; };
      pair.run(500ms + phase);
      ASSERT_EQ(pair.report().demotions, 0);
      pair.silence();
      EXPECT_THAT(pair.time_to_take(2),
                  testing::AllOf(testing::Ge(39ms), testing::Le(drops_ping ? 80ms : 60ms)));
      pair.run(100ms);
      EXPECT_EQ(pair.report().health, LinkHealth::Silent);
    }
  }
}

TEST(Cable, ThatFailsOneWayIsLeftAsSoonByBothEnds) {
  for (const std::size_t mute : {0U, 1U}) {
    Pair pair;
    pair.loses = [=](const CablePacket&, std::size_t from) { return from == mute; };
    EXPECT_LE(pair.time_to_take(2), 62ms);
  }
}

TEST(Cable, IsKeptThroughAHiccupAndWhileOtherPacketsArrive) {
  Pair pair;
  pair.silence();
  pair.run(30ms);
  pair.mend();
  pair.run(100ms);
  pair.silence();
  for (int waited = 0; waited < 1500; ++waited) {
    for (Machine& host : pair.hosts) ++host.interface(101).received_packets;
    pair.run(1ms);
  }
  pair.mend();
  pair.run(1s);
  EXPECT_EQ(pair.report().demotions, 0);
}

TEST(Cable, IsKeptAndNotHurriedWhileTheHostKeepsMeshdWaiting) {
  Pair pair;
  int probes = 0;
  pair.loses = [&](const CablePacket& packet, std::size_t from) {
    probes += from == 0 && packet.kind == Kind::ArpRequest ? 1 : 0;
    return true;
  };
  for (int round = 0; round < 20; ++round) {
    for (Machine& host : pair.hosts) host.sleep(41ms);
    pair.run(15ms);
  }
  EXPECT_LE(probes, 20);
  pair.mend();
  pair.run(1s);
  EXPECT_EQ(pair.report().demotions, 0);
}

TEST(Cable, EachFlapDoublesItsWaitUntilItLasts) {
  Pair pair;
  const auto wait_after_flap = [&] {
    pair.silence();
    pair.run(1s);
    pair.mend();
    return std::chrono::round<std::chrono::seconds>(pair.time_to_take(1));
  };
  for (const auto wait : {1s, 2s, 4s, 8s, 16s, 16s}) EXPECT_EQ(wait_after_flap(), wait);
  pair.run(31s);
  EXPECT_EQ(wait_after_flap(), 1s);
}

TEST(Cable, ThatLosesTwoPercentIsLeftAndWaitsLongerAfterEachRelapse) {
  Pair pair;
  for (const auto wait : {10s, 20s}) {
    pair.loses = [&](auto&&...) { return pair.by_chance(0.02); };
    EXPECT_LT(pair.time_to_take(2), 10s);
    pair.run(20s);
    EXPECT_EQ(pair.cable_in_use(), 2);
    EXPECT_EQ(pair.report().sickness, Sickness::Lossy);
    EXPECT_NEAR(pair.report().loss.value(), 0.03, 0.02);
    pair.mend();
    EXPECT_THAT(pair.time_to_take(1),
                testing::AllOf(testing::Ge(wait - 1s), testing::Le(wait + 1s)));
  }
  EXPECT_EQ(pair.report().flaps, 2);
}

TEST(Cable, ThatIsLossyShowsItsLossWhileItsConnectionStallsButNotOnceItIsSilent) {
  Pair pair;
  pair.loses = [&](auto&&...) { return pair.by_chance(0.02); };
  pair.run(20s);
  pair.loses = [](const CablePacket& packet, std::size_t) { return !is_arp(packet); };
  pair.run(3s);
  EXPECT_GT(pair.report().loss, 0.0);
  pair.silence();
  pair.run(1s);
  EXPECT_EQ(pair.report().loss, std::nullopt);
}

TEST(Cable, ARareLossIsNoSickness) {
  Pair pair;
  pair.loses = [&](auto&&...) { return pair.by_chance(0.0005); };
  pair.run(60s);
  EXPECT_EQ(pair.report().demotions, 0);
}

TEST(Cable, ThatLosesLargePacketsIsLeftWhetherOrNotPingIsDropped) {
  for (const auto& [share, sickness] :
       {std::pair{1.0, Sickness::LosesLargePackets}, std::pair{0.2, Sickness::Lossy}}) {
    for (const bool drops_ping : {false, true}) {
      Pair pair;
      pair.far_firewall_drops = [=] { return drops_ping; };
      pair.loses = [&, odds = share](const CablePacket& packet, std::size_t) {
        return packet.size > 1500 && pair.by_chance(odds);
      };
      EXPECT_LT(pair.time_to_take(2), share == 1.0 ? 3s : 30s);
      pair.run(share == 1.0 ? 3s : 30s);  // The far end may have been the first to know.
      EXPECT_EQ(pair.report().sickness, sickness);
    }
  }
}

TEST(Cable, AFirewallThatLimitsPingIsNoLoss) {
  Pair pair;
  pair.far_firewall_drops = [count = 0]() mutable { return ++count % 10 != 0; };
  pair.run(30s);
  EXPECT_EQ(pair.report().demotions, 0);
  EXPECT_EQ(pair.report().loss, 0.0);
}

TEST(Cable, IsKeptWhenTheFarMeshdStopsEvenIfItsHostDropsPing) {
  Pair pair{2044};
  pair.stop_far_meshd();
  pair.run(3s);
  pair.far_firewall_drops = [] { return true; };
  pair.run(15s);
  EXPECT_EQ(pair.report().demotions, 0);
  pair.silence();
  EXPECT_LE(pair.time_to_take(2), 60ms);
}

TEST(Cable, InConnectedModeIsLeftForAsLongAsOnlyArpPasses) {
  Pair pair;
  pair.loses = [](const CablePacket& packet, std::size_t) { return !is_arp(packet); };
  EXPECT_LE(pair.time_to_take(2), 60ms);
  EXPECT_EQ(pair.time_to_take(1), 100s);
}

TEST(Cable, ShowsNoLossFromBeforeItWasUp) {
  Pair pair;
  pair.hosts[0].interface(101).carrier = pair.hosts[1].interface(101).carrier = false;
  pair.silence();
  pair.run(1s);
  pair.hosts[0].change(change::SetUp{101, true}, pair.hosts[0].network);
  pair.hosts[1].change(change::SetUp{101, true}, pair.hosts[1].network);
  for (int blink = 0; blink < 3; ++blink) {
    pair.silence();
    pair.run(200ms);
    pair.mend();
    pair.run(200ms);
    EXPECT_EQ(pair.report().loss, std::nullopt);
  }
  pair.time_to_take(1);
  pair.run(100ms);
  EXPECT_EQ(pair.report().loss, 0.0);
}

TEST(Cable, IsStillLeftAfterAForgedStateThatNoneCanOutnumber) {
  Pair pair;
  const Ipv4 near{0x0a4d'1001};
  const Ipv4 far{0x0a4d'1002};
  const Hello forged{.states = {{Ipv4{0x0a4d'0001}, ~std::uint64_t{0}}}};
  pair.hosts[0].deliver(101, {Kind::Echo, far, near, 1, 0, false, encode_hello(forged)});
  pair.run(1s);
  pair.silence();
  EXPECT_LE(pair.time_to_take(2), 60ms);
}

TEST(PendingProbes, OneThatIsMerelyLateIsNotLost) {
  PendingProbes pending;
  const Deadline sent{};
  pending.add({1, sent});
  pending.add({2, sent});
  EXPECT_EQ(pending.take_decided(sent + 1900ms), std::nullopt);
  pending.answer(2);
  EXPECT_FALSE(pending.take_decided(sent + 1900ms).value().is_answered);
  EXPECT_TRUE(pending.take_decided(sent + 1900ms).value().is_answered);
}

}  // namespace
}  // namespace mesh::model
