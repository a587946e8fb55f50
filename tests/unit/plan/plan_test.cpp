#include "mesh/meshctl/plan.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "mesh/base/suggest.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshctl/apply/renumbering.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/names.hpp"
#include "mesh/model/port_spec.hpp"
#include "mesh/model/values.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Plan plan_of(const std::string& yaml) { return read_topology(yaml, "t.yaml"); }

TEST(PortSpec, EverySpellingOfAGuidIsThatGuid) {
  for (const char* text : {"0x0002c90300a00361", "0x2c90300a00361", "0X0002C90300A00361",
                           "0002c90300a00361", "0002:c903:00a0:0361", "00:02:c9:03:00:a0:03:61",
                           "fe80::2:c903:a0:361", "FE80:0000:0000:0000:0002:C903:00A0:0361",
                           "fec0:0:0:a:2:c903:a0:361", "0xfe80000000000000:0x0002c90300a00361",
                           "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a0:03:61"}) {
    EXPECT_EQ(parse_port_spec(text), PortSpec{sm::Guid{0x0002c90300a00361}}) << text;
  }
}

TEST(PortSpec, NumbersAndNames) {
  const std::pair<const char*, PortSpec> cases[] = {
      {"2", NthPort{2}},
      {"mlx4_0/2", NamedPort{"mlx4_0", 2}},
      {"MLX4_0:2", NamedPort{"mlx4_0", 2}},
      {"mlx5_1", NamedPort{"mlx5_1"}},
      {"ibP1p3s0d1", NamedPort{"ibp1p3s0d1"}},
      {"e41d2d0300a00361", sm::Guid{0xe41d2d0300a00361}},
  };
  for (const auto& [text, port] : cases) EXPECT_EQ(parse_port_spec(text), port) << text;
}

TEST(PortSpec, RefusesWhatNamesNoPort) {
  for (const char* text : {"", "0", "-1", "256", "1.0", "0x", "0x0", "0x10002c90300a00361",
                           "0002:c903:00a0", "fe80::", "mlx4_0/", "mlx4_0/0", "mlx4_0/1/2", "/1",
                           "../ib0", "ib0 ", "ib0;id", "-ib0", "ib0\n"}) {
    EXPECT_EQ(parse_port_spec(text), std::nullopt) << text;
  }
}

TEST(Values, AnSshTargetIsNeverAnOptionOrShellSyntax) {
  for (const char* text : {"node1", "Node_1.example.com", "admin@192.0.2.12", "me@corp.example@n",
                           "root@2001:db8::1", "fe80::1%eth0", "ssh://admin@node1:2222"}) {
    EXPECT_TRUE(is_ssh_target(text)) << text;
  }
  for (const char* text : {"",          "-oProxyCommand=id",
                           "-p22",      "a@-b",
                           "-a@b",      "ssh://-b",
                           "a b",       "a\tb",
                           "a\n",       "a;b",
                           "$(id)",     "`id`",
                           "a|b",       "a'",
                           "a%h",       "a@",
                           "@b",        "a:22",
                           "ssh://a:0", "ssh://a:22/x",
                           "::1%$x"}) {
    EXPECT_FALSE(is_ssh_target(text)) << text;
  }
}

std::vector<std::string> lines_on(const Plan& plan, std::size_t host) {
  std::vector<std::string> lines;
  for (const auto& [name, address] : names_on(plan, host)) {
    lines.push_back(to_string(address) + ' ' + name);
  }
  return lines;
}

TEST(Names, OnlyNeighboursHaveRdmaNamesAndSeeAnUnmanagedHost) {
  const Plan plan = plan_of(R"(
hosts: {a: , b: , nas: {managed: false}}
links: [{id: 5, endpoints: [a:1, b:1]}, [b:2, a:2], [nas:1, b:3]])");
  EXPECT_THAT(lines_on(plan, 0),
              ElementsAre("10.77.0.1 a-ib", "10.77.0.2 b-ib", "10.77.16.17 a-ib5",
                          "10.77.16.18 b-ib5", "10.77.16.5 b-ib2", "10.77.16.6 a-ib2",
                          "10.77.16.10 b-ib3", "10.77.16.5 b-rdma"));
  EXPECT_THAT(lines_on(plan, 1),
              testing::IsSupersetOf({"10.77.16.9 nas-ib", "10.77.16.9 nas-ib3",
                                     "10.77.16.9 nas-rdma", "10.77.16.6 a-rdma"}));
}

