// Scripts rely on these texts. Keys may be added to them, but never changed.
#include <gmock/gmock.h>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/json_output.hpp"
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
      .hosts = {std::nullopt,
                make_fault(Cause::Unreachable, {1}, with<"failure">("silent"), with<"fix">("ask"))},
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
      R"("medium":"infiniband","loss":0.25,"since":"2026-12-23T04:26:40Z","flaps":2,"drained":false,)"
      R"("rdma_detour":false},)"
      R"({"id":2,"state":"down","reason":"adoesnothavelink2;run`meshctlapplyFILE`",)"
      R"("endpoints":["a:2","b:2"],"rate":null,)"
      R"("mode":null,"mtu":null,"master":null,"traffic":null,)"
      R"("medium":"infiniband","loss":null,"since":null,"flaps":0,"drained":false,)"
      R"("rdma_detour":false}],)"
      R"("segments":[],"tested":false,"findings":[]})");
}

TEST(Formats, LinkStatesKeepTheirNames) {
  EXPECT_EQ(to_string(LinkState::Degraded), "degraded");
  EXPECT_EQ(to_string(LinkState::Miswired), "miswired");
  EXPECT_EQ(to_string(LinkState::Unknown), "unknown");
}

TEST(Formats, ApplyAndDestroyKeepTheirKeys) {
  EXPECT_EQ(without_spaces(result_json({{{"a", {"c"}}}, {"p"}, {"w"}, {"u"}})),
            R"({"changed":true,"changes":{"a":["c"]},"problems":["p"],"warnings":["w"],)"
            R"("unmanaged":["u"],"unmanaged_scripts":{}})");
  EXPECT_EQ(
      without_spaces(result_json({})),
      R"({"changed":false,"changes":{},"problems":[],"warnings":[],"unmanaged":[],"unmanaged_scripts":{}})");
}

TEST(Formats, DoctorKeepsItsKeys) {
  const Plan plan = read_topology("links: [[a:1, b:1]]", "t.yaml");
  Fault fault = make_fault(Cause::Unreachable, {0}, with<"failure">("m"), with<"fix">("f"));
  fault.consequences.push_back(make_fault(Cause::NoIpoib, {0, 0}, with<"fix">("g")));
  EXPECT_EQ(
      without_spaces(findings_json(plan, {.faults = {fault}})),
      R"({"findings":[{"code":"host-unreachable","severity":"error","host":"a","message":"m",)"
      R"("fix":"f","link":null,"consequences":[{"code":"ipoib-missing","severity":"error",)"
      R"("host":"a","message":"a:1hasnoIPoIBinterface","fix":"g","link":1}]}]})");
  EXPECT_EQ(without_spaces(findings_json(plan, {})), R"({"findings":[]})");
  EXPECT_EQ(to_string(Severity::Warning), "warning");
  EXPECT_EQ(to_string(Severity::Info), "info");
}

}  // namespace
}  // namespace mesh
