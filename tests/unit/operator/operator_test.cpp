// discover, graph, metrics and env.
#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/meshctl/discover/discover.hpp"
#include "mesh/meshctl/env.hpp"
#include "mesh/meshctl/graph.hpp"
#include "mesh/meshctl/metrics.hpp"
#include "mesh/os/child.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

constexpr const char* kHostile = "x\"];\n\x1b[2J\\ '$(id)' &lt;";

// Whatever is typed reaches the host that its last letter names, or 'b' if it ends in a digit.
Discovery discover_on(Bench& bench, const std::vector<std::string>& typed,
                      const std::string& earlier_file = "",
                      const std::vector<std::string>& limit = {}) {
  const auto earlier = earlier_file.empty() ? std::nullopt : std::optional(plan_of(earlier_file));
  std::vector<AskedHost> asked;
  for (const Host& host : hosts_to_ask(typed, earlier, limit)) {
    asked.push_back({host, bench.host(host.name.back() <= '9' ? 'b' : host.name.back())});
  }
  return discover(asked, earlier);
}

std::vector<std::string> refusal_of(Bench& bench, const std::vector<std::string>& typed) {
  try {
    discover_on(bench, typed);
  } catch (const Refusal& refusal) {
    return refusal.problems;
  }
  return {};
}

TEST(Discover, PrintsAFileThatApplyTakes) {
  Bench bench;
  const Discovery found = discover_on(bench, {"A", "b", "c", "a"});
  const Plan plan = plan_of(found.file);
  EXPECT_EQ(plan, plan_of("subnet_prefix: per-link\nlinks: [[a:1, b:2], [a:2, c:1], [b:1, c:2]]"));
  EXPECT_THAT(decide(plan, bench.answers(plan), {}).warnings, IsEmpty());
  EXPECT_THAT(found.warnings, IsEmpty());
  EXPECT_THAT(found.file, HasSubstr("  # a:1 (mlx4_0/1, ib0, 0x0000000000006101)"));
}

TEST(Discover, ARenamedHostKeepsItsIdAndItsLinks) {
  Bench bench;
  bench.run();
  const Discovery found = discover_on(bench, {"new-b"}, kTriangle, {"a", "c"});
  EXPECT_EQ(plan_of(found.file), plan_of("links: [[a:1, new-b:2], [new-b:1, c:2], [c:1, a:2]]"));
}

TEST(Discover, MentionsBalancingOnlyWhereItWouldHelp) {
  Bench triangle;
  EXPECT_THAT(discover_on(triangle, {"a", "b", "c"}).hints, IsEmpty());
  const std::string two_cables = "links: [[a:1, b:1], [a:2, b:2]]\n";
  Bench pair{two_cables};
  EXPECT_THAT(discover_on(pair, {"a", "b"}).hints, ElementsAre(HasSubstr("parallel: balance")));
  EXPECT_THAT(discover_on(pair, {}, two_cables + "parallel: balance").hints, IsEmpty());
}

TEST(Discover, NamesAHostByWhatWasTypedOrElseByItsOwnName) {
  const struct {
    const char *typed, *own, *name;
  } cases[] = {{"admin@192.0.2.12", "store", "store"},  {"root@Node2.lab", "store", "node2"},
               {"ssh://me@node2:22", "store", "node2"}, {"192.0.2.12", "a", "host1"},
               {"192.0.2.12", kHostile, "host1"},       {"my_alias.b", "store", "store"}};
  for (const auto& [typed, own, name] : cases) {
    Bench bench{"links: [[a:1, b:1]]"};
    bench.host('b').host_name = own;
    const Host host = plan_of(discover_on(bench, {"a", typed}).file).hosts.at(1);
    EXPECT_EQ(host.name, name) << typed;
    EXPECT_EQ(host.ssh, typed);
  }
}

TEST(Discover, NamesNoHostLocalhost) {
  Bench bench{"links: [[t:1, b:1]]"};
  bench.host('t').host_name = "store";
  const Host host = plan_of(discover_on(bench, {"localhost", "b"}).file).hosts.at(0);
  EXPECT_EQ(host.name, "store");
  EXPECT_EQ(host.ssh, std::nullopt);
}

TEST(Discover, KeepsWhatTheFileSaysOfHostsThatAreLeftOut) {
  Bench bench;
  bench.pull("b:1", "c:2");
  for (const auto& limit : {std::vector<std::string>{"a"}, {"A", "b"}}) {
    EXPECT_EQ(plan_of(discover_on(bench, {}, kTriangle, limit).file), plan_of(kTriangle));
  }
  EXPECT_THROW(discover_on(bench, {}, kTriangle, {"x"}), UsageError);
}