// Cables as pairs of letters, such as "ab bc". Host n is unmanaged. The plan need not be valid.
Plan shape(std::string_view cables) {
  Plan plan;
  std::string names;
  for (std::size_t at = 0; at < cables.size(); at += 3) {
    Link& link = plan.links.emplace_back();
    link.id = static_cast<int>(plan.links.size());
    for (std::size_t side = 0; side < 2; ++side) {
      const char name = cables[at + side];
      if (names.find(name) == std::string::npos) {
        names += name;
        plan.hosts.push_back({.address = name == 'n' ? std::nullopt : std::optional{Ipv4{1}},
                              .is_managed = name != 'n' && name != 'r'});
      }
      link.ends[side].host = names.find(name);
    }
  }
  return plan;
}

TEST(Graph, Shapes) {
  const struct {
    const char* cables;
    bool full_mesh, tree;
    SinglePoints points;
  } cases[] = {
      {"ab", true, true, {{}, {0}}},
      {"ab ba", true, true, {}},
      {"an", true, true, {{}, {0}}},
      {"ab bc", false, true, {{1}, {0, 1}}},
      {"ab ab bc", false, true, {{1}, {2}}},
      {"ab bc ca", true, false, {}},
      {"ab bc cd da", false, false, {}},
      {"ab bc ca ad de ea", false, false, {{0}, {}}},
      {"ab bc ca de", false, false, {{}, {3}}},
      {"ab bc ca cn", true, false, {{}, {3}}},
      {"ab bc cn na", false, true, {{1}, {0, 1, 2, 3}}},
      {"ab ab an an", true, true, {{}, {2}}},
      // r is unmanaged too, but has an address.
      {"ab bc ca ar br", true, false, {}},
      {"ab bc ca ar ar", true, false, {{0}, {}}},
      {"ab bc ca ar", true, false, {{0}, {3}}},
  };
  for (const auto& c : cases) {
    const Plan plan = shape(c.cables);
    EXPECT_EQ(is_full_mesh(plan), c.full_mesh) << c.cables;
    EXPECT_EQ(is_tree(plan), c.tree) << c.cables;
    EXPECT_EQ(single_points_of_failure(plan), c.points) << c.cables;
  }
}

std::size_t count_parts(const Plan& plan, std::optional<std::size_t> dead_host,
                        std::optional<std::size_t> dead_link) {
  std::vector<std::size_t> part(plan.hosts.size());
  for (std::size_t i = 0; i < part.size(); ++i) part[i] = i;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const auto& [a, b] = plan.links[i].ends;
    if (i == dead_link || a.host == dead_host || b.host == dead_host) continue;
    std::ranges::replace(part, std::size_t{part[a.host]}, std::size_t{part[b.host]});
  }
  return std::set(part.begin(), part.end()).size() - (dead_host ? 1 : 0);
}

TEST(Graph, SinglePointsAreThoseFoundByTryingEachFailure) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random{seed};
    std::string cables;
    for (auto left = 1 + random() % 12; left > 0; --left) {
      const auto a = random() % 8;
      cables += {"abcdefgh"[a], "abcdefgh"[(a + 1 + random() % 7) % 8], ' '};
    }
    const Plan plan = shape(cables);
    const std::size_t parts = count_parts(plan, {}, {});
    SinglePoints tried;
    for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
      if (count_parts(plan, i, {}) > parts) tried.hosts.push_back(i);
    }
    for (std::size_t i = 0; i < plan.links.size(); ++i) {
      if (count_parts(plan, {}, i) > parts) tried.links.push_back(i);
    }
    ASSERT_EQ(single_points_of_failure(plan), tried) << cables;
    ASSERT_EQ(first_hosts_of_parts(plan).size(), parts) << cables;
  }
}

// Ports are numbered here, so a cable is known by its ends.
std::vector<std::string> renumbered(const std::string& live_yaml, const std::string& next_yaml) {
  const Plan live = plan_of(live_yaml);
  const Plan next = plan_of(next_yaml);
  const auto ends = [](const Plan& plan, const Link& link) {
    return std::set{to_string(plan, link.ends[0]), to_string(plan, link.ends[1])};
  };
  std::vector<std::optional<std::size_t>> live_link_of(next.links.size());
  for (std::size_t n = 0; n < next.links.size(); ++n) {
    for (std::size_t l = 0; l < live.links.size(); ++l) {
      if (ends(live, live.links[l]) == ends(next, next.links[n])) live_link_of[n] = l;
    }
  }
  return renumberings(live, next, live_link_of);
}

