#include <fmt/format.h>
#include <gmock/gmock.h>

#include "mesh/base/text.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<std::string> problems_of(const auto& read) {
  try {
    read();
  } catch (const InvalidTopology& error) {
    const auto lines = split(error.what(), "\n");
    return {lines.begin(), lines.end()};
  }
  return {};
}

std::vector<std::string> problems_in(const std::string& yaml) {
  return problems_of([&] { read_topology(yaml, "t"); });
}

struct Case {
  std::string yaml;
  std::string start;  // Of the one message, after the file's name.
};

void expect_one_problem_each(const std::vector<Case>& cases) {
  for (const auto& [yaml, start] : cases) {
    EXPECT_THAT(problems_in(yaml), ElementsAre(AllOf(StartsWith("t:" + start), HasSubstr("; "))))
        << yaml.substr(0, 200);
  }
}

const std::string kPair = "\nlinks: [[a:1, b:1]]";

std::string with_host(const std::string& settings) {
  return "hosts:\n  a:\n  b: {" + settings + "}" + kPair;
}

std::string with_link(const std::string& settings) {
  return "links:\n- [a:1, b:1]\n- {endpoints: [a:2, b:2], " + settings + "}";
}

TEST(Refusal, OfSyntax) {
  expect_one_problem_each({
      {"# nothing\n", "1: the file is empty"},
      {"- [a:1, b:1]", "1: the file has no keys, only a list"},
      {"links:\n\t- [a:1, b:1]", "2: a tab indents this line"},
      {"hosts:\n  a:\n  \tssh: x" + kPair, "3: a tab indents this line"},
      {"links:\n- [a:1, b:1\n- [a:2, b:2]", "2: a bracket that opens here is not closed"},
      {"links:\n  - [a:1, b:1]\n - [a:2, b:2]", "3: this is not YAML at column 2"},
      {"mode: 'auto" + kPair, "1: a quote here or just below is never closed"},
      {"```yaml" + kPair, "1: this line is a Markdown fence"},
      {"#\xc2\xa0\nmode:\xc2\xa0 auto" + kPair, "2: this line has a no-break space"},
      {",", "1: this is not YAML"},
      {kPair + "\n---" + kPair, "3: a second YAML document starts here"},
      {kPair + "\nLinks: []", "3: 'Links' is repeated (see line 2)"},
      {"links: *cables", "1: this alias has no anchor"},
      {"links: &a [*a]", "1: this alias lies inside its own anchor"},
      {"links: !include cables.yaml", "1: the tag '!include' means nothing here"},
      {"<<: 1" + kPair, "1: << cannot merge '1'"},
      {"~: 1" + kPair, "1: a key cannot be empty"},
  });
}

TEST(Refusal, OfSettings) {
  expect_one_problem_each({
      {"lnks: []", "1: unknown key 'lnks'; did you mean 'links'?"},
      {"colour: red" + kPair, "1: unknown key 'colour'; the keys here are version, hosts, links"},
      {"version: 2" + kPair, "1: version cannot be '2'; write 1, or upgrade ibmesh"},
      {"mode: fast" + kPair, "1: mode cannot be 'fast'; write auto, connected or datagram"},
      {"mtu:" + kPair, "1: mtu cannot be empty"},
      {"mtu: 575" + kPair, "1: mtu cannot be '575'"},
      {"mtu: 65521" + kPair, "1: mtu cannot be '65521'"},
      {"mode: datagram\nmtu: 4093\n" + with_link(""), "2: datagram mode cannot carry mtu 4093"},
      {"mtu: 9000\n" + with_link("mode: datagram"), "4: datagram mode cannot carry mtu 9000"},
      {"routing: ospf" + kPair, "1: routing cannot be 'ospf'"},
      {"subnet_prefix: [a]" + kPair, "1: subnet_prefix cannot be a list"},
      {"\npacket_lifetime: 32" + kPair,
       "2: packet_lifetime cannot be '32'; write an exponent from 0 to 31"},
      {"packet_lifetime: -1" + kPair, "1: packet_lifetime cannot be '-1'"},
      {"packet_lifetime: 500ms" + kPair, "1: packet_lifetime cannot be '500ms'"},
      {"suffix: ''" + kPair, "1: suffix cannot be ''"},
      {"suffix: \"-ib\\n1.2.3.4 x\"" + kPair, "1: suffix cannot be '-ib\\x0a1.2.3.4 x'"},
      {"host_network: 10.77.0.1/24" + kPair, "1: host_network cannot be '10.77.0.1/24'"},
      {"host_network: 127.0.0.0/24" + kPair, "1: host_network cannot be"},
      {"host_network: 10.77.16.0/24\nlink_network: 10.9.0.0" + kPair, "2: link_network cannot be"},
      {"\nlink_network: 10.77.0.0/16" + kPair,
       "2: host_network 10.77.0.0/24 overlaps link_network 10.77.0.0/16"},
      {"host_network: 10.0.0.0/30\nlinks:\n- [a:1, b:1]\n- [b:2, c:1]\n- [c:2, d:1]",
       "4: host id 3 does not fit host_network 10.0.0.0/30, whose last is 2"},
  });
}

