#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "mesh/base/text.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

Plan plan_of(const std::string& yaml) { return read_topology(yaml, "t.yaml"); }

constexpr const char* kEverything = R"(version: 1
host_network: 10.1.0.0/16
link_network: 10.2.0.0/24
suffix: -fast
mode: connected
routing: none
subnet_prefix: per-link
packet_lifetime: 18
hosts:
  a: {id: 300}
  b: {id: 2, address: 192.168.9.9, ssh: admin@192.0.2.12}
  "7": {id: 3, managed: false}
links:
  - {id: 64, endpoints: [a:1, b:mlx4_0/2], mtu: 9000}
  - {id: 2, endpoints: [b:ib0, "7:1"], addresses: [10.3.0.0/31, 10.3.0.1/31], sm: external}
)";

TEST(Read, NumbersFollowFromIdsAndSettings) {
  const auto cidr = [](const char* text) { return parse_cidr(text).value(); };
  const Plan wanted{
      .hosts = {{"a", 300, parse_ipv4("10.1.1.44")},
                {"b", 2, parse_ipv4("192.168.9.9"), "admin@192.0.2.12"},
                {.name = "7", .id = 3, .is_managed = false}},
      .links = {{.id = 64,
                 .ends = {{{0, "1", cidr("10.2.0.253/30")},
                           {1, "mlx4_0/2", cidr("10.2.0.254/30")}}},
                 .medium = InfiniBand{Subnet{sm::SubnetPrefix{0xfec0000000000040},
                                             {*sm::Lid::unicast(127), *sm::Lid::unicast(128)}},
                                      Mode::Connected},
                 .mtu = 9000},
                {.id = 2,
                 .ends = {{{1, "ib0", cidr("10.3.0.0/31")}, {2, "1", cidr("10.3.0.1/31")}}},
                 .medium = InfiniBand{.mode = Mode::Connected}}},
      .host_network = cidr("10.1.0.0/16"),
      .link_network = cidr("10.2.0.0/24"),
      .suffix = "-fast",
      .routing = Routing::None,
      .packet_lifetime = 18};
  EXPECT_EQ(plan_of(kEverything), wanted);
}

TEST(Read, StaticRoutingTakesAnyShapeOfUpTo64ManagedHosts) {
  std::string hosts;
  std::string ring = "links:\n";
  for (int n = 0; n < 65; ++n) {
    if (n > 0) hosts += fmt::format(", h{}: ", n);
    ring += fmt::format("- [h{}:1, h{}:2]\n", n, (n + 1) % 65);
  }
  EXPECT_EQ(plan_of("links: [[a:1, b:2], [b:1, c:2], [c:1, d:2], [d:1, a:2]]").routing,
            Routing::Static);
  EXPECT_EQ(plan_of(ring).routing, Routing::Bird);
  EXPECT_THAT(
      [&] { plan_of("routing: static\n" + ring); },
      testing::ThrowsMessage<std::exception>(testing::HasSubstr("with over 64 managed hosts")));
  // The chord keeps a loop among those that are left.
  EXPECT_EQ(
      plan_of("hosts: {h0: {managed: false}" + hosts + "}\n" + ring + "- [h1:3, h9:3]").routing,
      Routing::Static);
}

TEST(Read, ALinkOverridesTheFilesSettings) {
  const Plan plan = plan_of(
      "mode: datagram\nmtu: 2044\nlinks: [[a:1, b:1], {endpoints: [a:2, b:2], mode: auto, mtu: "
      "auto}]");
  EXPECT_EQ(plan.links[0].mode(), Mode::Datagram);
  EXPECT_EQ(plan.links[0].mtu, 2044);
  EXPECT_EQ(plan.links[1].mode(), std::nullopt);
  EXPECT_EQ(plan.links[1].mtu, std::nullopt);
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string changed;
  for (const auto line : split(text, "\n")) changed.append(line).append(end);
  return changed;
}

