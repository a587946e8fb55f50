#include "mesh/model/host_plan.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "mesh/base/error.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

// Hosts hold files like this one, so it never changes.
std::string format_1() { return read_file(SOURCE_DIR "/tests/unit/plan/format-1.json").value(); }

HostPlan sample() {
  return {.mesh = read_topology(R"(
hosts: {a: {ssh: admin@192.0.2.12}, b: , nas: {managed: false}}
links: [[a:1, b:ib0], {endpoints: [b:2, nas:1], sm: external, mode: datagram, mtu: 2044}])",
                                "t.yaml"),
          .wiring = {{{sm::Guid{0xa1}, sm::Guid{0xb1}}, Mode::Connected, 65520},
                     {{sm::Guid{0xb2}, std::nullopt}, Mode::Datagram, 2044}},
          .self = 1,
          .digest = "0123456789abcdef"};
}

std::string refusal(const std::string& text) {
  try {
    decode_host_plan(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(HostPlan, Format1IsRead) { EXPECT_EQ(decode_host_plan(format_1()), sample()); }

TEST(HostPlan, Format3AddsThePacketLifetime) {
  HostPlan plan = sample();
  plan.mesh.packet_lifetime = 18;
  Json wanted = Json::parse(format_1());
  wanted.update({{"format", 3}, {"packet_lifetime", 18}});
  EXPECT_EQ(Json::parse(encode_host_plan(plan)), wanted);
  EXPECT_EQ(decode_host_plan(wanted.dump()), plan);
  wanted["packet_lifetime"] = 32;
  EXPECT_THAT(refusal(wanted.dump()), HasSubstr("\"packet_lifetime\" has an impossible"));
}

TEST(HostPlan, AttachmentsAreSeenFromTheHostsSide) {
  const HostPlan plan = sample();
  const auto own = attachments(plan);
  ASSERT_EQ(own.size(), 2);
  EXPECT_EQ(own[0].near.port, "ib0");
  EXPECT_EQ(own[0].far.host, 0);
  EXPECT_EQ(own[0].port, sm::Guid{0xb1});
  EXPECT_EQ(own[0].wiring.ports[1 - own[0].side], sm::Guid{0xa1});
  EXPECT_EQ(own[1].port, sm::Guid{0xb2});
  EXPECT_EQ(own[1].wiring.ports[1 - own[1].side], std::nullopt);
  EXPECT_EQ(own[1].wiring.mtu, 2044);
}

TEST(HostPlan, ANewerFormatAsksForAnUpgrade) {
  EXPECT_EQ(refusal(R"({"format": 4})"),
            "the plan is from a newer ibmesh: it has format 4, and this one reads up to 3; upgrade "
            "ibmesh on this host");
}

TEST(HostPlan, RefusesWhatIsNoPlan) {
  for (const std::string& text : {std::string{}, std::string{"[]"}, format_1().substr(0, 300),
                                  std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_THAT(refusal(text), HasSubstr("not a JSON object"));
  }
}

TEST(HostPlan, EveryValueIsNeededAndNoneTakesForeignText) {
  const Json sound = Json::parse(encode_host_plan(sample()));
  const Json leaves = sound.flatten();
  for (const auto& leaf : leaves.items()) {
    const Json::json_pointer at{leaf.key()};
    for (const char* text : {"a\n10.0.0.1 b", "-oProxyCommand=id", "a\"; b", "a/../b", "\x1b[2J"}) {
      Json damaged = sound;
      damaged[at] = text;
      EXPECT_THAT(refusal(damaged.dump()), HasSubstr(at.back() + "\" has an impossible")) << at;
    }
    Json damaged = sound;
    damaged[at.parent_pointer()].erase(at.back());
    EXPECT_THAT(refusal(damaged.dump()), HasSubstr("lacks \"" + at.back())) << at;
  }
}

TEST(HostPlan, RefusesABrokenInvariant) {
  const struct {
    const char *at, *value, *message;
  } cases[] = {
      {"/self", "3", "\"self\""},
      {"/self", "-1", "\"self\""},
      {"/hosts/1/address", "null", "own host is unmanaged"},
      {"/hosts/1/address", "\"127.0.0.1\"", "\"address\""},
      {"/hosts/1/address", "\"10.77.0.1\"", "overlaps"},
      {"/hosts/1/name", "\"a\"", "two addresses"},
      {"/host_network", "\"10.77.0.1/24\"", "\"host_network\""},
      {"/hosts/3", R"({"name": "c", "id": 4, "address": "10.77.0.4", "ssh": null})",
       "no link names c"},
      {"/links", "[]", "\"links\""},
      {"/links/0/id", "4294967297", "\"id\""},
      {"/links/1/mtu", "4093", "\"mtu\""},
      {"/links/0/endpoints/0/host", "3", "\"host\""},
      {"/links/0/endpoints/0/host", "1", "both ends"},
      {"/links/0/endpoints/0/host", "2", "cabled twice"},
      {"/links/0/endpoints/0/lid", "2", "one LID"},
      {"/links/0/endpoints/0/lid", "null", "\"lid\""},
      {"/links/0/endpoints/1/guid", "null", "\"guid\""},
      {"/links/0/endpoints/1/guid", "\"0xb2\"", "two cables"},
      {"/links/0/endpoints/1/address", "\"10.77.16.9/30\"", "one subnet"},
  };
  for (const auto& c : cases) {
    Json damaged = Json::parse(format_1());
    damaged[Json::json_pointer{c.at}] = Json::parse(c.value);
    EXPECT_THAT(refusal(damaged.dump()), HasSubstr(c.message)) << c.at << " = " << c.value;
  }
}

}  // namespace
}  // namespace mesh