TEST(Refusal, OfHosts) {
  expect_one_problem_each({
      {"hosts: a b" + kPair, "1: hosts cannot be 'a b'"},
      {"hosts:\n- a\n- b\n- A" + kPair, "4: 'A' is repeated (see line 2)"},
      {"hosts:\n- a\n- b: {id: 2}" + kPair, "3: an entry in a list of hosts cannot be a map"},
      {"hosts: {a: 192.0.2.1, b: }" + kPair, "1: the settings of 'a' cannot be '192.0.2.1'"},
      {"hosts: [a, b, c]" + kPair, "1: no link names c"},
      {"hosts: [node1, node2]\nlinks: [[node1:1, ndoe2:1]]",
       "2: 'ndoe2' is not in hosts; add it there, or did you mean 'node2'?"},
      {"links: [[a.example.com:1, b:1], [a.example.com:2, b:2]]",
       "1: 'a.example.com' is not a host name"},
      {"links: [[-v:1, b:1]]", "1: '-v' is not a host name"},
      {"links: [[\"\\e[2J:1\", b:1]]", "1: '\\x1b[2j' is not a host name"},
      {"links:\n- [a:1, b:1]\n- [a:2, a-ib:1]",
       "3: the name a-ib would stand for two addresses (see line 2)"},
      {"links: [[" + std::string(59, 'a') + ":1, b:1]]",
       "1: the name " + std::string(59, 'a') + "-rdma passes 63"},
      {with_host("id:7"), "3: unknown key 'id:7'; write a colon and a space"},
      {with_host("id: 0"), "3: id cannot be '0'"},
      {with_host("id: 1"), "3: host id 1 is used twice (see line 2)"},
      {with_host("id: 255"), "3: host id 255 does not fit"},
      {with_host("address: 10.77.0.1"),
       "3: b's address 10.77.0.1 overlaps a's address 10.77.0.1 (see line 2)"},
      {with_host("address: 10.77.17.1"), "3: b's address 10.77.17.1 overlaps link_network"},
      {with_host("address: 10.77.0.9/24"), "3: address cannot be"},
      {with_host("ssh: -oProxyCommand=id"), "3: ssh cannot be '-oProxyCommand=id'"},
      {with_host("ssh: b:2222"), "3: ssh cannot be 'b:2222'; write host, user@host or ssh://"},
      {with_host("managed: maybe"), "3: managed cannot be 'maybe'"},
      {with_host("managed: false, ssh: x"), "3: an unmanaged host is never contacted"},
      {with_host("managed: false, address: 10.77.16.9"), "3: b's address 10.77.16.9 overlaps"},
  });
}

TEST(Refusal, OfLinks) {
  expect_one_problem_each({
      {"hosts: [a, b]", "1: the file has no links"},
      {"links: []", "1: the file has no links"},
      {"links:\n  -[a:1, b:1]",
       "1: links cannot be '-[a:1, b:1]'; start each link with a dash and a space"},
      {"links:\n- a:1, b:1", "2: a link's endpoints cannot be 'a:1, b:1'"},
      {"links:\n- [a:1, b:1, c:1]", "2: a link's endpoints cannot be a list of 3"},
      {"links:\n- {id: 1}", "2: this link has no endpoints"},
      {"links:\n- endpoint: [a:1, b:1]", "2: unknown key 'endpoint'; did you mean 'endpoints'?"},
      {"links:\n- [a/1, b:1]", "2: an endpoint cannot be 'a/1'"},
      {"links:\n- [a:0, b:1]", "2: '0' is not a port"},
      {"links:\n- [a:, b:1]", "2: '' is not a port"},
      {"links:\n- [a:1, a:2]", "2: both ends are on a"},
      {"links:\n- [a:1, b:1]\n- [A:01, c:1]", "3: port a:01 is cabled twice (see line 2)"},
      {"links:\n- [a:mlx5_0, b:1]\n- [a:MLX5_0:1, c:1]", "3: port a:MLX5_0:1 is cabled twice"},
      {"links:\n- [a:0xa1, b:1]\n- [b:2, c:fe80::a1]", "3: GUID fe80::a1 is cabled twice"},
      {"links:\n- [a:1, b:1]\n- [c:1, d:1]", "3: no path through managed hosts joins c to a"},
      {"hosts: {a: , b: {managed: no}, c: }\nlinks: [[a:1, b:1], [b:2, c:1]]",
       "1: no path through managed hosts joins c to a"},
      {"hosts: {a: {managed: no}, b: {managed: no}}" + kPair, "2: neither a nor b is managed"},
      {with_link("id: 1"), "3: link id 1 is used twice (see line 2)"},
      {with_link("id: 1025"),
       "3: link id 1025 does not fit link_network 10.77.16.0/20, whose last is 1024"},
      {with_link("id: 24576"), "3: id cannot be '24576'"},
      {with_link("sm: opensm"), "3: sm cannot be 'opensm'"},
      {with_link("addresses: 10.9.0.0/30"), "3: a link's addresses cannot be '10.9.0.0/30'"},
      {with_link("addresses: [10.9.0.1/30, 10.9.0.2]"), "3: a link's address cannot be '10.9.0.2'"},
      {with_link("addresses: [10.9.0.1/32, 10.9.0.1/31]"), "3: a link's address cannot be"},
      {with_link("addresses: [10.9.0.1/30, 10.9.0.1/30]"),
       "3: 10.9.0.1/30 and 10.9.0.1/30 are not two"},
      {with_link("addresses: [10.9.0.1/30, 10.9.0.2/24]"),
       "3: 10.9.0.1/30 and 10.9.0.2/24 are not two"},
      {with_link("addresses: [10.9.0.0/30, 10.9.0.1/30]"),
       "3: 10.9.0.0/30 is its subnet's network"},
      {with_link("addresses: [10.9.0.2/30, 10.9.0.3/30]"),
       "3: 10.9.0.3/30 is its subnet's broadcast"},
      {with_link("addresses: [10.77.0.9/30, 10.77.0.10/30]"),
       "3: link 2's subnet 10.77.0.8/30 overlaps host_network"},
      {with_link("addresses: [10.77.16.8/24, 10.77.16.9/24]"),
       "2: link 1's subnet 10.77.16.0/30 overlaps link 2's subnet 10.77.16.0/24 (see line 3)"},
  });
}

