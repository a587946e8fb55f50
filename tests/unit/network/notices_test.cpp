#include "mesh/meshd/notices.hpp"

#include <gmock/gmock.h>

#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Subject kLink{.link_id = 1};

class Timer {
 public:
  // Returns when each notice came, in seconds from the start. One of an end is below 0.
  std::vector<int> pass(int seconds, const Troubles& troubles = {}) {
    std::vector<int> times;
    for (const int end = now_ + seconds; now_ < end; ++now_) {
      for (const Notice& notice : timer_.step(troubles, Deadline{now_ * 1s}, now_)) {
        times.push_back(notice.has_ended ? -now_ : now_);
      }
    }
    return times;
  }

 private:
  NoticeTimer timer_;
  int now_ = 0;
};

const Troubles kFault{{kLink, Trouble::Fault}};

TEST(NoticeTimer, AFaultIsToldOnceAfter30SecondsAndSoIsItsEnd) {
  Timer timer;
  EXPECT_THAT(timer.pass(3600, kFault), ElementsAre(30));
  EXPECT_THAT(timer.pass(3600), ElementsAre(-3630));
}

TEST(NoticeTimer, AShortOneIsNot) {
  Timer timer;
  EXPECT_THAT(timer.pass(29, kFault), IsEmpty());
  EXPECT_THAT(timer.pass(3600), IsEmpty());
}

TEST(NoticeTimer, NoPaceOfFlappingGivesAFlood) {
  for (const int down : {1, 10, 35, 300}) {
    for (const int up : {1, 20, 40, 200, 1000, 5000}) {
      Timer timer;
      std::size_t notices = 0;
      for (int time = 0; time < 86400; time += down + up) {
        notices += timer.pass(down, kFault).size();
        notices += timer.pass(up).size();
      }
      EXPECT_LE(notices, 9U) << down << ' ' << up;
      EXPECT_EQ(notices > 0, down > 30 || up < 30) << down << ' ' << up;
    }
  }
}

TEST(NoticeTimer, AFaultThatIsHiddenHasNotEnded) {
  Timer timer;
  timer.pass(40, kFault);
  EXPECT_THAT(timer.pass(100, {{kLink, Trouble::Excused}}), IsEmpty());
  EXPECT_THAT(timer.pass(100, kFault), IsEmpty());
}

std::vector<Subject> faults_in(const HostPlan& plan, const std::set<int>& dead,
                               const Drained& drained = {}) {
  std::set<int> trusted = all_links(plan);
  std::erase_if(trusted, [&](int id) { return dead.contains(id); });
  MeshState state = state_of(plan, trusted, dead);
  for (const std::size_t host : drained.hosts) {
    state.at(*plan.mesh.hosts[host].address).is_drained = true;
  }
  for (auto& [host, said] : state) {
    for (EndState& end : said.ends) end.is_drained = drained.link_ids.contains(end.link_id);
  }
  // This host's own list is out of date.
  const Drained stored{.hosts = {1, 2}};
  std::vector<Subject> faults;
  for (const auto& [subject, trouble] : troubles_in(plan.mesh, condition_of(plan, state), stored)) {
    if (trouble == Trouble::Fault) faults.push_back(subject);
  }
  return faults;
}

TEST(Troubles, OneCauseIsOneFault) {
  const HostPlan ring = plan_of(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}});
  EXPECT_THAT(faults_in(ring, {}), IsEmpty());
  EXPECT_THAT(faults_in(ring, {2}), ElementsAre(Subject{.link_id = 2}));
  EXPECT_THAT(faults_in(ring, {2, 3}), ElementsAre(Subject{.host_id = 3}));
  EXPECT_THAT(faults_in(ring, {2, 3}, {.hosts = {2}}), IsEmpty());
  EXPECT_THAT(faults_in(ring, {2}, {.link_ids = {2}}), IsEmpty());
  const HostPlan line = plan_of(4, {{0, 1}, {1, 2}, {2, 3}});
  EXPECT_THAT(faults_in(line, {1}), ElementsAre(Subject{.host_id = 2}));
}

TEST(Notifier, IsTheOldestThatIsHeard) {
  const HostPlan plan = plan_of(3, {{0, 1}, {1, 2}, {2, 0}});
  const auto notifiers = [&](MeshState state) {
    state.at(*plan.mesh.hosts[0].address).started = 9;
    std::vector<int> ids;
    for (const mesh::Host& host : plan.mesh.hosts) {
      if (is_notifier(state, *host.address)) ids.push_back(host.id);
    }
    return ids;
  };
  EXPECT_THAT(notifiers(state_of(plan, {1, 2, 3})), ElementsAre(2));
  EXPECT_THAT(notifiers(state_of(plan, {3}, {1, 2})), ElementsAre(2, 3));
}

}  // namespace
}  // namespace mesh::model
