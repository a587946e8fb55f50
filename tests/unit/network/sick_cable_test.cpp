// The real meshd on one host of a triangle, while its first cable ails.
#include <gtest/gtest.h>

#include <random>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh {
namespace {

constexpr int kLongest = 10000;
constexpr int kFirstCable = 101;

class Corner : public model::Machine {
 public:
  explicit Corner(unsigned seed = 1,
                  const HostPlan& plan = model::plan_of(3, {{0, 1}, {1, 2}, {2, 0}}))
      : Machine(plan), far_(*plan.mesh.hosts[1].address), random_(seed) {
    files[paths::kPlan] = encode_host_plan(model::storable(plan));
    answers = [this](const ProbePath& path, Probe probe) { return arrives(path, probe); };
    resolves = [this] { return !happens(loss); };
    meshd_.load_plan();
    run(30);
  }

  void run(int ticks) {
    for (; ticks > 0; --ticks) {
      sleep(kProbeInterval);
      echoes_left_ = echoes_per_tick;
      knocks_left_ = knocks_per_tick;
      stalled_for_ = std::max(stalled_for_ - 1, 0);
      // The far end's probe, which a firewall does not hide from this count.
      if (stalled_for_ == 0 && loss < 1) ++interface(kFirstCable).received_packets;
      meshd_.work();
    }
  }

  // Nothing gets through for `ticks`, and then all does for `rest`.
  void hiccup(int ticks, int rest) {
    loss = 1;
    run(ticks);
    loss = 0;
    run(rest);
  }

  void stall(int ticks) { stalled_for_ = ticks; }

  bool is_direct() const { return look_up(far_)->interface_index == kFirstCable; }

  // Until the traffic changes its way.
  int ticks_to_move(int most = kLongest) {
    const bool before = is_direct();
    int ticks = 0;
    for (; ticks < most && is_direct() == before; ++ticks) run(1);
    return ticks;
  }

  LinkReport report() { return decode_report(files.at(paths::kMeshdReport)).links.front(); }

  double loss = 0;  // There and back.
  double large_loss = 0;
  int ticks_of_stall = 0;     // That each loss brings, as in connected mode.
  int echoes_per_tick = 100;  // That the far end of the first cable answers.
  int knocks_per_tick = 100;
  double second_cable_loss = 0;
  double detour_loss = 0;
  double detour_large_loss = 0;
  bool detour_carries_tcp = true;
  int knocks_on_cable = 0;

 private:
  bool happens(double chance) { return static_cast<double>(random_() % 10000) < chance * 10000; }

  bool arrives(const ProbePath& path, Probe probe) {
    if (path.via || path.interface_index == 0) {
      return !happens(detour_loss) && !(probe.full_size && happens(detour_large_loss)) &&
             (!probe.knock || detour_carries_tcp);
    }
    if (path.interface_index != kFirstCable) return !happens(second_cable_loss);
    knocks_on_cable += probe.knock ? 1 : 0;
    if ((probe.knock ? knocks_left_ : echoes_left_)-- <= 0) return false;
    if (stalled_for_ > 0) return false;
    if (happens(loss)) {
      stalled_for_ = ticks_of_stall;
      return false;
    }
    return !(probe.full_size && happens(large_loss));
  }

  int echoes_left_ = 0;
  int knocks_left_ = 0;
  int stalled_for_ = 0;
  Ipv4 far_;
  std::mt19937 random_;
  Daemon meshd_{system};
};

TEST(SickCable, IsLeftWithinThirtySecondsAndStaysLeft) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    Corner host{seed};
    host.loss = seed % 3 == 0 ? 0.6 : 0.02;
    EXPECT_LT(host.ticks_to_move(), 300) << seed;
    host.run(50);
    EXPECT_EQ(host.ticks_to_move(600), 600) << seed;
    EXPECT_FALSE(host.is_direct()) << seed;
    EXPECT_EQ(host.report().sickness, Sickness::Lossy);
    EXPECT_NEAR(host.report().loss.value(), host.loss, host.loss);
  }
}

TEST(SickCable, IsFoundWhereEachLossStallsTheConnection) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    Corner host{seed};
    host.loss = 0.04 * seed;
    host.ticks_of_stall = 22;
    host.run(300);
    EXPECT_EQ(host.report().sickness, Sickness::Lossy) << seed;
    EXPECT_GT(host.report().loss.value_or(0), 0.02) << seed;
    EXPECT_FALSE(host.is_direct()) << seed;
    EXPECT_EQ(host.ticks_to_move(600), 600) << seed;
  }
}

TEST(SickCable, ServesThroughItsStallsOnceTheDetourIsDead) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    Corner host{seed};
    host.loss = 0.04;
    host.ticks_of_stall = 22;
    host.run(300);
    ASSERT_FALSE(host.is_direct()) << seed;
    host.detour_loss = 1;
    host.run(40);
    EXPECT_TRUE(host.is_direct()) << seed;
    host.stall(450);
    EXPECT_EQ(host.ticks_to_move(1000), 1000) << seed;
  }
}

