// What earlier releases stored opens whole. The samples are the output of those releases' own
// writers, at commits 326a633 (0.1.0) and 257ffe4 (0.2.0), and never change.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <functional>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/network/ledger.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/drains_file.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/protocol/report.hpp"
#include "mesh/takeover/displacement.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

constexpr const char* kReleases[] = {"0.1.0", "0.2.0"};

std::string stored(std::string_view release, std::string_view file) {
  return read_file(fmt::format(SOURCE_DIR "/tests/unit/formats/stored-{}/{}", release, file))
      .value();
}

Cidr cidr(const char* text) { return parse_cidr(text).value(); }

// Today's writer may add keys and raise the format, but must say all that the sample did.
void expect_nothing_lost(const std::string& sample, const std::string& rewritten) {
  using Json = nlohmann::json;
  for (const Json& change : Json::diff(Json::parse(sample), Json::parse(rewritten))) {
    EXPECT_TRUE(change.at("op") == "add" || change.at("path") == "/format") << change;
  }
}

TEST(Stored, ATopologyKeepsItsTextAndSoItsDigest) {
  for (const char* release : kReleases) {
    const std::string text = stored(release, "topology.yaml");
    EXPECT_EQ(write_topology(read_topology(text, release)), text);
    EXPECT_EQ(decode_host_plan(stored(release, "plan.json")).digest, digest(text));
  }
}

TEST(Stored, APlanSaysWhatItsTopologyDoes) {
  for (const char* release : kReleases) {
    const std::string text = stored(release, "plan.json");
    const HostPlan plan = decode_host_plan(text);
    Plan wanted = read_topology(stored(release, "topology.yaml"), release);
    wanted.routing =
        Routing::Bird;  // The ring of 0.2.0 has it by `auto`, and keeps it until `apply`.
    EXPECT_EQ(plan.mesh, wanted) << release;
    EXPECT_EQ(plan.mesh.packet_lifetime, 16);
    EXPECT_EQ(plan.self, 1);
    EXPECT_EQ(plan.wiring.front(),
              (Wiring{{sm::Guid{0xa1}, sm::Guid{0xb1}}, Mode::Connected, 9000}));
    EXPECT_EQ(plan.wiring.back(), (Wiring{{sm::Guid{0xb2}, std::nullopt}, Mode::Datagram, 2044}));
    expect_nothing_lost(text, encode_host_plan(plan));
  }
}

TEST(Stored, ALedgerKeepsAllThatWasFound) {
  Ledger wanted{
      {"0x00000000000000b1",
       {true, 2044, Mode::Datagram, {{"forwarding", 0}, {"rp_filter", 1}}, {cidr("10.2.0.34/30")}}},
      {"0x00000000000000b2", {false, 65520, Mode::Connected, {}, {}, {cidr("10.3.0.0/31")}}}};
  EXPECT_EQ(decode_ledger(stored("0.1.0", "ledger.json")), wanted);
  EXPECT_THAT(encode_ledger(wanted), testing::HasSubstr("\"format\": 2"));

  wanted["0c:42:a1:00:00:01"] = {
      true, 1500, std::nullopt, {{"arp_filter", 0}}, {cidr("10.2.0.5/30")}};
  wanted["host"].sysctls["fib_multipath_hash_policy"] = 2;
  EXPECT_EQ(decode_ledger(stored("0.2.0", "ledger.json")), wanted);
  expect_nothing_lost(stored("0.2.0", "ledger.json"), encode_ledger(wanted));
}

TEST(Stored, ATakeOverRecordKeepsAllThatIsToBePutBack) {
  const Displacement wanted{
      .edits = {{"/etc/network/interfaces", "auto ib0\niface ib0 inet static",
                 "iface ib0 inet manual"},
                {"/etc/systemd/network/00-ibmesh-ib1.network", "", "[Link]\nUnmanaged=yes"}},
      .stopped_units = {"opensm.service"},
      .reloaded_units = {"systemd-networkd.service"},
      .addresses = {{"lo", cidr("192.168.9.9/32")},
                    {"ib0", cidr("10.2.0.200/32"), parse_ipv4("10.2.0.201")}},
      .routes = {{"ib0",
                  {.table = 200,
                   .destination = cidr("10.1.0.7/32"),
                   .metric = 50,
                   .protocol = RTPROT_STATIC,
                   .gateway = parse_ipv4("10.2.0.33"),
                   .source = parse_ipv4("192.168.9.9"),
                   .mtu = 2044,
                   .onlink = true}},
                 {"",
                  {.destination = cidr("10.1.0.0/24"),
                   .type = RTN_BLACKHOLE,
                   .scope = RT_SCOPE_LINK,
                   .protocol = RTPROT_BOOT}}}};
  for (const char* release : kReleases) {
    EXPECT_EQ(decode_displacement(stored(release, "taken-over.json")), wanted) << release;
    expect_nothing_lost(stored(release, "taken-over.json"), encode_displacement(wanted));
  }
}

TEST(Stored, DrainsStayDrained) {
  const Drains wanted{
      3, {{{"a", "b"}, 9, {"a:1", "b:mlx4_0/2"}, 1'798'000'000}, {{"c"}, 0, {}, 1'798'000'060}}};
  EXPECT_EQ(decode_drains(stored("0.2.0", "drains.json")), wanted);
  expect_nothing_lost(stored("0.2.0", "drains.json"), encode_drains(wanted));
}

// Only a damaged file may be written over, so the two must not be mixed up.
TEST(Stored, EachReaderTellsANewerFileFromADamagedOne) {
  const std::function<void(std::string_view)> readers[] = {
      decode_host_plan, decode_ledger, decode_displacement, decode_drains, decode_report};
  for (const auto& read : readers) {
    EXPECT_THROW(read(R"({"format": 99})"), NewerFormat);
    EXPECT_THROW(read(R"({"format": 4294967297})"), NewerFormat);
    for (const char* text :
         {"", "[]", "{}", R"({"format": 1)", R"({"format": 0})", R"({"format": -1})",
          R"({"format": "1"})", R"({"format": 1, "links": 5})"}) {
      EXPECT_THAT([&] { read(text); },
                  testing::ThrowsMessage<Error>(testing::HasSubstr(" is damaged: ")))
          << text;
    }
  }
}

}  // namespace
}  // namespace mesh
