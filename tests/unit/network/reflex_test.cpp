// The real meshd at its real pace, on one host of a triangle whose first cable fails.
#include <gmock/gmock.h>

#include "mesh/base/paths.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/os/packets.hpp"
#include "mesh/protocol/drains_file.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

class PacedHost : public model::Machine {
 public:
  explicit PacedHost(const HostPlan& plan = model::plan_of(3, {{0, 1}, {1, 2}, {2, 0}}))
      : Machine(plan), mesh(model::storable(plan).mesh), far(*plan.mesh.hosts[1].address) {
    files[paths::kPlan] = encode_host_plan(model::storable(plan));
    answers = [this](const ProbePath& path, Probe probe) {
      if (path.via) return probe.knock ? detour_carries_knocks : detour_carries_echoes;
      if (path.interface_index != kCable) return true;
      ++probes;
      return probe.knock ? answers_knocks : answers_echoes;
    };
    resolves = [this] { return answers_knocks; };
    meshd.load_plan();
    run(3s);
  }

  void run(milliseconds time) {
    for (; time > 0ms; --time) {
      sleep(1ms);
      if (is_flooded) interface(kCable).received_packets += 10;
      meshd.work();
    }
  }

  void silence() { answers_echoes = answers_knocks = false; }
  void mend() { answers_echoes = answers_knocks = true; }
  bool is_direct() const { return look_up(far)->interface_index == kCable; }

  milliseconds time_to_move(milliseconds most) {
    milliseconds time{};
    for (; time < most && is_direct(); ++time) run(1ms);
    return time;
  }

  LinkReport report() { return decode_report(files.at(paths::kMeshdReport)).links.front(); }

  static constexpr int kCable = 101;
  const Plan mesh;
  const Ipv4 far;
  Daemon meshd{system};
  bool answers_echoes = true;
  bool answers_knocks = true;
  bool detour_carries_echoes = true;
  bool detour_carries_knocks = true;
  bool is_flooded = false;
  int probes = 0;
};

TEST(Reflex, LeavesASilentCableWithinATenthOfASecondAndTellsTheFarEnd) {
  for (milliseconds phase{}; phase < kProbeInterval; phase += 7ms) {
    PacedHost host;
    host.run(phase);
    host.silence();
    EXPECT_LE(host.time_to_move(1s), 90ms) << phase.count();
    for (int tenth = 0; tenth < 20; ++tenth) {
      host.run(100ms);
      EXPECT_FALSE(host.is_direct());
    }
    EXPECT_THAT(host.notices, testing::ElementsAre(std::pair{host.far, 1}));
    EXPECT_EQ(host.report().flaps, 1);
  }
}

TEST(Reflex, IsReadyAgainSoonAfterARealFailure) {
  PacedHost host;
  host.silence();
  host.run(3s);
  host.mend();
  host.run(10s);
  host.silence();
  EXPECT_THAT(host.time_to_move(1s), testing::AllOf(testing::Gt(0ms), testing::Le(90ms)));
}

TEST(Reflex, HoldsNoHiccupAgainstTheCableAndThenRests) {
  PacedHost host;
  host.silence();
  host.time_to_move(1s);
  host.mend();
  host.run(100ms);
  EXPECT_TRUE(host.is_direct());
  EXPECT_EQ(host.report().flaps, 0);
  host.run(30s);
  host.silence();
  EXPECT_GT(host.time_to_move(1s), 200ms);
}

TEST(Reflex, TakesOtherPacketsAsASignOfLife) {
  PacedHost host;
  host.is_flooded = true;
  host.silence();
  EXPECT_EQ(host.time_to_move(3s), 3s);
}

TEST(Reflex, BelievesTheFarEndOnlyOnceItHasTriedTheCable) {
  PacedHost host;
  host.is_flooded = true;
  host.meshd.hear({.notices = {{host.far, 1}}});
  EXPECT_EQ(host.time_to_move(1s), 1s);

  host.silence();
  host.meshd.hear({.notices = {{Ipv4{1}, 1}, {host.far, 2}, {host.far, 3}}});
  EXPECT_EQ(host.time_to_move(50ms), 50ms);
  host.meshd.hear({.notices = {{host.far, 1}}});
  EXPECT_LE(host.time_to_move(1s), 2 * kLookInterval);
}

TEST(Reflex, TellsTheFarEndAtOnceOfALostCarrier) {
  PacedHost host;
  host.interface(PacedHost::kCable).carrier = false;
  host.meshd.hear({.link_changed = true});
  EXPECT_THAT(host.notices, testing::ElementsAre(std::pair{host.far, 1}));
}

TEST(Reflex, GivesTheCableBackWhenAFirewallBeginsToDropEchoes) {
  PacedHost host;
  host.answers_echoes = false;
  host.run(600ms);
  EXPECT_TRUE(host.is_direct());
  EXPECT_EQ(host.time_to_move(5s), 5s);
  EXPECT_EQ(host.report().flaps, 0);
}

TEST(Reflex, SendsNothingWhereTrafficHasNowhereElseToGo) {
  const auto probes_in_a_second = [](PacedHost&& host) {
    host.probes = 0;
    host.run(1s);
    return host.probes;
  };
  EXPECT_EQ(probes_in_a_second(PacedHost{}), 21);
  EXPECT_EQ(probes_in_a_second(PacedHost{model::plan_of(3, {{0, 1}, {2, 0}})}), 11);
}

TEST(Reflex, LeavesPinsAlone) {
  const HostPlan plan = model::plan_of(3, {{0, 1}, {1, 2}, {2, 0}});
  PacedHost host{plan};
  for (const Route& route : routes_of({{host.far}, 1, 2044}, plan, host.network)) {
    host.change(change::Add<Route>{route}, host.network);
  }
  host.run(200ms);
  host.silence();
  host.run(150ms);
  EXPECT_TRUE(is_pin(*host.look_up(host.far)));
}

TEST(DrainedCable, IsUsedForAsLongAsItsDetourLeadsNowhere) {
  PacedHost host;
  host.files[paths::kDrains] = encode_drains({1, {drain_of(host.mesh.links[0], host.mesh)}});
  host.meshd.load_plan();
  host.detour_carries_echoes = false;
  host.run(3s);
  EXPECT_FALSE(host.is_direct());
  host.detour_carries_knocks = false;
  host.run(1s);
  EXPECT_TRUE(host.is_direct());
  host.detour_carries_echoes = true;
  host.run(3s);
  EXPECT_FALSE(host.is_direct());
}

TEST(Notice, IsReadAsItWasMadeAndIsNoAnswer) {
  const auto packet = make_notice({.address = Ipv4{2}, .source = Ipv4{1}}, 24575);
  EXPECT_EQ(read_notice(packet).value().from, Ipv4{1});
  EXPECT_EQ(read_notice(packet).value().link_id, 24575);
  EXPECT_FALSE(read_answer(packet, kNoticeId));
  EXPECT_FALSE(read_notice(std::span{packet}.first(27)));
  EXPECT_FALSE(read_notice(make_probe({}, {}, kNoticeId + 1, 1)));
}

}  // namespace
}  // namespace mesh