TEST(SickCable, IsFoundByArpWhereNoConnectionComesUp) {
  Corner host;
  host.loss = 0.3;
  host.ticks_of_stall = kLongest;
  host.run(300);
  EXPECT_EQ(host.report().sickness, Sickness::Lossy);
  EXPECT_EQ(host.report().loss, 1);
  EXPECT_FALSE(host.is_direct());
  host.loss = 1;
  host.run(200);
  EXPECT_EQ(host.report().loss, std::nullopt) << "it is dead by now";
}

TEST(SickCable, ALongStallIsNotTakenForAFirewall) {
  Corner host;
  host.stall(450);
  ASSERT_LT(host.ticks_to_move(), 10);
  EXPECT_EQ(host.ticks_to_move(440), 440) << "ARP passes, and nothing else";
  for (int more = 0; more < 2; ++more) {
    host.run(15);
    host.stall(250);
    host.run(250);
  }
  host.run(10);
  EXPECT_EQ(host.report().sickness, Sickness::Lossy) << "each stall counts as a gap";
}

// The model's stall also stands for a firewall that drops the probes in both directions.
TEST(SickCable, OnlyACableThatCanStallWaitsAMinuteForArpToBeBelieved) {
  for (const auto& [mtu, ticks] : {std::pair{65520, 600}, {2044, 100}}) {
    Corner host{1, model::plan_of(3, {{0, 1, mtu}, {1, 2, mtu}, {2, 0, mtu}})};
    host.stall(kLongest);
    ASSERT_LT(host.ticks_to_move(), 10) << mtu;
    EXPECT_NEAR(host.ticks_to_move(), ticks, 15) << mtu;
  }
}

TEST(SickCable, ALongOutageIsNoLossAndEndsTheKnocks) {
  Corner host;
  host.loss = 1;
  host.run(250);
  const int knocks = host.knocks_on_cable;
  host.run(100);
  EXPECT_EQ(host.knocks_on_cable, knocks);
  host.loss = 0;
  host.run(25);
  EXPECT_EQ(host.report().loss, 0);
}

TEST(SickCable, IsLeftIfItLosesOnlyLargePackets) {
  Corner host;
  host.large_loss = 1;
  EXPECT_LT(host.ticks_to_move(), 50);
  EXPECT_EQ(host.report().sickness, Sickness::LosesLargePackets);
  host.large_loss = 0;
  EXPECT_NEAR(host.ticks_to_move(), 250, 10);
}

TEST(SickCable, IsLeftIfItLosesSomeLargePackets) {
  for (const double loss : {0.1, 0.5, 0.8}) {
    Corner host;
    host.large_loss = loss;
    EXPECT_LT(host.ticks_to_move(), 600);
    host.run(200);
    EXPECT_EQ(host.report().sickness, Sickness::Lossy);
    EXPECT_NEAR(host.report().loss.value(), loss, 0.08);
  }
}

TEST(SickCable, IsLeftIfItLosesInBursts) {
  Corner host;
  for (int burst = 0; burst < 4; ++burst) {
    host.hiccup(1, 12);
  }
  host.run(10);
  EXPECT_FALSE(host.is_direct());
}

TEST(SickCable, IsMeasuredByEchoesWhereKnocksAreDropped) {
  Corner host;
  host.knocks_per_tick = 0;
  host.loss = 0.04;
  EXPECT_LT(host.ticks_to_move(), 300);
  EXPECT_LT(host.report().loss.value(), 0.1);
}

TEST(SickCable, ALimitOnTheRateOfProbesIsNoLoss) {
  for (const auto& [echoes, knocks] :
       {std::pair{2, 100}, {100, 2}, {2, 0}, {5, 0}, {0, 3}, {3, 9}}) {
    Corner host;
    host.echoes_per_tick = echoes;
    host.knocks_per_tick = knocks;
    host.hiccup(1, 1000);
    EXPECT_EQ(host.report().flaps, 0) << echoes << ' ' << knocks;
    EXPECT_EQ(host.report().loss, 0) << echoes << ' ' << knocks;
  }
}

TEST(SickCable, IsLeftAndTakenBackWhereEchoesAreDropped) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    Corner host{seed};
    host.echoes_per_tick = 0;
    host.run(300 + 7 * static_cast<int>(seed));
    (seed % 3 == 0 ? host.large_loss : host.loss) = seed % 3 == 0 ? 1 : 0.04;
    EXPECT_LT(host.ticks_to_move(), 300) << seed;
    host.run(50);
    EXPECT_LT(host.report().loss.value(), 0.1) << seed;
    host.loss = host.large_loss = 0;
    EXPECT_LT(host.ticks_to_move(), 300) << seed;
  }
}

