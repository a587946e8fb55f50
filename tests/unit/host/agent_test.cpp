// The real Fleet, agents and trials where ssh, a lock or a route is not as it should be. The
// simulation runs them through whole commands.
#include "mesh/host/agent.hpp"

#include <gmock/gmock.h>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/trials.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/network/holds.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"
#include "tests/unit/fake/host.hpp"

namespace mesh {
namespace {

const Plan kTwoHosts = read_topology("links: [[a:1, b:1]]", "t.yaml");

// It holds the plan, and has a route over its cable to the other host.
struct CabledHost : fake::Host {
  static HostPlan plan_of(std::size_t self) {
    return {kTwoHosts, {{{sm::Guid{0xa1}, sm::Guid{0xb1}}}}, self, digest("t")};
  }

  explicit CabledHost(std::size_t self) : fake::Host(plan_of(self)), plan(plan_of(self)) {
    files[paths::kPlan] = encode_host_plan(plan);
    Interface& cable = network.interfaces.front();
    cable.up = cable.carrier = true;
    network.routes.push_back({.destination = {*kTwoHosts.hosts[1 - self].address},
                              .interface_index = cable.index,
                              .source = kTwoHosts.hosts[self].address});
  }

  HostPlan plan;
  bool is_locked = false;
  bool takes_ssh = true;  // At its usual address.
};

class OnePort : public Platform {
 public:
  explicit OnePort(CabledHost& host) : host_(host) {}
  OnePort(const OnePort&) = delete;
  OnePort& operator=(const OnePort&) = delete;
  ~OnePort() override { host_.is_locked &= !has_lock_; }

  std::string host_name() override { return kTwoHosts.hosts[host_.plan.self].name; }
  std::vector<Ipv4> ssh_addresses() override { return {}; }
  bool try_lock() override { return has_lock_ = !std::exchange(host_.is_locked, true); }
  void load_modules(bool) override {}
  std::vector<Port> ports(bool) override {
    return {{.guid = attachments(host_.plan).front().port.guid(), .medium = InfinibandFacts{}}};
  }
  bool meshd_has_heartbeat() override { return true; }
  std::vector<Misnaming> misnamed(const HostPlan&) override { return {}; }
  UseTables use_tables() override { return {}; }
  Surroundings surroundings(bool) override { return {}; }
  std::unique_ptr<Listener> listen(const request::Listen&) override { return nullptr; }

 private:
  CabledHost& host_;
  bool has_lock_ = false;
};

class DirectSession : public Session {
 public:
  DirectSession(CabledHost& host, bool connects) : host_(host), connects_(connects) {}
  void close() override { agent_.reset(); }

 private:
  Reply exchange(const Request& request) override {
    if (!connects_) throw NoConnection("is unreachable", "check ssh");
    if (!agent_) agent_.emplace(host_.system, std::make_unique<OnePort>(host_));
    return agent_->answer(request);
  }

  CabledHost& host_;
  bool connects_;
  std::optional<Agent> agent_;
};

class TwoHosts : public testing::Test, public Workstation {
 protected:
  Clock& clock() override { return a; }
  std::string host_name() override { return "laptop"; }
  std::optional<Host> applied_identity() override { return std::nullopt; }
  void say(const std::string&) override {}
  void run_concurrently(const std::vector<std::function<void()>>& jobs) override {
    for (const auto& job : jobs) job();
  }
  std::unique_ptr<Session> open_session(const Login& login) override {
    last_login = login;
    CabledHost& host = login.destination == "a" ? a : b;
    return std::make_unique<DirectSession>(host, host.takes_ssh || login.address);
  }

  std::vector<std::string> refusals(const Plan& plan) try {
    Fleet{plan, {}, Purpose::Change, *this}.lock_and_survey({});
    return {};
  } catch (const Refusal& refusal) {
    return refusal.problems;
  }

  CabledHost a{0};
  CabledHost b{1};
  Login last_login;
};

TEST_F(TwoHosts, AnAgentChangesNothingWithoutTheLock) {
  DirectSession session{a, true};
  const auto before = a.files;
  EXPECT_THROW(session.ask(request::Hold{{sm::Guid{0xa1}}}), std::runtime_error);
  EXPECT_THROW(session.ask(request::SetDrains{{.serial = 1}}), std::runtime_error);
  EXPECT_THROW(session.ask(request::Destroy{}), std::runtime_error);
  EXPECT_EQ(a.files, before);
}

TEST_F(TwoHosts, HoldsEndWithTheConnection) {
  DirectSession session{a, true};
  session.ask(request::Lock{});
  session.ask(request::Hold{{sm::Guid{0xa1}}});
  EXPECT_EQ(read_held_ports(a.system), std::set<PortId>{sm::Guid{0xa1}});
  session.close();
  EXPECT_TRUE(read_held_ports(a.system).empty());
}

TEST_F(TwoHosts, ASecondCommandIsRefusedUntilTheFirstHasEnded) {
  {
    Fleet first{kTwoHosts, {}, Purpose::Change, *this};
    first.lock_and_survey({});
    EXPECT_THAT(refusals(kTwoHosts), testing::ElementsAre(testing::StartsWith("a: another apply")));
  }
  EXPECT_THAT(refusals(kTwoHosts), testing::IsEmpty());
}

TEST_F(TwoHosts, OneMachineUnderTwoNamesIsNotTakenForARival) {
  const Plan plan = read_topology("hosts: {a: , b: {ssh: a}}\nlinks: [[a:1, b:1]]", "t.yaml");
  EXPECT_THAT(refusals(plan),
              testing::ElementsAre(testing::StartsWith("b: is the same machine as a")));
}

TEST_F(TwoHosts, OnlyACommandThatLooksAsksOverTheMesh) {
  b.takes_ssh = false;
  const HostAnswers answers =
      Fleet{kTwoHosts, {}, Purpose::Look, *this}.survey({.try_traffic = true});
  EXPECT_EQ(answers[1].facts.value().host_name, "b");
  EXPECT_EQ(answers[1].failure, "is unreachable");
  EXPECT_EQ(last_login.address, kTwoHosts.hosts[1].address);
  EXPECT_EQ(last_login.jump, "a");

  Fleet changing{kTwoHosts, {}, Purpose::Change, *this};
  EXPECT_FALSE(changing.survey({.try_traffic = true})[1].facts);
  EXPECT_THAT(refusals(kTwoHosts), testing::Contains("b: is unreachable; check ssh"));
}

TEST_F(TwoHosts, ATrialTellsAFirewallFromADeadCableByArp) {
  a.answers = [](auto&&...) { return false; };
  for (const bool resolves : {false, true}) {
    a.resolves = [&] { return resolves; };
    const Trial cable = try_traffic(a.system, a.plan).at(0);
    EXPECT_EQ(cable.path, Trial::Path::Cable);
    EXPECT_FALSE(cable.reach.small);
    EXPECT_EQ(cable.reach.arp, resolves);
  }
}

TEST_F(TwoHosts, NoTrialIsSentByARouteThatLeavesTheMesh) {
  ASSERT_TRUE(try_traffic(a.system, a.plan).at(1).reach.works());
  a.network.interfaces.push_back({.index = 200, .name = "tun0", .up = true, .carrier = true});
  a.network.routes.front().interface_index = 200;
  a.answers = [](const ProbePath& path, Probe) {
    EXPECT_NE(path.address, kTwoHosts.hosts[1].address);
    return true;
  };
  const Trial route = try_traffic(a.system, a.plan).at(1);
  EXPECT_EQ(route.interface, "tun0");
  EXPECT_FALSE(route.reach.small);
}

}  // namespace
}  // namespace mesh