TEST(Discover, RefusesWhatIsNoHost) {
  EXPECT_THAT([] { hosts_to_ask({"node:2222"}, std::nullopt); },
              testing::ThrowsMessage<UsageError>(HasSubstr("write ssh://node:2222")));
  for (const char* typed : {"-oProxyCommand=x", "a b", "a;b", "", "@"}) {
    EXPECT_THROW(hosts_to_ask({typed}, std::nullopt), UsageError) << typed;
  }
  EXPECT_THROW(hosts_to_ask({}, std::nullopt), UsageError);
}

TEST(Discover, NotesEveryPortThatIsLeftOutAndKeepsItsTextAComment) {
  Bench bench{"links: [[a:1, b:1], [b:2, c:1], [c:2, z:1]]"};
  bench.ib("c:2").far->description = kHostile;
  bench.plug("d:1", "d:2");
  bench.ib("e:1").far = Firmware{.is_switch = true, .description = "SX6036"};
  bench.port("e:1").state = PortState::Active;
  bench.port("e:2").medium = EthernetMode{};
  const Discovery found = discover_on(bench, {"a", "b", "c", "d", "e"});
  EXPECT_EQ(plan_of(found.file),
            plan_of("subnet_prefix: per-link\nlinks: [[a:1, b:1], [b:2, c:1]]"));
  for (const char* note : {"6102) is free", R"(not listed: "x"];\x0a\x1b[2J)",
                           "its own host, at d:2", "a switch: \"SX6036\"", "is in Ethernet mode"}) {
    EXPECT_THAT(found.file, HasSubstr(note));
  }
  EXPECT_THAT(found.warnings,
              ElementsAre(HasSubstr("d has no cable"), HasSubstr("e has no cable")));
}

TEST(Discover, RefusesCablesThatMakeNoMesh) {
  Bench bench{"links: [[a:1, b:1]]"};
  bench.plug("c:1", "d:1");
  EXPECT_THAT(refusal_of(bench, {"a", "c"}), Contains(HasSubstr("no cable joins")));
  EXPECT_THAT(refusal_of(bench, {"a", "b", "c", "d"}), Contains(HasSubstr("joins c to a")));
  EXPECT_THAT(refusal_of(bench, {"a", "b", "root@b"}), Contains(HasSubstr("the same GUID")));
}

TEST(Discover, UpdateKeepsIdsSettingsAndSpellings) {
  const std::string settings =
      "suffix: -x\nmode: datagram\nsubnet_prefix: per-link\nrouting: none\npacket_lifetime: 18\n";
  const std::string hosts =
      "hosts: {b: {id: 7, ssh: me@b}, a: {id: 3, address: 10.9.9.9}, n: {id: 4, managed: false}";
  const std::string links =
      "links: [{id: 9, endpoints: [b:ib1, a:mlx4_0/1], mtu: 2044, addresses: [10.1.1.0/31, "
      "10.1.1.1/31]},"
      " {id: 2, endpoints: [a:2, n:1]}";
  Bench bench{"links: [[a:1, b:2], [a:2, n:1], [b:1, c:2]]"};
  EXPECT_EQ(
      plan_of(discover_on(bench, {"c"}, settings + hosts + "}\n" + links + "]").file),
      plan_of(settings + hosts + ", c: {id: 8}}\n" + links + ", {id: 10, endpoints: [b:1, c:2]}]"));
}

TEST(Discover, UpdateFollowsAMovedPlugOrANewCardAndDropsALostCable) {
  Bench bench{"links: [[a:2, b:2], [b:1, c:2]]"};
  const Discovery found =
      discover_on(bench, {}, "links: [[a:1, b:ib1], [a:2, c:1], [b:1, c:0x0002c90300a00361]]");
  EXPECT_EQ(plan_of(found.file), plan_of("links: [[a:2, b:ib1], {id: 3, endpoints: [b:1, c:2]}]"));
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("link 2 (a:2 - c:1) was not found")));
}

TEST(Discover, ARunningMeshKeepsItsNumbers) {
  Bench bench;
  bench.run();
  EXPECT_EQ(plan_of(discover_on(bench, {"c", "b", "a"}).file), plan_of(kTriangle));
}

