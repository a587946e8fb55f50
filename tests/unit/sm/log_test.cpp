#include "sm/os/log.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>

#include "sm/daemon/reporter.hpp"
#include "tests/unit/sm/pair.hpp"

namespace sm::fake {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string stderr_of(const auto& action) {
  testing::internal::CaptureStderr();
  action();
  stop_log();
  ::unsetenv("JOURNAL_STREAM");
  return testing::internal::GetCapturedStderr();
}

void log_at_each_level() {
  log_debug("d{}", 1);
  log_info("i{}", 2);
  log_warning("w{}", "{}");
  log_error("e");
}

TEST(Log, IsSilentUntilStarted) { EXPECT_EQ(stderr_of(log_at_each_level), ""); }

TEST(Log, HasPlainLinesUnlessStderrIsTheJournal) {
  const std::string log = stderr_of([] {
    ::setenv("JOURNAL_STREAM", "1:1", 1);
    start_log(/*verbose=*/false);
    log_at_each_level();
  });
  EXPECT_EQ(log, "info: i2\nwarning: w{}\nerror: e\n");
}

TEST(Log, GivesTheJournalEachLinesPriority) {
  const std::string log = stderr_of([] {
    struct stat stream{};
    ::fstat(STDERR_FILENO, &stream);
    ::setenv("JOURNAL_STREAM", fmt::format("{}:{}", stream.st_dev, stream.st_ino).c_str(), 1);
    start_log(/*verbose=*/true);
    log_at_each_level();
  });
  EXPECT_EQ(log, "<7>debug: d1\n<6>info: i2\n<4>warning: w{}\n<3>error: e\n");
}

using Verbose = Pair;

TEST_F(Verbose, ShowsWhichWriteAPortRefuses) {
  int refusals = 1000;
  refuse_sets(refusals);
  const std::string log = stderr_of([&] {
    start_log(/*verbose=*/true);
    world.start(a);
    world.run_for(1s);
    Reporter("").report(a.sm->status(), Time(1h));
  });
  EXPECT_THAT(log, ContainsRegex(
                       "^[0-9:]{8}\\.[0-9]{3} debug: Get NodeInfo.0x0. of the own port: success"));
  EXPECT_THAT(log, HasSubstr("debug: discovering -> master: "));
  EXPECT_THAT(log, ContainsRegex("Set PortInfo[^\n]* of the far port [^\n]*LID 4, SM LID 3[^\n]*: "
                                 "refused, invalid field\n"));
  EXPECT_THAT(log, HasSubstr("warning: master: a port refuses its settings\n"));
}

TEST_F(Verbose, ShowsWhatBecomesOfEachSaRequest) {
  start_both();
  auto path = sa_request(IB_MAD_METHOD_GET, IB_MAD_ATTR_PATH_RECORD, 0xC,
                         ib_path_rec_t{.dgid = a.card.gid(), .sgid = b.card.gid()});
  const auto join = sa_request(IB_MAD_METHOD_SET, IB_MAD_ATTR_MCMEMBER_RECORD, 0x1, 0);
  const std::string log = stderr_of([&] {
    start_log(/*verbose=*/true);
    exchange(a, b, path);
    exchange(a, b, join);
    exchange(b, a, path);
    path.sm_key = 7;
    exchange(a, b, path);
  });
  EXPECT_THAT(log, HasSubstr("LID 4 asks Get PathRecord [mask 0xc, from fe80::b LID 0, to fe80::a "
                             "LID 0, P_Key 0x0000]: success, records 1\n"));
  EXPECT_THAT(log, ContainsRegex("Set MCMemberRecord [^\n]*: insufficient components"));
  EXPECT_THAT(log, HasSubstr("ignored, as this end is not master\n"));
  EXPECT_THAT(log, HasSubstr("ignored, as it has another SM_Key\n"));
}

}  // namespace
}  // namespace sm::fake