TEST(Renumbering, SaysWhatWouldChangeAndWhatKeepsIt) {
  EXPECT_THAT(
      renumbered("links: [[a:1, b:1]]", "links: [[a:2, c:1], [a:1, b:1]]"),
      ElementsAre("host b would change its address from 10.77.0.2 to 10.77.0.3; to prevent that, "
                  "give it `id: 2`",
                  "link [a:1, b:1] would change its addresses from 10.77.16.1/30, 10.77.16.2/30 to "
                  "10.77.16.5/30, 10.77.16.6/30 and its LIDs from 1, 2 to 3, 4; to prevent that, "
                  "give it `id: 1`"));
}

TEST(Renumbering, NamesTheEditForEachCause) {
  const std::string pair = "\nlinks: [[a:1, b:1]]";
  const auto link = [](const char* settings) {
    return fmt::format("links: [{{endpoints: [a:1, b:1], {}}}]", settings);
  };
  const std::string own = link("addresses: [10.9.0.0/31, 10.9.0.1/31]");
  const struct {
    std::string live, next, edit;
  } cases[] = {
      {pair, "hosts: [a, b]\nlinks: [[b:1, a:1]]", "write a:1 first"},
      {pair, "link_network: 10.9.0.0/24" + pair, "set `link_network: 10.77.16.0/20`"},
      {pair, "subnet_prefix: per-link" + pair, "set `subnet_prefix: default`"},
      {"subnet_prefix: per-link" + pair, pair, "set `subnet_prefix: per-link`"},
      {pair, own, "give it `addresses: [10.77.16.1/30, 10.77.16.2/30]`"},
      {own, pair, "give it `addresses: [10.9.0.0/31, 10.9.0.1/31]`"},
      {own, link("id: 2, addresses: [10.9.0.0/31, 10.9.0.1/31]"), "give it `id: 1`"},
      {pair, "hosts: {a: {address: 10.9.0.1}, b: }" + pair, "give it `address: 10.77.0.1`"},
      {"hosts: {a: {address: 10.9.0.1}, b: }" + pair, pair, "give it `address: 10.9.0.1`"},
      {pair, "hosts: {a: , b: {managed: false}}" + pair, "take out `managed: false`"},
      {"hosts: {a: , b: {managed: no}}" + pair,
       "host_network: 10.9.0.0/24\nhosts: {a: , b: {managed: no}}" + pair,
       "set `host_network: 10.77.0.0/24`"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(renumbered(c.live, c.next),
                ElementsAre(testing::EndsWith("; to prevent that, " + c.edit)))
        << c.next;
  }
}

TEST(Renumbering, IsSilentWhereNoLiveNumberChanges) {
  for (const char* next :
       {"links: [[a:1, b:1], [b:2, c:1]]", "links: [{endpoints: [a:1, b:1], sm: external}]",
        "hosts: {b: {id: 2}, a: {id: 9, address: 10.77.0.1}}\nmtu: 2044\nlinks: [[a:1, b:1]]",
        "links: [[a:2, b:2]]"}) {
    EXPECT_THAT(renumbered("links: [[a:1, b:1]]", next), IsEmpty()) << next;
  }
}

constexpr const char* kLine = R"(
subnet_prefix: per-link
hosts: {a: {ssh: admin@192.0.2.12}, b: , c: , nas: {managed: false}}
links:
  - [a:1, b:2]
  - {endpoints: [b:mlx5_0/1, c:ib0], id: 10, mode: datagram, mtu: 2044}
  - {endpoints: [c:2, nas:1], sm: external})";