TEST(SickCable, IsTakenBackThoughOnlyArpIsLeftToProveIt) {
  Corner host;
  host.loss = 0.1;
  host.ticks_to_move();
  host.loss = 0;
  host.echoes_per_tick = host.knocks_per_tick = 0;
  EXPECT_LT(host.ticks_to_move(), 3000);
  EXPECT_EQ(host.report().sickness, Sickness::None);
}

TEST(SickCable, GivesWayToALessSickOne) {
  for (const auto& plan :
       {model::plan_of(2, {{0, 1}, {0, 1}}), model::plan_of(3, {{0, 1}, {1, 2}, {2, 0}})}) {
    Corner host{1, plan};
    host.second_cable_loss = host.detour_loss = 0.03;
    host.large_loss = 1;
    host.run(400);
    EXPECT_FALSE(host.is_direct());
  }
}

TEST(SickCable, NorIsAFirewallThatStartsToDropKnocksAfterTwoHiccups) {
  Corner host;
  for (int hiccup = 0; hiccup < 2; ++hiccup) {
    host.hiccup(1, 10);
  }
  host.knocks_per_tick = 0;
  host.run(300);
  EXPECT_EQ(host.report().flaps, 0);
}

TEST(SickCable, NorIsAFirewallThatStartsToDropEchoes) {
  for (const int ticks_in_doubt : {0, 20}) {
    Corner host;
    host.hiccup(ticks_in_doubt > 0 ? 1 : 0, ticks_in_doubt);
    host.echoes_per_tick = 0;
    host.run(300);
    EXPECT_EQ(host.report().sickness, Sickness::None);
    EXPECT_EQ(host.report().demotions, 0);
  }
}

TEST(Scout, ToleratesARouteOfOspfsOnlyWhileItIsNoWorse) {
  for (const bool is_worse : {false, true}) {
    fake::Host host{HostPlan{}};
    host.answers = [&](const ProbePath&, Probe) { return !is_worse; };
    SicknessWatch cable;
    for (int probe = 0; probe < 500; ++probe) cable.note({.answered = probe % 25 != 24});
    Scout scout{host.open_probe_socket()};
    int ticks_taken = 0;
    for (int tick = 0; tick < 1000; ++tick) ticks_taken += scout.tolerates({}, cable) ? 1 : 0;
    EXPECT_EQ(ticks_taken, is_worse ? 99 : 1000);
  }
}

TEST(SickCable, WaitsLongerAfterEachRelapse) {
  Corner host;
  for (const int proof : {50, 100, 200}) {
    host.loss = 0.1;
    host.ticks_to_move();
    host.loss = 0;
    EXPECT_NEAR(host.ticks_to_move(), 50 + proof, 10);
    EXPECT_EQ(host.report().since, host.date().time_since_epoch().count());
  }
  EXPECT_EQ(host.report().flaps, 3);
  EXPECT_EQ(host.report().demotions, 3);
}

TEST(SickCable, IsNeverLeftForAWorsePath) {
  for (const auto& [detour_loss, carries_tcp] : {std::pair{1.0, true}, {0.3, true}, {0.0, false}}) {
    Corner host;
    host.loss = 0.04;
    host.detour_loss = detour_loss;
    host.detour_carries_tcp = carries_tcp;
    EXPECT_EQ(host.ticks_to_move(600), 600) << detour_loss;
    EXPECT_EQ(host.report().sickness, Sickness::Lossy);
  }
}

TEST(SickCable, IsNotLeftForADetourThatLosesLargePackets) {
  Corner host;
  host.loss = 0.04;
  host.detour_large_loss = 0.3;
  EXPECT_EQ(host.ticks_to_move(600), 600);
}

TEST(SickCable, IsTakenUpAgainWhenTheDetourFails) {
  Corner host;
  host.loss = 0.04;
  host.ticks_to_move();
  host.detour_loss = 1;
  EXPECT_LT(host.ticks_to_move(), 30);
}

TEST(SickCable, GivesWayToAParallelOne) {
  Corner host{1, model::plan_of(2, {{0, 1}, {0, 1}})};
  host.loss = 0.04;
  EXPECT_LT(host.ticks_to_move(), 300);
}

TEST(SickCable, NeitherARareLossNorAHiccupIsOne) {
  Corner host;
  host.loss = 0.0005;
  EXPECT_EQ(host.ticks_to_move(3000), 3000);
  host.hiccup(5, 100);
  EXPECT_TRUE(host.is_direct());
  EXPECT_EQ(host.report().sickness, Sickness::None);
}

TEST(Flight, AProbeThatIsMerelyLateIsNotLost) {
  Flight flight;
  const auto first = flight.launch({});
  for (int tick = 0; tick < 15; ++tick) EXPECT_TRUE(flight.land().empty());
  flight.answer(first);
  EXPECT_TRUE(flight.land().at(0).answered);
}

}  // namespace
}  // namespace mesh