TEST(Graph, ShowsStateOnlyOnceThereIsAMesh) {
  Bench bench;
  const Plan plan = plan_of(kTriangle);
  EXPECT_THAT(
      write_dot(plan, bench.answers(plan)),
      AllOf(
          HasSubstr(R"("a" -- "b" [label="link 1\n10.77.16.0/30", taillabel="1", headlabel="2"];)"),
          Not(HasSubstr("color"))));
  bench.run();
  bench.pull("a:1", "b:2");
  bench.port("b:1").rate = kHostile;
  EXPECT_THAT(write_dot(plan, bench.answers(plan)),
              AllOf(HasSubstr("link 1: down"), HasSubstr("color=red"), HasSubstr("link 3: up"),
                    Not(HasSubstr("\x1b"))));
  bench.port("c:2").rate = kHostile;
  EXPECT_THAT(write_dot(plan, bench.answers(plan)),
              HasSubstr(R"(\nx\"];\\x0a\\x1b[2J\\ '$(id)' &amp;lt;", )"));
}

TEST(Metrics, TellStateRateRoleDetoursAndErrors) {
  Bench bench;
  EXPECT_THAT(write_metrics(bench.host('a'), {}),
              AllOf(HasSubstr("\nibmesh_applied 0\n"), Not(HasSubstr("link"))));
  bench.run();
  bench.pull("a:1", "b:2");
  bench.host('a').egress[1] = "ib1";
  bench.ib("a:2").mesh_sm = {.role = "master", .failovers = 2};
  bench.port("a:1").interface->name = kHostile;
  const std::string text =
      write_metrics(bench.host('a'), {{bench.port("a:2").guid, {{"symbol_error", 7}}}});
  const auto lines = split(text, "\n");
  for (const char* line :
       {"ibmesh_applied 1", "ibmesh_host_matches_plan 1",
        R"(ibmesh_link_state{link="1",peer="b",state="down"} 1)",
        R"(ibmesh_link_state{link="1",peer="b",state="up"} 0)",
        R"(ibmesh_link_detour{link="1",peer="b"} 1)", R"(ibmesh_link_detour{link="3",peer="c"} 0)",
        R"(ibmesh_link_rate_bytes_per_second{link="1",peer="b"} 0)",
        R"(ibmesh_link_rate_bytes_per_second{link="3",peer="c"} 7000000000)",
        R"(ibmesh_sm_role{link="3",peer="c",role="master"} 1)",
        R"(ibmesh_sm_failovers_total{link="3",peer="c"} 2)",
        "# TYPE ibmesh_port_errors_total counter",
        R"(ibmesh_port_errors_total{link="3",peer="c",counter="symbol_error"} 7)"}) {
    EXPECT_THAT(lines, Contains(line));
  }
  EXPECT_THAT(text, HasSubstr(R"(interface="x\"];\\x0a\\x1b[2J\\ '$(id)' &lt;",guid)"));
}

TEST(Env, OffersRdmaOnlyWhereItCanWork) {
  const std::string per_link = "subnet_prefix: per-link\n";
  const struct {
    std::string file, ucx_devices, nccl_variable, nccl_value;
  } cases[] = {{kTriangle, "mesh0", "NCCL_IB_DISABLE", "1"},
               {per_link + kTriangle, "mlx4_0:1,mlx4_0:2", "NCCL_IB_DISABLE", "1"},
               {per_link + "links: [[a:1, b:1], [a:2, c:1]]", "mesh0", "NCCL_IB_DISABLE", "1"},
               {"links: [[a:2, b:1], [a:1, b:2]]", "mlx4_0:2", "NCCL_IB_HCA", "=mlx4_0:2"}};
  for (const auto& [file, devices, variable, value] : cases) {
    Bench bench{file};
    bench.run(file);
    const HostFacts& host = bench.host('a');
    const Environment ucx = ucx_environment(*host.plan, host.ports);
    const Environment nccl = nccl_environment(*host.plan, host.ports);
    EXPECT_THAT(ucx.variables, Contains(Pair("UCX_NET_DEVICES", devices))) << file;
    EXPECT_THAT(nccl.variables, Contains(Pair(variable, value))) << file;
    EXPECT_THAT(ucx.notes,
                Contains(HasSubstr(devices == "mesh0" ? "any detour" : "software cards only")));
    EXPECT_THAT(nccl.notes, Contains(HasSubstr("untried")));
    EXPECT_THAT(mpi_environment(*host.plan, host.ports).notes,
                Contains(HasSubstr(devices == "mesh0" ? "no RDMA" : "env ucx")));
  }
}

TEST(Env, TellsWhoeverRoutesByHandWhatUcxNeeds) {
  const auto notes_for = [](const std::string& file) {
    Bench bench{file};
    bench.run(file);
    return ucx_environment(*bench.host('a').plan, bench.host('a').ports).notes;
  };
  const auto asks_for_routes = Contains(HasSubstr("ip route add ADDRESS dev mesh0 table 7702"));
  EXPECT_THAT(notes_for(std::string("routing: none\n") + kTriangle), asks_for_routes);
  EXPECT_THAT(notes_for(kTriangle), testing::Not(asks_for_routes));
}

TEST(Env, AShellReadsAValueAsText) {
  const std::string value = "it's $(echo run) `echo run`; \"\\";
  const std::string exports = write_exports({{{"ONE", value}, {"TWO", "2"}}});
  EXPECT_THAT(run_command({"sh", "-c", "eval \"$0\"; printenv ONE TWO", exports}),
              ElementsAre(value, "2"));
}

}  // namespace
}  // namespace mesh