TEST(Describe, Text) {
  EXPECT_EQ(describe(plan_of(kLine)), R"(4 hosts, 3 links, routing: static

HOST  ID  ADDRESS    NAME    SSH
a     1   10.77.0.1  a-ib    admin@192.0.2.12
b     2   10.77.0.2  b-ib    b
c     3   10.77.0.3  c-ib    c
nas   4   unmanaged  nas-ib  -
nas has no address, so a, b cannot reach it. For every host to reach it by any of its cables, give it `address: 10.77.0.4`.

LINK  ENDPOINT    LID  ADDRESS         NAME     SETTINGS
1     a:1         1    10.77.16.1/30   a-ib1    prefix 0xfec0000000000001
      b:2         2    10.77.16.2/30   b-ib1
10    b:mlx5_0/1  19   10.77.16.37/30  b-ib10   datagram, mtu 2044, prefix 0xfec000000000000a
      c:ib0       20   10.77.16.38/30  c-ib10
3     c:2         -    10.77.16.9/30   c-ib3    external SM
      nas:1       -    10.77.16.10/30  nas-ib3

Single points of failure:
  host b: some hosts reach each other only through it
  link 1 [a:1, b:2]: the only path between a and b
  link 10 [b:mlx5_0/1, c:ib0]: the only path between b and c
  link 3 [c:2, nas:1]: nas is unmanaged, so its traffic takes no detour
)");
  EXPECT_THAT(describe(plan_of("links: [[a:1, b:1], [a:2, b:2]]")),
              testing::EndsWith("\nNo single point of failure.\n"));
}

TEST(Describe, APacketLifetimeIsShownWhereItApplies) {
  const Plan plan =
      plan_of("packet_lifetime: 14\nlinks: [[a:1, b:1], {endpoints: [a:2, b:2], sm: external}]");
  EXPECT_THAT(describe(plan), testing::HasSubstr("a-ib1  packet lifetime 14\n"));
  EXPECT_THAT(describe(plan), testing::HasSubstr("a-ib2  external SM\n"));
  EXPECT_THAT(plan_json(plan), testing::ContainsRegex("\"packet_lifetime\": ?14"));
}

TEST(Describe, JsonKeepsItsKeys) {
  std::string json = plan_json(plan_of(kLine));
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_EQ(json, R"({"version":1,"routing":"static","hosts":[)"
                  R"({"name":"a","id":1,"address":"10.77.0.1","ssh":"admin@192.0.2.12"},)"
                  R"({"name":"b","id":2,"address":"10.77.0.2","ssh":"b"},)"
                  R"({"name":"c","id":3,"address":"10.77.0.3","ssh":"c"},)"
                  R"({"name":"nas","id":4,"address":null,"ssh":null}],"links":[)"
                  R"({"id":1,"subnet_prefix":"0xfec0000000000001","endpoints":[)"
                  R"({"host":"a","port":"1","lid":1,"address":"10.77.16.1/30"},)"
                  R"({"host":"b","port":"2","lid":2,"address":"10.77.16.2/30"}]},)"
                  R"({"id":10,"subnet_prefix":"0xfec000000000000a","endpoints":[)"
                  R"({"host":"b","port":"mlx5_0/1","lid":19,"address":"10.77.16.37/30"},)"
                  R"({"host":"c","port":"ib0","lid":20,"address":"10.77.16.38/30"}]},)"
                  R"({"id":3,"subnet_prefix":null,"endpoints":[)"
                  R"({"host":"c","port":"2","lid":null,"address":"10.77.16.9/30"},)"
                  R"({"host":"nas","port":"1","lid":null,"address":"10.77.16.10/30"}]}],)"
                  R"("single_points_of_failure":{"hosts":["b"],"links":[1,10,3]}})");
}

TEST(Table, ALastCellWidensNoColumn) {
  EXPECT_EQ(align({{"a", "bb", "c"}, {"ddd", "a long remark"}, {"", "e", ""}, {}}),
            "a    bb  c\nddd  a long remark\n     e\n\n");
}

TEST(Suggest, TakesTheNearestChoiceIfOneIsNear) {
  const std::vector<std::string_view> choices{"plan", "apply", "status", "addresses", "address"};
  EXPECT_EQ(did_you_mean("aply", choices), "did you mean 'apply'?");
  EXPECT_EQ(did_you_mean("PALN", choices), "did you mean 'plan'?");
  EXPECT_EQ(did_you_mean("addresse", choices), "did you mean 'addresses'?");
  EXPECT_EQ(did_you_mean("adress", choices), "did you mean 'address'?");
  EXPECT_EQ(did_you_mean("play-all", choices), std::nullopt);
  EXPECT_EQ(did_you_mean("", choices), std::nullopt);
}

}  // namespace
}  // namespace mesh
