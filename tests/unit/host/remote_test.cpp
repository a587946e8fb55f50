#include <gmock/gmock.h>

#include "mesh/base/text.hpp"
#include "mesh/meshctl/ssh/child_session.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A shell script in the place of ssh and the agent.
ChildSession session_with(const std::string& script) {
  return ChildSession{{{"sh", "-c", script}, "admin@b"}};
}

TEST(Messages, APlanArrivesWhole) {
  const HostPlan plan{.mesh = read_topology("links: [[a:1, b:1]]", "t.yaml"),
                      .wiring = {{{sm::Guid{0xf452140300a00361}}}},
                      .digest = digest("t")};
  const Request request = decode_request(encode_request(request::Commit{plan, true, false}));
  EXPECT_EQ(std::get<request::Commit>(request).plan, plan);
  EXPECT_TRUE(std::get<request::Commit>(request).take_over);
}

TEST(Messages, AHostsTextCannotSteerTheTerminal) {
  const Port port{.device = "\x1b[2J",
                  .medium = InfinibandFacts{.far = Firmware{.description = "a\nb\xff"}}};
  const Reply reply = decode_reply(encode_reply(reply::Facts{{.ports = {port}}}));
  const Port& received = std::get<reply::Facts>(reply).facts.ports.at(0);
  EXPECT_EQ(received.device, "\\x1b[2J");
  EXPECT_EQ(received.infiniband()->far->description, "a\\x0ab\\xef\\xbf\\xbd");
}

TEST(Messages, AnotherReleaseIsRefusedInWordsThatItCanRead) {
  const auto unreached = [](const Request&) -> Reply { throw std::logic_error("it was served"); };
  for (const std::string mark : {"ibmesh 1", "ibmesh 3"}) {
    EXPECT_THAT(answer_line(mark + R"( destroy {"dry_run":true})", unreached),
                testing::MatchesRegex(
                    mark + R"( failure \{"message":"it runs another release.*--local"\}.)"));
    EXPECT_THROW(decode_reply(mark + R"( failure {"message":"m"})"), OtherRelease);
  }
}

// Were it to take its default, a renamed `dry_run` would destroy a host.
TEST(Messages, NoKeyMayBeMissing) {
  EXPECT_THAT([] { decode_request("ibmesh 2 destroy {}"); },
              ThrowsMessage<Error>(HasSubstr("dry_run")));
}

TEST(Messages, WhatCannotBeReadIsRefusedWithACause) {
  const std::pair<std::string, const char*> cases[] = {
      {encode_reply(reply::Facts{{.ports = {{.medium = EthernetFacts{sm::Guid{1}}}}}}),
       "no interface"},
      {"ibmesh 2 gossip {}", "does not know"},
      {"ibmesh 2 done {", "malformed"},
      {R"(ibmesh 2 facts {"facts":{"ports":7}})", "malformed"},
      {R"(ibmesh 2 facts {"facts":{"version":"","host_name":"","ports":[],"plan":"{}"}})", "plan"},
      {"ibmesh 2 done " + std::string(100000, '['), "too deeply"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { decode_reply(each.first); }, ThrowsMessage<Error>(HasSubstr(each.second)));
  }
}

TEST(Session, SkipsWhatTheLoginPrints) {
  ChildSession session = session_with("echo 'ibmesh is on this host'; read -r _; echo " +
                                      shell_word(encode_reply(reply::Done{{.changes = {"x"}}})));
  EXPECT_THAT(session.ask(request::Hello{}).outcome.changes, testing::ElementsAre("x"));
}

TEST(Session, EachWayToFailNamesItsFix) {
  const std::pair<const char*, const char*> cases[] = {
      {"echo 'Permission denied (publickey).' >&2; exit 255", "ssh-copy-id admin@b"},
      {"echo 'Host key verification failed.' >&2; exit 255", "host key is unknown"},
      {R"(printf 'No route\033c' >&2; exit 255)", "is unreachable (No route\\x1bc)"},
      {R"(echo 'ibmesh 1 failure {"message":"newer"}')", "install the same version"},
      {"exit 127", "ibmesh is not installed"},
      {"echo 'sudo: a password is required' >&2; exit 1", "NOPASSWD"},
      {R"(echo 'ibmesh 2 failure {"message":"locked"}')", "locked"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { session_with(each.first).ask(request::Hello{}); },
                ThrowsMessage<std::runtime_error>(HasSubstr(each.second)));
  }
}

TEST(Session, OnlyALoginThatWasNeverHeardIsTriedAgain) {
  const std::string hung_up = "kex_exchange_identification: Connection closed by remote host\r\n";
  EXPECT_TRUE(was_turned_away(255, "Connection closed by 192.0.2.11 port 22\r\n"));
  EXPECT_TRUE(was_turned_away(255, hung_up));
  EXPECT_FALSE(was_turned_away(255, "channel 0: open failed: connect failed\r\n" + hung_up));
  EXPECT_FALSE(was_turned_away(255, "Connection to b closed by remote host.\r\n"));
}

TEST(Session, TheDestinationIsNeverAnOption) {
  const Command command = over_ssh("b", 5s).command;
  EXPECT_THAT(Command(command.end() - 3, command.end()),
              testing::ElementsAre("--", "b", testing::EndsWith(" meshctl agent")));
}

TEST(Session, AHostAtAnotherAddressMustShowItsUsualKey) {
  const auto options = [](const std::vector<std::string>& settings, const std::string& jump) {
    return at_address(over_ssh("b", 5s), settings, *parse_ipv4("10.77.0.2"), jump).command;
  };
  EXPECT_THAT(
      options({"hostname b.lan", "port 22"}, ""),
      testing::IsSupersetOf({"HostName=10.77.0.2", "HostKeyAlias=b.lan", "ProxyJump=none"}));
  EXPECT_THAT(options({"hostname b.lan", "port 2222"}, "me@a"),
              testing::IsSupersetOf({"HostKeyAlias=[b.lan]:2222", "ProxyJump=me@a"}));
  EXPECT_THAT(options({"hostname b.lan", "hostkeyalias own"}, ""),
              testing::Contains("HostKeyAlias=own"));
}

TEST(Child, TakesMoreThanAPipeHoldsAndGivesUpAtTheDeadline) {
  const std::string line(std::size_t{4} << 20, 'x');
  Child cat{{"cat"}};
  cat.queue_input(line + '\n');
  EXPECT_TRUE(cat.read_line(deadline_in(1min)) == line);
  EXPECT_THROW(cat.read_line(deadline_in(10ms)), std::system_error);
  EXPECT_EQ(cat.finish(), 0);
}

}  // namespace
}  // namespace mesh
