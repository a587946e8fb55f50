// Trials of many paths that share one slow cable.
#include "mesh/os/try_paths.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <random>
#include <utility>

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr int kPaths = 100;

// Packets cross it in order. A path's interface index serves as its number.
class SharedCable : public WaitingSocket {
 public:
  Deadline now() override { return now_; }

  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override {
    if (!lets_out(probe)) return false;
    free_at_ = std::max(free_at_, now_) + (probe.full_size ? full_size_time : 10us);
    longest_queue = std::max(longest_queue, free_at_ - now_);
    full_size_sent += probe.full_size ? 1 : 0;
    if (carries(path.interface_index, probe)) answers_.push_back({free_at_, tag});
    return true;
  }

  std::optional<std::uint32_t> receive_by(Deadline deadline) override {
    if (answers_.empty() || answers_.front().time > std::max(now_, deadline)) {
      now_ = std::max(now_, deadline);
      return std::nullopt;
    }
    const Arrival answer = answers_.front();
    answers_.pop_front();
    now_ = std::max(now_, answer.time);
    return answer.tag;
  }

  std::vector<Reach> try_all() {
    std::vector<ProbePath> paths;
    paths.reserve(kPaths);
    for (int number = 0; number < kPaths; ++number) paths.push_back({.interface_index = number});
    return try_paths(*this, paths, 2s);
  }

  Deadline::duration elapsed() const { return now_.time_since_epoch(); }

  std::function<bool(int, Probe)> carries = [](int, Probe) { return true; };
  std::function<bool(Probe)> lets_out = [](Probe) { return true; };
  std::chrono::microseconds full_size_time = 50ms;
  Deadline::duration longest_queue{};
  int full_size_sent = 0;

 private:
  struct Arrival {
    Deadline time;
    std::uint32_t tag;
  };

  Deadline now_;
  Deadline free_at_;
  std::deque<Arrival> answers_;
};

TEST(TryPaths, ProvesEachSoundPathWithOneFullSizePacketAtATime) {
  SharedCable cable;
  EXPECT_EQ(std::ranges::count_if(cable.try_all(), &Reach::works), kPaths);
  EXPECT_EQ(cable.full_size_sent, kPaths);
  EXPECT_LT(cable.longest_queue, 2 * cable.full_size_time);
}

TEST(TryPaths, RetriesDoNotFloodTheCableEither) {
  SharedCable cable;
  cable.carries = [](int, Probe probe) { return !probe.full_size; };
  for (const Reach& reach : cable.try_all()) EXPECT_TRUE(reach.tcp && !reach.full_size);
  EXPECT_LT(cable.longest_queue, 3 * cable.full_size_time);
}

TEST(TryPaths, PathsThatAreDeadOrDropLargePacketsDoNotAddUpTheirWaits) {
  SharedCable cable;
  cable.full_size_time = 100us;
  cable.carries = [](int path, Probe probe) { return path % 2 == 0 && !probe.full_size; };
  EXPECT_EQ(std::ranges::count_if(cable.try_all(), &Reach::small), kPaths / 2);
  EXPECT_EQ(cable.elapsed(), 2s);
}

// As in connected mode, where a small packet is held up behind a large one that was lost.
TEST(TryPaths, NorDoPathsThatLoseTheSmallPacketAfterALargeOne) {
  SharedCable cable;
  cable.full_size_time = 100us;
  bool follows_large = false;
  cable.carries = [&](int path, Probe probe) {
    const bool is_held_up = std::exchange(follows_large, probe.full_size);
    return path == kPaths - 1 || !(probe.full_size || is_held_up);
  };
  const std::vector<Reach> reaches = cable.try_all();
  EXPECT_EQ(std::ranges::count_if(reaches, &Reach::works), 1);
  EXPECT_TRUE(reaches.back().works());
  EXPECT_LT(cable.elapsed(), 15s);
}

TEST(TryPaths, TellsWhatEachFirewallLetsThrough) {
  SharedCable cable;
  cable.carries = [](int path, Probe probe) { return probe.knock == (path == 0); };
  const std::vector<Reach> reaches = cable.try_all();
  EXPECT_TRUE(reaches[0].works());
  EXPECT_TRUE(reaches[1].full_size);
  EXPECT_FALSE(reaches[1].tcp);
  EXPECT_FALSE(reaches[1].stopped_here);
}

TEST(TryPaths, NoticesThisHostsOwnFirewall) {
  SharedCable cable;
  cable.lets_out = [](Probe probe) { return !probe.knock; };
  for (const Reach& reach : cable.try_all()) EXPECT_TRUE(reach.stopped_here && reach.full_size);
}

TEST(TryPaths, SomeLossFailsNoPath) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random{seed};
    SharedCable cable;
    cable.carries = [&](int, Probe) { return random() % 4 != 0; };
    EXPECT_EQ(std::ranges::count_if(cable.try_all(), &Reach::works), kPaths) << "seed " << seed;
  }
}

}  // namespace
}  // namespace mesh
