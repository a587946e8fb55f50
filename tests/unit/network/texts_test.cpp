#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/network/backoff.hpp"
#include "mesh/network/hosts_file.hpp"
#include "mesh/network/ledger.hpp"
#include "mesh/protocol/report.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kBegin = "# BEGIN ibmesh: meshd rewrites all lines up to END";
const std::string kBlock = kBegin + "\n10.77.0.1\ta-ib\n# END ibmesh\n";

TEST(HostsFile, TheBlockComesAndGoesLeavingEveryOtherByte) {
  ASSERT_EQ(hosts_block({{.hosts = {{"a", 1, parse_ipv4("10.77.0.1")}}, .suffix = "-ib"}}), kBlock);
  const std::pair<std::string, std::string> cases[] = {
      {"", kBlock},
      {"127.0.0.1 localhost\n\n", "127.0.0.1 localhost\n\n" + kBlock},
      {"::1 one\r\n::2 unfinished", "::1 one\r\n" + kBlock + "::2 unfinished"},
      {"::2 unfinished", kBlock + "::2 unfinished"},
  };
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(with_hosts_block(before, kBlock), after);
    EXPECT_EQ(with_hosts_block(after, kBlock), after);
    EXPECT_EQ(with_hosts_block(after, ""), before);
  }
}

TEST(HostsFile, ADamagedBlockCostsNoLineOfAnyoneElses) {
  const std::pair<std::string, std::string> cases[] = {
      {"x\n" + kBegin + "\r\nold\r\n# END ibmesh \r\ny\n", "x\n" + kBlock + "y\n"},
      {kBlock + "x\n" + kBlock, kBlock + "x\n"},
      {kBegin + "\nx\n", kBlock + "x\n"},
      {kBegin + "\nx\n" + kBlock, kBlock + "x\n"},
      {"x\n# END ibmesh\ny\n", "x\ny\n" + kBlock},
  };
  for (const auto& [before, after] : cases) EXPECT_EQ(with_hosts_block(before, kBlock), after);
}

TEST(Report, FormatOneStaysReadable) {
  const std::string text =
      R"({"format":1,"links":[{"demotions":2,"health":"no-carrier","id":7}],"plan_digest":"d",)"
      R"("problems":["p"]})"
      "\n";
  const MeshdReport report{"d", {{7, LinkHealth::NoCarrier, 2}}, {"p"}};
  EXPECT_EQ(decode_report(text), report);
  EXPECT_EQ(decode_report(encode_report(report)), report);
  EXPECT_THAT([] { decode_report(R"({"format":2})"); }, ThrowsMessage<Error>(HasSubstr("newer")));
  EXPECT_THROW(decode_report("[1"), Error);
}

TEST(Ledger, FormatOneStaysReadable) {
  const LedgerEntry entry{
      true, 2044, Mode::Datagram, {{"rp_filter", 1}}, {*parse_cidr("10.77.16.1/30")}, {}};
  EXPECT_EQ(decode_ledger(R"({"format": 1, "interfaces": {"0x0002c90300a00361": {"up": true,
      "mtu": 2044, "mode": "datagram", "sysctls": {"rp_filter": 1}, "added": ["10.77.16.1/30"],
      "adopted": []}}})"),
            (Ledger{{"0x0002c90300a00361", entry}}));
  EXPECT_THAT([] { decode_ledger(R"({"format":3})"); }, ThrowsMessage<Error>(HasSubstr("newer")));
  EXPECT_THAT([] { decode_ledger(""); }, ThrowsMessage<Error>(HasSubstr("is damaged")));
}

TEST(Backoff, ARepairThatIsUndoneWaitsLongerEachTimeUntilItLasts) {
  Backoff backoff;
  Backoff::Time now;
  for (const auto wait : {0s, 0s, 1s, 2s, 4s, 8s, 16s, 32s, 32s}) {
    backoff.note("fix it", now, "", false);
    EXPECT_FALSE(backoff.allows("fix it", now + wait - 1ms));
    EXPECT_TRUE(backoff.allows("fix another", now));
    now += wait;
    backoff.expire(now);
    EXPECT_TRUE(backoff.allows("fix it", now));
  }
  EXPECT_THAT(backoff.excuse("fix it"), HasSubstr("something keeps undoing it"));
  backoff.expire(now += 11s);
  backoff.note("fix it", now, "", false);
  EXPECT_TRUE(backoff.allows("fix it", now));
}

TEST(Backoff, NewsOfACableReleasesRoutesAndFailuresButEndsNoTugOfWar) {
  Backoff backoff;
  for (int i = 0; i < 3; ++i) {
    backoff.note("add a route", {}, "", true);
    backoff.note("set the MTU", {}, "Invalid argument", false);
    backoff.note("set it up", {}, "", false);
  }
  EXPECT_EQ(backoff.excuse("set the MTU"), "cannot set the MTU: Invalid argument");
  backoff.forgive();
  EXPECT_TRUE(backoff.allows("add a route", {}));
  EXPECT_TRUE(backoff.allows("set the MTU", {}));
  EXPECT_FALSE(backoff.allows("set it up", {}));
}

}  // namespace
}  // namespace mesh
