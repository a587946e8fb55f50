// The real commit, meshd and removal, taking over a hand-made host, with a failure at each step.
#include "mesh/host/commit.hpp"

#include <gmock/gmock.h>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/removal.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/meshd/daemon.hpp"
#include "mesh/takeover/keepers.hpp"
#include "mesh/topology/topology.hpp"
#include "tests/unit/fake/host.hpp"

namespace mesh {
namespace {

constexpr const char* kStanzas = "/etc/network/interfaces";
constexpr const char* kOpenSm = "opensm@a1.service";
constexpr sm::Guid kPort{0xa1};
constexpr int kIb1 = 101;

const HostPlan kPairPlan{.mesh = read_topology("links: [[a:1, b:1]]", "t.yaml"),
                         .wiring = {{{kPort}, Mode::Connected, 65520}},
                         .digest = digest("t")};

class HandMade : public fake::Host {
 public:
  HandMade() : fake::Host(kPairPlan) {
    files = {{kStanzas, "auto ib1\niface ib1 inet static\n  address 192.168.3.1/30\n"},
             {paths::kHosts, "127.0.0.1 localhost\n"}};
    active_units = {kOpenSm};
    interface(kIb1).up = interface(kIb1).carrier = true;
    network.addresses = {{kIb1, *parse_cidr("192.168.3.1/30")}};
    while_asleep = [this] { run_meshd(); };
  }

  // Each returns whether it says that it is done.
  bool commit(bool dry_run = false) {
    return succeeds([&] {
      return commit_plan(system, kPairPlan,
                         {true, dry_run, [&] { return surroundings(); }, [] { return true; }});
    });
  }
  bool destroy() {
    return succeeds([&] { return remove_set_up(system, surroundings(), false); });
  }

  void restart_meshd() { meshd_.reset(); }

  // The kernel forgets all, and what is enabled starts.
  void reboot() {
    network = fake::Host{kPairPlan}.network;
    std::erase_if(files, is_meshds_output);
    active_units = enabled_units;
    restart_meshd();
  }

  // Once meshd has had its time, which covers its longest wait before a retry.
  auto state() {
    for (int tick = 0; tick < 400; ++tick) sleep(std::chrono::milliseconds(100));
    auto lasting = files;
    std::erase_if(lasting, is_meshds_output);
    return std::tuple(lasting, network, enabled_units, active_units);
  }

  bool is_held_by_network_manager = false;

 private:
  static bool is_meshds_output(const std::pair<const std::string, std::string>& file) {
    return file.first.starts_with("/run/ibmesh/");
  }

  static bool succeeds(const auto& command) try {
    return command().problems.empty();
  } catch (const std::runtime_error&) {
    return false;
  }

  Surroundings surroundings() {
    Surroundings found{.interfaces = {{kPort, "ib1"}},
                       .ifupdown_files = {{kStanzas, files[kStanzas]}}};
    if (active_units.contains(kOpenSm)) found.sm_holders[kPort] = {7, "opensm", kOpenSm};
    if (is_held_by_network_manager) found.network_manager_interfaces = {"ib1"};
    for (const auto& [index, cidr, peer, details] : network.addresses) {
      found.addresses.push_back({network.interface(index)->name, cidr});
    }
    return found;
  }

  void run_meshd() {
    if (!active_units.contains(kMeshdUnit)) return meshd_.reset();
    if (reloaded_units.erase(kMeshdUnit) > 0 && meshd_) meshd_->load_plan();
    if (!meshd_) meshd_.emplace(system).load_plan();
    meshd_->work();
  }