std::string in_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST(Read, AFileAsPeopleBringItGivesTheSamePlan) {
  const std::string clean = "mode: datagram\nlinks:\n  - [a:1, b:2]\n  - [b:1, c:2]\n";
  const std::string forms[] = {
      "\xef\xbb\xbf" + clean,
      with_line_ends(clean, "\r\n"),
      with_line_ends(clean, "\r"),
      with_line_ends(clean, " \t\n\n"),
      in_utf16(with_line_ends(clean, "\r\n"), false),
      in_utf16(clean, true),
      "# B\xfcro, in Latin-1\n" + clean,
      "%YAML 1.2\n---\n" + clean + "...\n",
      "---\n" + clean + "---\n",
      "hosts:\n" + clean,
      "hosts: [a, b, c]\n" + clean,
      "hosts:\n  a:\n  b: {}\n  c: {managed: yes, ssh: c, address: 10.77.0.3/32}\n" + clean,
      "version: 1\nhost_network: 10.77.0.0/24\nlink_network: 10.77.16.0/20\nsuffix: -ib\nmtu: "
      "auto\n"
      "routing: auto\nsubnet_prefix: default\npacket_lifetime: 16\n" +
          clean,
      "{\n\t\"mode\": \"datagram\",\n\t\"links\": [[\"a:1\",\"b:2\"],[\"b:1\",\"c:2\"]]\n}",
      "Mode: DATAGRAM\nHOSTS: [A, b, C]\nLinks: [[a:1, B:2], {Endpoints: [b:1, c:2]}]",
      "mode: datagram\nlinks: [[a: 1, b: 2], ['b : 1', c:2,],]",
      "mode: datagram\nlinks:\n- - a:1\n  - b:2\n- endpoints:\n  - b: 1\n  - c: 2",
      "links: [&a {endpoints: [a:1, b:2], mode: datagram}, {<<: *a, endpoints: [b:1, c:2]}]",
      R"(
x-old: &old {mode: datagram}
x-new: &new {mode: connected, id: 2}
links:
- {endpoints: [a:1, b:2], <<: *old}
- {endpoints: [b:1, c:2], <<: [*old, *new]})",
  };
  for (const std::string& form : forms) EXPECT_EQ(plan_of(form), plan_of(clean)) << form;
}

// Hosts compare digests of this text, also across versions.
TEST(Write, TheTextIsFixed) {
  std::string wanted = kEverything;
  wanted.replace(wanted.find("-fast"), 5, "\"-fast\"");
  EXPECT_EQ(write_topology(plan_of(kEverything)), wanted);
  EXPECT_EQ(write_topology(plan_of("routing: static\nmtu: auto\nlinks: [[A:1, b:1]]")),
            "version: 1\nhosts:\n  a: {id: 1}\n  b: {id: 2}\nlinks:\n"
            "  - {id: 1, endpoints: [a:1, b:1]}\n");
}

// A line of hosts with more cables at random. Only the last host may be unmanaged.
std::string random_topology(unsigned seed) {
  std::mt19937 random{seed};
  const auto pick = [&random](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  std::vector<std::string> names{"a", "null", "no", "007", "1e3", "0x1f", "node-2", "true"};
  std::ranges::shuffle(names, random);
  names.resize(2 + random() % 7);
  std::string text =
      pick({"", "host_network: 10.1.0.0/16\n"}) + pick({"", "link_network: 10.2.0.0/22\n"}) +
      pick({"", "suffix: .mesh\n", "suffix: ib\n", "suffix: .inf\n"}) +
      pick({"", "mode: datagram\n", "mode: connected\n"}) + pick({"", "mtu: 4092\n"}) +
      pick({"", "routing: bird\n", "routing: none\n"}) + pick({"", "subnet_prefix: per-link\n"}) +
      pick({"", "packet_lifetime: 0\n"}) + "hosts:\n";
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string managed = pick({"", fmt::format("id: {}, ", 100 - i),
                                      fmt::format("id: {}, address: 10.3.0.{}, ", 900 + i, i)}) +
                                pick({"", "ssh: 'NULL'", "ssh: '::1'", "ssh: 'fe80::'",
                                      "ssh: ssh://Me@n:22", "ssh: fe80::1%e0"});
    text += fmt::format("  '{}': {{{}}}\n", names[i],
                        i + 1 == names.size() ? pick({managed, "managed: false"}) : managed);
  }
  text += "links:\n";
  const std::size_t links = names.size() - 1 + random() % 5;
  for (std::size_t i = 1; i <= links; ++i) {
    const std::size_t b = i < names.size() ? i : 1 + random() % (names.size() - 1);
    const std::size_t a = i < names.size() ? i - 1 : random() % b;
    const std::string n = std::to_string(i);
    const auto port = [&](const std::string& guid) {
      const std::string hex = guid + n;
      return pick({n, "ibP" + n, "mlx4_0:" + n, "0x" + hex, "fe80::" + hex,
                   fmt::format("fe80:0:0:0:{}::", hex)});
    };
    text +=
        fmt::format("  - {{endpoints: ['{}:{}', '{}:{}']", names[a], port("a"), names[b],
                    port("b")) +
        pick({"", fmt::format(", id: {}", 200 - i),
              fmt::format(", id: {0}, addresses: [10.4.{1}.9/24, 10.4.{1}.1/24]", 9000 + i, i)}) +
        pick({"", ", mode: auto", ", mode: datagram"}) + pick({"", ", mtu: auto", ", mtu: 1500"}) +
        pick({"", "", ", sm: external"}) + "}\n";
  }
  return text;
}

TEST(Write, ReadsBackAsTheSamePlan) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const std::string text = random_topology(seed);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, text));
    const Plan plan = plan_of(text);
    ASSERT_EQ(plan_of(write_topology(plan)), plan);
  }
}

}  // namespace
}  // namespace mesh