TEST(Refusal, TellsOfEveryProblemInTheOrderOfTheFile) {
  EXPECT_THAT(
      problems_in("links:\n- [a:1, b:1]\n- [a:1, c:1]\n- [c:x y, b:2]\nmtu: big\nrouteing: auto"),
      ElementsAre(
          "t:3: port a:1 is cabled twice (see line 2); a port takes one cable, so name a free one",
          StartsWith("t:4: 'x y' is not a port; write its number"),
          StartsWith("t:5: mtu cannot be 'big'; write auto"),
          "t:6: unknown key 'routeing'; did you mean 'routing'?"));
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Refusal, StopsAtAThousandProblems) {
  const auto problems = problems_in("links:\n" + repeated("- x\n", 1500));
  ASSERT_EQ(problems.size(), 1001);
  EXPECT_THAT(problems.back(), StartsWith("t: stopped after 1000 problems"));
}

std::string large_mesh(int hosts, int links) {
  std::string text = "host_network: 10.0.0.0/16\nlink_network: 10.1.0.0/16\nlinks:\n";
  for (int i = 0; i < links; ++i) {
    text += fmt::format("- [n{0}:a{2}, n{1}:b{2}]\n", i % hosts, (i + 1) % hosts, i);
  }
  return text;
}

TEST(Limits, WhatIsAtThemIsRead) {
  std::string text =
      large_mesh(4096, 16384) + "x-deep: " + repeated("[", 31) + repeated("]", 31) + "\n#";
  text.resize(std::size_t{4} << 20, '#');
  const Plan plan = read_topology(text, "t");
  EXPECT_EQ(plan.hosts.size(), 4096);
  EXPECT_EQ(to_string(plan.links.back().ends[1].address), "10.1.255.254/30");
}

TEST(Limits, WhatIsPastThemIsRefused) {
  std::string doubling = "x-0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i) doubling += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::string deep = repeated("[", 20) + "x" + repeated("]", 20);
  expect_one_problem_each({
      {large_mesh(4097, 4097), "4099: there are too many hosts"},
      {large_mesh(4096, 16385), "16388: there are too many entries here"},
      {std::string((std::size_t{4} << 20) + 1, '#'), " the file is larger than the limit of 4 MiB"},
      {"x-deep: " + repeated("[", 32) + repeated("]", 32),
       "1: nesting is deeper than the limit of 32"},
      {"x-a: &a " + deep + "\nx-b: " + repeated("[", 20) + "*a" + repeated("]", 20),
       "2: nesting is deeper"},
      {repeated("[", 400'000), "1: nesting is deeper"},
      {repeated("[", 4'000'000), " the file has more than the limit of 400,000"},
      {"[" + repeated("[]", 2'000'000), " the file has more than the limit of 400,000"},
      {doubling, "20: aliases make the file larger than the limit of 4 MiB"},
  });
}

TEST(Load, SaysWhyAFileCannotBeRead) {
  const std::pair<const char*, const char*> cases[] = {
      {SOURCE_DIR "/absent\x1b.yaml",
       "absent\\x1b.yaml: cannot read it: No such file or directory; "},
      {SOURCE_DIR, ": cannot read it: Is a directory; "},
      {"/dev/zero", "/dev/zero: the file is larger than the limit of 4 MiB; "},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(problems_of([&] { load_topology(c.first); }), ElementsAre(HasSubstr(c.second)));
  }
}

}  // namespace
}  // namespace mesh
