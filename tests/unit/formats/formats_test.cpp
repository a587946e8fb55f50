// Scripts and other releases rely on these texts. Keys may be added to them, but never changed.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/messages.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

std::string without_spaces(std::string json) {
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  return json;
}

TEST(Formats, StatusKeepsItsKeys) {
  const Plan plan = read_topology("links: [[a:1, b:1], [a:2, b:2]]", "t.yaml");
  const Judgement status{
      .hosts = {std::nullopt, make_fault(Cause::Unreachable, {1}, {"silent", "ask"})},
      .links = {{.state = LinkState::Up,
                 .rate = "FDR",
                 .mode = Mode::Connected,
                 .mtu = 65520,
                 .master = 0,
                 .traffic = Hop{0, 1},
                 .loss = 0.25,
                 .since = 1'798'000'000,
                 .flaps = 2},
                {.state = LinkState::Down, .reason = make_fault(Cause::NotApplied, {0, 1})}}};
  EXPECT_EQ(
      without_spaces(status_json(plan, status)),
      R"({"healthy":false,"hosts":[{"name":"a","problem":null,"drained":false},)"
      R"({"name":"b","problem":"silent;ask","drained":false}],"links":[)"
      R"({"id":1,"state":"up","reason":"","endpoints":["a:1","b:1"],"rate":"FDR",)"
      R"("mode":"connected","mtu":65520,"master":"a","traffic":"direct",)"
      R"("medium":"infiniband","loss":0.25,"since":"2026-12-23T04:26:40Z","flaps":2,"drained":false},)"
      R"({"id":2,"state":"down","reason":"adoesnothavelink2;run`meshctlapplyFILE`",)"
      R"("endpoints":["a:2","b:2"],"rate":null,)"
      R"("mode":null,"mtu":null,"master":null,"traffic":null,)"
      R"("medium":"infiniband","loss":null,"since":null,"flaps":0,"drained":false}],)"
      R"("tested":false,"findings":[]})");
}

TEST(Formats, LinkStatesKeepTheirNames) {
  EXPECT_EQ(to_string(LinkState::Degraded), "degraded");
  EXPECT_EQ(to_string(LinkState::Miswired), "miswired");
  EXPECT_EQ(to_string(LinkState::Unknown), "unknown");
}

TEST(Formats, ApplyAndDestroyKeepTheirKeys) {
  EXPECT_EQ(without_spaces(result_json({{{"a", {"c"}}}, {"p"}, {"w"}, {"u"}})),
            R"({"changed":true,"changes":{"a":["c"]},"problems":["p"],"warnings":["w"],)"
            R"("unmanaged":["u"]})");
  EXPECT_EQ(without_spaces(result_json({})),
            R"({"changed":false,"changes":{},"problems":[],"warnings":[],"unmanaged":[]})");
}

TEST(Formats, DoctorKeepsItsKeys) {
  const Plan plan = read_topology("links: [[a:1, b:1]]", "t.yaml");
  Fault fault = make_fault(Cause::Unreachable, {0}, {"m", "f"});
  fault.consequences.push_back(make_fault(Cause::NoIpoib, {0, 0}, {"g"}));
  EXPECT_EQ(
      without_spaces(findings_json(plan, {.faults = {fault}})),
      R"({"findings":[{"code":"host-unreachable","severity":"error","host":"a","message":"m",)"
      R"("fix":"f","link":null,"consequences":[{"code":"ipoib-missing","severity":"error",)"
      R"("host":"a","message":"a:1hasnoIPoIBinterface","fix":"g","link":1}]}]})");
  EXPECT_EQ(without_spaces(findings_json(plan, {})), R"({"findings":[]})");
  EXPECT_EQ(to_string(Severity::Warning), "warning");
  EXPECT_EQ(to_string(Severity::Info), "info");
}

// An unknown key is ignored, so a renamed `dry_run` would have another release destroy a host.
TEST(Formats, RequestsOfFormatOneAreRead) {
  const std::pair<std::string, Request> samples[] = {
      {"hello {}", request::Hello{}},
      {R"(survey {"load_modules":true})", request::Survey{.load_modules = true}},
      {"examine {}", request::Examine{}},
      {"lock {}", request::Lock{}},
      {"renumber {}", request::Renumber{}},
      {R"(prove {"detours":true,"host_ids":[2],"link_ids":[1]})", request::Prove{{1}, {2}, true}},
      {R"(destroy {"dry_run":true})", request::Destroy{.dry_run = true}}};
  for (const auto& [text, meaning] : samples) {
    EXPECT_EQ(encode_request(decode_request("ibmesh 1 " + text)), encode_request(meaning));
  }
  EXPECT_THAT(encode_request(request::Commit{{.mesh = read_topology("links: [[a:1, b:1]]", "t"),
                                              .wiring = {{{sm::Guid{1}}}}}}),
              testing::MatchesRegex(
                  R"(ibmesh 1 commit \{"dry_run":true,"plan":".*","take_over":false\}.)"));
}

// Each line has every key, so one that is renamed or dropped does not come back. Keys may be new.
TEST(Formats, RepliesOfFormatOneAreReadWhole) {
  const std::string samples = read_file(SOURCE_DIR "/tests/unit/formats/replies-1.txt").value();
  const auto lines = split(samples, "\n");
  EXPECT_EQ(lines.size(), std::variant_size_v<Reply>);
  for (const auto line : lines) {
    const std::string again = encode_reply(decode_reply(line));
    const std::size_t body = line.find('{');
    ASSERT_EQ(again.substr(0, body), line.substr(0, body));
    const auto changes = nlohmann::json::diff(nlohmann::json::parse(line.substr(body)),
                                              nlohmann::json::parse(again.substr(body)));
    for (const auto& change : changes) EXPECT_EQ(change.at("op"), "add") << change;
  }
}

}  // namespace
}  // namespace mesh
