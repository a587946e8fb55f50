#include "mesh/protocol/messages.hpp"

#include <fmt/format.h>

#include "mesh/base/json.hpp"
#include "mesh/base/text.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/protocol/stored_json.hpp"
#include "mesh/takeover/displacement_json.hpp"

using nlohmann::json;

// A plan travels in its stored form, so that it has one reader.
template <>
struct nlohmann::adl_serializer<mesh::HostPlan> {
  static void to_json(json& out, const mesh::HostPlan& plan) { out = encode_host_plan(plan); }
  static void from_json(const json& in, mesh::HostPlan& plan) {
    plan = mesh::decode_host_plan(in.get<std::string>());
  }
};

template <>
struct nlohmann::adl_serializer<mesh::PortId>
    : mesh::TextSerializer<mesh::PortId, mesh::parse_port_id> {};
template <>
struct nlohmann::adl_serializer<mesh::MacAddress>
    : mesh::TextSerializer<mesh::MacAddress, mesh::parse_mac> {};
template <>
struct nlohmann::adl_serializer<mesh::EventKind>
    : mesh::TextSerializer<mesh::EventKind, mesh::parse_event_kind> {};

namespace mesh {

#define IBMESH_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
#define IBMESH_KIND(kind, Type) \
  static constexpr std::string_view kind_of(std::type_identity<Type>) { return kind; }
#define IBMESH_MESSAGE(kind, Type, ...) IBMESH_KIND(kind, Type) IBMESH_FIELDS(Type, __VA_ARGS__)
#define IBMESH_EMPTY_MESSAGE(kind, Type)                                \
  IBMESH_KIND(kind, Type)                                               \
  static void to_json(json& out, const Type&) { out = json::object(); } \
  static void from_json(const json&, Type&) {}  // NOLINT(bugprone-macro-parentheses): a type.

NLOHMANN_JSON_SERIALIZE_ENUM(PortState, {{PortState::Down, "down"},
                                         {PortState::Init, "init"},
                                         {PortState::Armed, "armed"},
                                         {PortState::Active, "active"}})

IBMESH_FIELDS(Firmware, guid, is_switch, description, number, lid, prefix, mtu_cap, has_sm,
              has_master, sm_is_mute, supported_widths, supported_speeds, active_width,
              active_speed, disabled_widths, disabled_speeds)
IBMESH_FIELDS(PortInterface, name, carrier, can_connect, mode, mtu)
IBMESH_FIELDS(SmReport, role, reason, failovers)
IBMESH_FIELDS(InfinibandFacts, mesh_sm, near, far)
IBMESH_FIELDS(Heard, token, broadcasts, link_locals)
IBMESH_FIELDS(EthernetFacts, id, mac, up, max_mtu, speed, supported_speeds, answers_any_arp, duty,
              has_routes, token, heard)
static void to_json(json& out, const decltype(Port::medium)& medium) {
  out = visit_medium(
      medium, [](const EthernetMode&) { return json::object(); },
      [](const InfinibandFacts& facts) { return json{{"infiniband", facts}}; },
      [](const EthernetFacts& facts) { return json{{"ethernet", facts}}; });
}
static void from_json(const json& in, decltype(Port::medium)& medium) {
  if (in.contains("infiniband")) medium = in["infiniband"].get<InfinibandFacts>();
  if (in.contains("ethernet")) medium = in["ethernet"].get<EthernetFacts>();
}
IBMESH_FIELDS(Port, device, number, pci_address, virtual_function, guid, state, rate, interface,
              medium)
NLOHMANN_JSON_SERIALIZE_ENUM(Trial::Path, {{Trial::Path::Cable, "cable"},
                                           {Trial::Path::Route, "route"},
                                           {Trial::Path::Transit, "transit"}})
IBMESH_FIELDS(Reach, small, full_size, tcp, arp, stopped_here, loses_bulk)
IBMESH_FIELDS(Trial, path, link_id, host_id, size, reach, interface, table, priority, network)
IBMESH_FIELDS(Use, what, addresses, segment, segment_address)
IBMESH_FIELDS(SegmentFacts, name, lacks_bridge, uplink, mtu, widest_guest_mtu, unheard, diverted,
              blocked)
IBMESH_FIELDS(Misnaming, name, wanted, found)
IBMESH_FIELDS(HostFacts, version, host_name, ports, plan, plan_problem, meshd, meshd_follows_plan,
              egress, ssh_addresses, bird_is_stopped, trials, uses, plan_is_damaged, damaged_files,
              drains, unforwarded, misnamed, meshd_is_stuck, segments, states)
IBMESH_FIELDS(Card, address, family, driver, has_device, has_provider, lanes, max_lanes,
              gigatransfers, max_gigatransfers, virtual_functions)
IBMESH_FIELDS(SmHolder, pid, program, unit)
IBMESH_FIELDS(PortEvidence, name, disabled, has_umad, has_uverbs, is_sm, forwards, gid_prefix,
              errors_before, errors_after, sm_holder, sa_problem, forbids_sm)
IBMESH_FIELDS(OtherManager, interface, name, file, sets_addresses, what, fix)
IBMESH_FIELDS(Firewall, is_partly_read, filters_input, drops_forwarded, docker, ufw, firewalld,
              drops_invalid, picks_up)
IBMESH_FIELDS(BadDevice, path, major_number, minor_number, is_missing)
IBMESH_FIELDS(FailedHook, path, failure)
IBMESH_FIELDS(Evidence, distribution, root, uverbs_loaded, memlock_limited, cards, ports,
              nvme_rdma_listeners, managers, addresses, routes, firewall, units_not_enabled,
              files_missing, idle_rivals, unchecked, lacks_rdma_cm, lacks_providers, kernel,
              bad_devices, undone_by_frr, rdma_mounts, rdma_disks, failed_hooks)
IBMESH_FIELDS(Outcome, changes, problems, warnings, displaced)
IBMESH_FIELDS(Episode, kind, link_id, start, end, count, length, is_mixed)
NLOHMANN_JSON_SERIALIZE_ENUM(Transport, {{Transport::Tcp, "tcp"}, {Transport::Rdma, "rdma"}})
IBMESH_FIELDS(SpeedTest, link_id, transport, sends, seconds, host_id)
IBMESH_FIELDS(LinkBytes, id, sent, received)
IBMESH_FIELDS(Measurement, bits_per_second, busiest_cpu, retransmits)

namespace reply {
IBMESH_MESSAGE("failure", Failure, message)
IBMESH_MESSAGE("facts", Facts, facts)
IBMESH_MESSAGE("examined", Examined, evidence)
IBMESH_MESSAGE("done", Done, outcome)
IBMESH_MESSAGE("routes", Routes, have_settled)
IBMESH_MESSAGE("history", History, episodes, time_is_bad, now)
IBMESH_MESSAGE("counts", Counts, milliseconds, links)
IBMESH_MESSAGE("equipment", Equipment, iperf3, perftest, slots, binds_to_devices)
IBMESH_MESSAGE("measured", Measured, measurement)
}  // namespace reply

namespace request {
IBMESH_EMPTY_MESSAGE("hello", Hello)
IBMESH_MESSAGE("survey", Survey, load_modules, try_traffic, list_uses, with_ethernet, with_states)
IBMESH_MESSAGE("listen", Listen, round, ports, every_port, wake)
IBMESH_EMPTY_MESSAGE("call", Call)
IBMESH_MESSAGE("examine", Examine, with_ethernet)
IBMESH_EMPTY_MESSAGE("lock", Lock)
IBMESH_MESSAGE("commit", Commit, plan, take_over, dry_run)
IBMESH_MESSAGE("hold", Hold, ports)
IBMESH_EMPTY_MESSAGE("stop-bird", StopBird)
IBMESH_MESSAGE("set-drains", SetDrains, drains)
IBMESH_EMPTY_MESSAGE("renumber", Renumber)
IBMESH_EMPTY_MESSAGE("forget-arp", ForgetArp)
IBMESH_MESSAGE("destroy", Destroy, dry_run)
IBMESH_MESSAGE("recall", Recall, since, after)
IBMESH_EMPTY_MESSAGE("count", Count)
IBMESH_EMPTY_MESSAGE("equip", Equip)
IBMESH_MESSAGE("start-test", StartTest, test)
IBMESH_EMPTY_MESSAGE("end-test", EndTest)
}  // namespace request

namespace {

constexpr std::string_view kMark = "ibmesh";
constexpr int kMessageFormat = 2;
constexpr int kMaxDepth = 16;
constexpr const char* kUpgrade = "install the same version of ibmesh everywhere";

template <typename Kind>
std::string encode(const Kind& message, int format = kMessageFormat) {
  // A node's description need not be UTF-8.
  return fmt::format("{} {} {} {}\n", kMark, format, kind_of(std::type_identity<Kind>{}),
                     dump_json(json(message), -1, false, json::error_handler_t::replace));
}

json parse_untrusted(std::string_view text) {
  bool is_plan = false;  // It holds newlines, and has a strict reader of its own.
  return parse_json(text, [&](int depth, json::parse_event_t event, json& item) {
    if (depth > kMaxDepth) throw Error("a message is nested too deeply", kUpgrade);
    if (event == json::parse_event_t::key) {
      is_plan = item == "plan";
    } else if (!std::exchange(is_plan, false) && item.is_string()) {
      item = printable(item.get<std::string>());
    }
    return true;
  });
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

template <typename Message, std::size_t index = 0>
Message decode_kind(std::string_view kind, const json& body) {
  if constexpr (index == std::variant_size_v<Message>) {
    throw Error("a message is of a kind that this ibmesh does not know", kUpgrade);
  } else {
    using Kind = std::variant_alternative_t<index, Message>;
    if (kind == kind_of(std::type_identity<Kind>{})) return body.get<Kind>();
    return decode_kind<Message, index + 1>(kind, body);
  }
}

// Takes the first two words.
std::optional<int> take_format(std::string_view& line) {
  return take_word(line) == kMark ? parse_number<int>(take_word(line)) : std::nullopt;
}

template <typename Message>
Message decode(std::string_view line) {
  if (take_format(line) != kMessageFormat) {
    throw OtherRelease(
        "it runs another release of ibmesh than this meshctl",
        fmt::format("{}, and until then run commands on each host with --local", kUpgrade));
  }
  const std::string_view kind = take_word(line);
  try {
    return decode_kind<Message>(kind, parse_untrusted(line));
  } catch (const json::exception& error) {
    throw Error(fmt::format("a message is malformed ({})", printable(error.what())), kUpgrade);
  }
}

}  // namespace

bool is_message(std::string_view line) { return take_format(line).has_value(); }

std::string encode_request(const Request& request) {
  return std::visit([](const auto& message) { return encode(message); }, request);
}

std::string encode_reply(const Reply& reply) {
  return std::visit([](const auto& message) { return encode(message); }, reply);
}

Request decode_request(std::string_view line) { return decode<Request>(line); }

Reply decode_reply(std::string_view line) {
  auto reply = decode<Reply>(line);
  const auto lacks_interface = [](const Port& port) { return port.ethernet() && !port.interface; };
  const auto* const survey = std::get_if<reply::Facts>(&reply);
  if (survey && std::ranges::any_of(survey->facts.ports, lacks_interface)) {
    throw Error("a message is malformed (an Ethernet port has no interface)", kUpgrade);
  }
  return reply;
}

std::string answer_line(std::string_view line,
                        const std::function<Reply(const Request&)>& answer) try {
  return encode_reply(answer(decode_request(line)));
} catch (const std::exception& error) {
  return encode(reply::Failure{error.what()}, take_format(line).value_or(kMessageFormat));
}

}  // namespace mesh
