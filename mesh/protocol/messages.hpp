// What meshctl asks of the agent on each host, and the replies. Each message is one line:
//   ibmesh <format> <kind> <JSON>
// Both ends must speak the same format, so any change to a message raises its number.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mesh/base/error.hpp"
#include "mesh/model/evidence.hpp"
#include "mesh/model/facts.hpp"
#include "mesh/model/history.hpp"
#include "mesh/model/outcome.hpp"
#include "mesh/model/speed.hpp"

namespace mesh {

namespace reply {

struct Failure {
  std::string message;
};

struct Facts {
  HostFacts facts;
};

struct Examined {
  Evidence evidence;
};

struct Done {
  Outcome outcome;
};

struct Routes {
  bool have_settled = false;
};

struct History {
  std::vector<Episode> episodes;
  bool time_is_bad = false;
  std::int64_t now = 0;  // By the host's clock, as the episodes' times are.
};

struct Counts {
  std::int64_t milliseconds = 0;  // From any start.
  std::vector<LinkBytes> links;
};

struct Equipment {
  bool iperf3 = false;
  bool perftest = false;
  std::vector<Card> slots;
  bool binds_to_devices = false;  // Its iperf3.
};

struct Measured {
  Measurement measurement;
};

}  // namespace reply

// The reply is Done, unless the request names another.
namespace request {

// Shows that the agent runs and speaks our format.
struct Hello {};

struct Survey {
  using Reply = reply::Facts;
  bool load_modules = false;
  bool try_traffic = false;
  bool list_uses = false;
  bool with_ethernet = false;  // Else such ports are listed only if the host's plan has any.
  bool with_states = false;
};

// Opens a roll call of Ethernet ports, of which the next survey tells. The request after that ends
// it. With `wake` it needs the lock.
struct Listen {
  std::uint64_t round = 0;
  std::vector<std::string> ports;  // As the file spells them. The mesh's own always take part.
  bool every_port = false;
  bool wake = false;
};

// Once all hosts listen.
struct Call {};

// For `doctor`: it takes seconds.
struct Examine {
  using Reply = reply::Examined;
  bool with_ethernet = false;
};

// Held until the connection ends or falls idle. Every request that changes the host needs it.
struct Lock {};

// Changes nothing if there are problems.
struct Commit {
  HostPlan plan;
  bool take_over = false;
  bool dry_run = true;
};

// Keeps traffic off the cables in these ports, and no others, until the connection ends. The reply
// comes once the routes have settled, or after a bounded time.
struct Hold {
  using Reply = reply::Routes;
  std::set<PortId> ports;
};

// A commit only disables a BIRD that is no longer needed, as the other hosts may still route by it.
struct StopBird {};

struct SetDrains {
  Drains drains;
};

// Has the host's subnet managers impose the planned LIDs and prefixes on Active links.
struct Renumber {};

// Once that is done: a neighbour's IPoIB address holds the prefix, and RDMA refuses an old one.
struct ForgetArp {};

struct Destroy {
  bool dry_run = false;
};

struct Recall {
  using Reply = reply::History;
  std::string since;  // As journalctl takes it. Empty: all that the journal holds.
  // Instead: those that last beyond that time, each by itself. One below 0 counts back from now.
  std::optional<std::int64_t> after;
};

// The bytes that its links have carried.
struct Count {
  using Reply = reply::Counts;
};

// What the host has for a speed test.
struct Equip {
  using Reply = reply::Equipment;
};

// The test runs until the next request, or the end of the connection.
struct StartTest {
  SpeedTest test;
};

// For the end that sends.
struct EndTest {
  using Reply = reply::Measured;
};

}  // namespace request

template <typename Question>
struct ReplyTo : std::type_identity<reply::Done> {};
template <typename Question>
  requires requires { typename Question::Reply; }
struct ReplyTo<Question> : std::type_identity<typename Question::Reply> {};

using Request = std::variant<request::Hello, request::Survey, request::Examine, request::Lock,
                             request::Commit, request::Hold, request::StopBird, request::Renumber,
                             request::ForgetArp, request::Destroy, request::Listen, request::Call,
                             request::SetDrains, request::Recall, request::Count, request::Equip,
                             request::StartTest, request::EndTest>;
using Reply =
    std::variant<reply::Failure, reply::Facts, reply::Examined, reply::Done, reply::Routes,
                 reply::History, reply::Counts, reply::Equipment, reply::Measured>;

// False for whatever else a login may print.
bool is_message(std::string_view line);

std::string encode_request(const Request& request);
std::string encode_reply(const Reply& reply);

// The other end speaks another format.
class OtherRelease : public Error {
 public:
  using Error::Error;
};

// These throw Error. The other side is not trusted: all its text comes out printable, and a plan is
// validated.
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

// The line that answers a request's line. One that cannot be read is answered with a failure in
// its own format, since that one kind of message is the same in all.
std::string answer_line(std::string_view line, const std::function<Reply(const Request&)>& answer);

}  // namespace mesh