  std::optional<Daemon> meshd_;
};

// Calls `trial` for each step and each way to fail, while it says that the step was reached.
void for_each_failure(const auto& trial) {
  for (const auto how : {fake::Failure::Once, fake::Failure::Crash}) {
    for (int nth = 0;; ++nth) {
      SCOPED_TRACE(testing::Message() << "step " << nth << ", crash " << static_cast<int>(how));
      HandMade host;
      if (trial(host, [&] { host.fail_step(nth, how); })) continue;
      EXPECT_GT(nth, 20);
      break;
    }
  }
}

TEST(Commit, ARehearsalChangesNothing) {
  HandMade host;
  EXPECT_TRUE(host.commit(true));
  EXPECT_EQ(host.state(), HandMade{}.state());
}

TEST(Commit, FailsIfAManagerDoesNotLetGo) {
  HandMade host;
  host.is_held_by_network_manager = true;
  EXPECT_TRUE(host.commit(true));
  EXPECT_FALSE(host.commit());
}

TEST(Commit, ARehearsalFindsWhatWouldStopMeshd) {
  HandMade full;
  full.room = 1 << 20;
  EXPECT_FALSE(full.commit(true));
  HandMade linked;
  linked.links[paths::kHosts] = "/usr/lib/hosts";
  EXPECT_FALSE(linked.commit(true));
  linked.links[paths::kHosts] = "/var/usr/hosts";
  EXPECT_TRUE(linked.commit(true));
}

// Calls `trial` with a host that is set up, for each way to damage each of its files.
void for_each_damage(const auto& trial) {
  HandMade sound;
  sound.commit();
  sound.files[paths::kUnfinished] = "";
  for (const auto& [path, text] : sound.files) {
    if (!path.starts_with(paths::kStateFolder) && !path.starts_with(paths::kConfigFolder)) continue;
    using Text = std::optional<std::string>;
    for (const Text& damaged :
         {Text{}, Text{""}, Text{text.substr(0, text.size() / 2)}, Text{"\xff[" + text}}) {
      SCOPED_TRACE(path + " holds " + damaged.value_or("nothing"));
      HandMade host;
      ASSERT_TRUE(host.commit());
      host.files.erase(path);
      if (damaged) host.files[path] = *damaged;
      trial(host, path);
    }
  }
}

TEST(Damage, KeepsNoHostOffTheMeshAtBoot) {
  HandMade sound;
  sound.commit();
  sound.reboot();
  const Network wanted = std::get<Network>(sound.state());
  const std::string options = sm_options_file(kPort);
  for_each_damage([&](HandMade& host, const std::string&) {
    host.reboot();
    EXPECT_EQ(std::get<Network>(host.state()), wanted);
    EXPECT_EQ(host.files[options], sound.files[options]);
  });
}

TEST(Damage, IsToldAndThenMendedByApply) {
  const std::set<std::string> told{paths::kPlan, paths::kLedger, paths::kTopology};
  for_each_damage([&](HandMade& host, const std::string& path) {
    const auto damaged = [&] { return damaged_files(host, read_stored_plan(host).value()); };
    if (told.contains(path)) {
      EXPECT_THAT(damaged(), testing::ElementsAre(path));
    }
    const Network before = std::get<Network>(host.state());
    EXPECT_TRUE(host.commit());
    EXPECT_EQ(std::get<Network>(host.state()), before);
    EXPECT_THAT(damaged(), testing::IsEmpty());
    EXPECT_EQ(host.files[paths::kSparePlan], host.files[paths::kPlan]);
    EXPECT_EQ(decode_displacement(host.files[paths::kTakenOver]).edits.size(), 2);
  });
}

TEST(Damage, DoesNotStopDestroy) {
  const HandMade before;
  for_each_damage([&](HandMade& host, const std::string& path) {
    EXPECT_TRUE(host.destroy());
    const auto [files, network, enabled, active] = host.state();
    EXPECT_EQ(std::tie(files, enabled, active),
              std::tie(before.files, before.enabled_units, before.active_units));
    EXPECT_THAT(network.routes, testing::IsEmpty());
    EXPECT_EQ(network.addresses.size(), path == paths::kTakenOver ? 0 : 1);
    EXPECT_EQ(network.interface(kIb1)->sysctls.at("forwarding"), 0);
  });
}

TEST(Damage, SomeoneElsesDropInIsNoTraceOfATakeOver) {
  HandMade host;
  host.files[hold_back("storage.service").edits.at(0).path] =
      "[Unit]\nAfter=ibmesh-online.service\n";
  EXPECT_FALSE(read_take_over_record(host, {}).was_lost);
}

TEST(Removal, LeavesWhatOthersHaveRewritten) {
  HandMade host;
  ASSERT_TRUE(host.commit());
  const std::string drop_in = hold_back(kOpenSm).edits.at(0).path;
  const std::map<std::string, std::string> theirs{{kStanzas, "iface ib1 inet manual\n"},
                                                  {drop_in, "[Service]\nNice=1\n"}};
  for (const auto& [path, text] : theirs) host.files[path] = text;
  EXPECT_FALSE(host.destroy());
  ASSERT_TRUE(host.remove(paths::kTakenOver));
  EXPECT_TRUE(host.destroy());
  EXPECT_THAT(host.files, testing::IsSupersetOf(theirs));
  EXPECT_FALSE(host.exists(paths::kStateFolder));
}

TEST(Commit, WhicheverStepFailsTheNextFinishes) {
  HandMade untroubled;
  ASSERT_TRUE(untroubled.commit());
  EXPECT_FALSE(untroubled.active_units.contains(kOpenSm));
  EXPECT_FALSE(untroubled.network.has({kIb1, *parse_cidr("192.168.3.1/30")}));
  const auto wanted = untroubled.state();
  for_each_failure([&](HandMade& host, const auto& arm) {
    arm();
    const bool done = host.commit();
    const bool struck = host.recover();
    EXPECT_TRUE(done || host.commit());
    EXPECT_EQ(host.state(), wanted);
    return struck;
  });
}

TEST(Commit, WhicheverStepFailsAllCanBePutBack) {
  const auto wanted = HandMade{}.state();
  for_each_failure([&](HandMade& host, const auto& arm) {
    arm();
    host.commit();
    const bool struck = host.recover();
    EXPECT_TRUE(host.destroy());
    EXPECT_EQ(host.state(), wanted);
    return struck;
  });
}

TEST(Removal, WhicheverStepFailsTheNextFinishes) {
  const auto wanted = HandMade{}.state();
  for_each_failure([&](HandMade& host, const auto& arm) {
    EXPECT_TRUE(host.commit());
    arm();
    const bool done = host.destroy();
    const bool struck = host.recover();
    EXPECT_TRUE(done || host.destroy());
    EXPECT_EQ(host.state(), wanted);
    return struck;
  });
}

}  // namespace
}  // namespace mesh
