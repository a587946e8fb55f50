#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "sm/daemon/arguments.hpp"
#include "sm/daemon/reporter.hpp"
#include "sm/os/log.hpp"
#include "sm/os/mad_port.hpp"

namespace sm {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::variant<Settings, Exit> parse(std::vector<const char*> words) {
  words.insert(words.begin(), "mesh-sm");
  return parse_arguments(static_cast<int>(words.size()), const_cast<char* const*>(words.data()));
}

TEST(Arguments, AllAreTaken) {
  const auto settings = std::get<Settings>(
      parse({"--guid", "0002:c903:00a0:0361", "--lid", "010", "--peer-lid=0x10", "--subnet-prefix",
             "0xfec0000000000002", "--priority", "0", "--sm-key", "0xffffffffffffffff", "--verbose",
             "--packet-lifetime", "31"}));
  EXPECT_EQ(settings.guid, Guid{0x2c90300a00361});
  EXPECT_EQ(settings.lid, Lid::unicast(10));
  EXPECT_EQ(settings.peer_lid, Lid::unicast(16));
  EXPECT_EQ(settings.prefix, SubnetPrefix{0xfec0000000000002});
  EXPECT_EQ(settings.priority, 0);
  EXPECT_EQ(settings.sm_key, UINT64_MAX);
  EXPECT_EQ(settings.packet_lifetime, 31);
  EXPECT_TRUE(settings.verbose);
}

TEST(Arguments, EachEarlyEndSaysWhy) {
  const struct {
    std::vector<const char*> words;
    int status;
    const char* text;
  } cases[] = {
      {{"--help"}, 0, "mesh-sm --guid 0x"},
      {{"--version"}, 0, "mesh-sm "},
      {{}, 2, "--guid is required"},
      {{"--guid", "1"}, 2, "--guid: expected a port GUID"},
      {{"--guid", "0x1", "--lid", "49152"}, 2, "--lid: expected a LID from 1 to 49151"},
      {{"--guid", "0x1", "--peer-lid", "0"}, 2, "--peer-lid: expected a LID"},
      {{"--guid", "0x1", "--lid", "1", "--peer-lid", "1"}, 2, "must differ"},
      {{"--guid", "0x1", "--priority", "16"}, 2, "from 0 to 15"},
      {{"--guid", "0x1", "--packet-lifetime", "32"}, 2, "--packet-lifetime: expected an exponent"},
      {{"--guid", "0x1", "--sm-key", "-1"}, 2, "--sm-key: expected"},
      {{"--guid", "0x1", "--subnet-prefix", "0xff12000000000000"}, 2, "a unicast prefix"},
      {{"--guid", "0x1", "--sweep"}, 2, "--sweep"},
      {{"0x1"}, 2, "unknown argument 0x1"},
      {{"--guid", "0x1", "--lid"}, 2, "--lid needs a value"},
  };
  for (const auto& c : cases) {
    const auto early = std::get<Exit>(parse(c.words));
    EXPECT_EQ(early.status, c.status) << c.text;
    EXPECT_THAT(early.text, HasSubstr(c.text));
  }
}

TEST(Flood, OnlyAFullBatchIsShedAndNeverOfItsResponses) {
  const Packet request = encode(Query{End::Peer, IB_MAD_ATTR_SM_INFO}, 1, 0);
  Packet response = request;
  response.bytes[offsetof(ib_mad_t, method)] = IB_MAD_METHOD_GET_RESP;
  Packet timeout = request;
  timeout.timed_out = true;
  Packet sa_request = request;
  sa_request.bytes[offsetof(ib_mad_t, mgmt_class)] = IB_MCLASS_SUBN_ADM;

  const auto kept = [](const Packet& packet, std::size_t count) {
    return shed_flood(std::vector(count, packet)).size();
  };
  EXPECT_EQ(kept(request, kBatch), 8U);
  EXPECT_EQ(kept(response, kBatch), kBatch);
  EXPECT_EQ(kept(timeout, kBatch), kBatch);
  EXPECT_EQ(kept(sa_request, kBatch), 0U);
  EXPECT_EQ(kept(sa_request, kBatch - 1), kBatch - 1);
}

TEST(Reporter, TheFileFollowsEveryChangeButTheLogIsRationed) {
  std::string directory = testing::TempDir() + "mesh-sm-XXXXXX";
  ASSERT_NE(mkdtemp(directory.data()), nullptr);
  Reporter reporter(directory);
  testing::internal::CaptureStderr();
  start_log(/*verbose=*/false);
  for (unsigned n = 1; n <= 200; ++n) reporter.report({Role::Standby, "flapping", n}, Time(1h));
  const Status last{Role::Master, "the link is Active", 200};
  reporter.report(last, Time(1h));
  std::stringstream file;
  file << std::ifstream(directory + "/status").rdbuf();
  reporter.report(last, Time(1h + 10s));
  stop_log();
  const std::string log = testing::internal::GetCapturedStderr();
  std::filesystem::remove_all(directory);

  EXPECT_EQ(file.str(), "role=master\nreason=the link is Active\nfailovers=200\n");
  EXPECT_EQ(std::ranges::count(log, '\n'), 61);
  EXPECT_THAT(log, testing::EndsWith("info: master: the link is Active\n"));
}

}  // namespace
}  // namespace sm
