// Random changes of a mesh, made host by host in any order, with every route followed after each
// step.
#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "mesh/base/paths.hpp"
#include "mesh/host/steer.hpp"
#include "mesh/meshctl/apply/rounds.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/routing/pins.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh {
namespace {

HostPlan plan_of_host(HostPlan plan, std::size_t host) {
  plan.self = host;
  return plan;
}

HostPlan with_only(HostPlan plan, const std::vector<std::size_t>& links) {
  for (std::size_t i = plan.wiring.size(); i-- > 0;) {
    if (std::ranges::count(links, i) > 0) continue;
    plan.mesh.links.erase(plan.mesh.links.begin() + static_cast<std::ptrdiff_t>(i));
    plan.wiring.erase(plan.wiring.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return plan;
}

// The first cables make a tree, and last. Each of the others comes or goes.
class Change {
 public:
  explicit Change(unsigned seed) : random_(seed), size_(3 + random_() % 4) {
    std::vector<model::Cable> cables;
    for (std::size_t host = 1; host < size_; ++host) cables.push_back({random_() % host, host});
    lasting_.resize(cables.size());
    std::iota(lasting_.begin(), lasting_.end(), 0);
    std::array links{lasting_, lasting_};
    for (int extra = 0; extra < 4; ++extra) {
      const std::size_t one = random_() % size_;
      links[random_() % 2].push_back(cables.size());
      cables.push_back({one, (one + 1 + random_() % (size_ - 1)) % size_});
    }
    all_ = model::storable(model::plan_of(size_, cables));
    next_ = with_only(all_, links[1]);
    for (std::size_t host = 0; host < size_; ++host) {
      HostPlan live = plan_of_host(with_only(all_, links[0]), host);
      model::Machine& machine = hosts_.emplace_back(plan_of_host(all_, host));
      // Static routes stand in for OSPF's, but only that scheme may be stored for any shape.
      machine.follow(live);
      live.mesh.routing = Routing::Bird;
      machine.files[paths::kPlan] = encode_host_plan(live);
    }
  }

  // Returns whether every host reached every other throughout.
  bool loses_nothing(bool steers) {
    if (steers) play(pinning_rounds(next_.mesh, next_.wiring, lasting_));
    in_any_order([&](std::size_t host) { hosts_[host].follow(plan_of_host(next_, host)); });
    const HostAnswers answers = survey();
    EXPECT_TRUE(routes_have_settled(next_.mesh, answers));
    play(releasing_rounds(next_.mesh, answers));
    for (const auto& host : hosts_) EXPECT_TRUE(std::ranges::none_of(host.network.routes, is_pin));
    return all_arrived_;
  }

 private:
  void play(const std::vector<Round>& rounds) {
    for (const Round& round : rounds) {
      in_any_order([&](std::size_t host) {
        if (round.contains(host)) steer(hosts_[host].system, round.at(host));
      });
    }
  }

  void in_any_order(const auto& step) {
    std::vector<std::size_t> order(size_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (const std::size_t host : order) {
      step(host);
      for (std::size_t pair = 0; pair < size_ * size_; ++pair) {
        all_arrived_ &= arrives(pair / size_, pair % size_);
      }
    }
  }

  bool arrives(std::size_t at, std::size_t to) {
    int cable = 0;
    for (std::size_t hops = 0; hops < 2 * size_ && at != to; ++hops) {
      const Route* route = hosts_[at].look_up(*all_.mesh.hosts[to].address, cable);
      if (route == nullptr || route->type != RTN_UNICAST) return false;
      cable = route->interface_index;
      at = std::ranges::find(all_.mesh.links, cable, model::interface_of)->across_from(at);
      if (!hosts_[at].interface(cable).up) return false;
    }
    return at == to;
  }

  HostAnswers survey() {
    HostAnswers answers(size_);
    for (std::size_t host = 0; host < size_; ++host) {
      HostFacts& facts = answers[host].facts.emplace();
      facts.meshd_follows_plan = true;
      facts.unpinned_links = unpinned_links(plan_of_host(next_, host), hosts_[host].network);
      MeshdReport& report = facts.meshd.emplace();
      for (const Link& link : next_.mesh.links) {
        report.links.push_back({link.id, LinkHealth::Steady});
      }
    }
    return answers;
  }

  std::mt19937 random_;
  std::size_t size_;
  std::vector<std::size_t> lasting_;
  HostPlan all_;
  HostPlan next_;
  std::deque<model::Machine> hosts_;
  bool all_arrived_ = true;
};

TEST(Steering, NoChangeLosesAPacketThoughMostWouldWithoutIt) {
  int harmful = 0;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    EXPECT_TRUE(Change{seed}.loses_nothing(true)) << seed;
    harmful += Change{seed}.loses_nothing(false) ? 0 : 1;
  }
  EXPECT_GT(harmful, 20);
}

TEST(Steering, MeshdDropsPinsThatAreForgottenOrWhoseCableFails) {
  const HostPlan plan = model::storable(model::plan_of(3, {{0, 1}, {1, 2}, {2, 0}}));
  for (const bool fails : {false, true}) {
    model::Machine host{plan};
    host.files[paths::kPlan] = encode_host_plan(plan);
    Daemon meshd{host.system};
    meshd.load_plan();
    const auto is_pinned_after = [&](int seconds) {
      for (int tick = 0; tick < 10 * seconds; ++tick) {
        host.sleep(kProbeInterval);
        meshd.work();
      }
      return std::ranges::any_of(host.network.routes, is_pin);
    };
    EXPECT_FALSE(is_pinned_after(2));
    steer(host.system, {.pins = {{{*plan.mesh.hosts[2].address}, 1, 65520}}});
    EXPECT_TRUE(is_pinned_after(590));
    host.answers = [&](const ProbePath&, Probe) { return !fails; };
    EXPECT_FALSE(is_pinned_after(fails ? 1 : 15));
  }
}

}  // namespace
}  // namespace mesh
