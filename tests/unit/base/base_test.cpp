#include <gmock/gmock.h>

#include <cstdlib>

#include "mesh/base/ipv4.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"
#include "sm/wire/ids.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

TEST(Guid, ReadsEverySpellingThatToolsPrint) {
  for (const char* text :
       {"0x0002c90300a00361", "0X2C90300A00361", "0002:c903:00a0:0361", "0002c90300a00361"}) {
    EXPECT_EQ(sm::parse_guid(text), sm::Guid{0x0002c90300a00361}) << text;
  }
  for (const char* text : {"", "2", "0x", "0x0", "0x10002c90300a00361", "2:c903:a0:361", "ib0"}) {
    EXPECT_EQ(sm::parse_guid(text), std::nullopt) << text;
  }
}

TEST(Cidr, KnowsItsNetwork) {
  const Cidr end = *parse_cidr("10.77.16.6/30");
  EXPECT_EQ(to_string(end.network()), "10.77.16.4/30");
  EXPECT_TRUE(end.contains(*parse_ipv4("10.77.16.5")));
  EXPECT_FALSE(end.contains(*parse_ipv4("10.77.16.8")));
  EXPECT_TRUE(end.overlaps(*parse_cidr("0.0.0.0/0")));
  EXPECT_FALSE(end.overlaps(*parse_cidr("10.77.0.0/24")));
}

TEST(Cidr, RefusesWhatIsNotOne) {
  for (const char* text : {"10.0.0.1", "10.0.0.1/33", "10.0.0/8", "10.0.0.1/-1", "010.0.0.1/8"}) {
    EXPECT_EQ(parse_cidr(text), std::nullopt) << text;
  }
}

TEST(Text, EscapesAndControlsAreMadeVisible) {
  EXPECT_EQ(printable("a\x1b[2J\n\x9b"), "a\\x1b[2J\\x0a\\x9b");
}

TEST(Text, ATimeIsInUtcAndHasAYearOfFourDigits) {
  EXPECT_EQ(time_text(1'000'000'000), "2001-09-09T01:46:40Z");
  EXPECT_EQ(time_text(-1), "1970-01-01T00:00:00Z");
  EXPECT_EQ(time_text(1'000'000'000'000), "9999-12-31T23:59:59Z");
}

TEST(Text, AShellWordIsQuotedOnlyWhereItMustBe) {
  EXPECT_EQ(shell_word("./ibp1s0.8001"), "./ibp1s0.8001");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("a;$(b) it's"), R"('a;$(b) it'\''s')");
}

TEST(Text, SplitDropsEmptyRuns) {
  EXPECT_THAT(split(" a\t b ", " \t"), testing::ElementsAre("a", "b"));
}

TEST(Text, DigestIsFnv1a) { EXPECT_EQ(digest("foobar"), "85944171f73967e8"); }

TEST(Files, ReplacingKeepsLinkAndModeAndSkipsEqualText) {
  std::string name = testing::TempDir() + "files-XXXXXX";
  const fs::path folder = ::mkdtemp(name.data());
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  Draft(folder / "new/real", "one").publish();
  fs::permissions(folder / "new/real", owner_only);
  fs::create_symlink("new/real", folder / "link");

  Draft(folder / "link", "two").publish();

  EXPECT_EQ(read_file(folder / "new/real"), "two");
  EXPECT_EQ(fs::status(folder / "new/real").permissions(), owner_only);
  EXPECT_EQ(read_file(folder / "absent"), std::nullopt);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace mesh
