#include "sm/daemon/arguments.hpp"

#include <getopt.h>

#include <array>
#include <charconv>

namespace sm {
namespace {

constexpr const char* kHelp = R"(usage: mesh-sm --guid GUID [OPTION]...

The subnet manager for one InfiniBand cable between two cards. Run one at each
end: one becomes master, and the other stands by.

  --guid GUID             the port to manage, as ibstat shows it
  --lid N                 this port's LID (default: kept or chosen)
  --peer-lid N            the far port's LID (default: kept or chosen)
  --subnet-prefix PREFIX  their GID prefix (default: 0xfe80000000000000)
  --priority N            0 to 15; the higher end is master
                          (default: 14, and 15 while master)
  --sm-key N              must equal that of an OpenSM at the far end (default: 1)
  --packet-lifetime N     0 to 31; a connection sends a lost packet again after
                          about 8.2 us x 2^N (default: 16, which is 0.54 s)
  --verbose               also log each MAD, and each change of state
  -h, --help              print this help
  --version               print the version

An Active link keeps its LIDs and prefix until it goes down, or until the master
gets SIGUSR1. On SIGUSR2 the master has both hosts rejoin their groups.

Example:
  mesh-sm --guid 0x0002c90300a00361 --lid 1 --peer-lid 2
)";

// Decimal, or hexadecimal after 0x. A leading zero does not mean octal.
std::optional<std::uint64_t> parse_number(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, hex ? 16 : 10);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::optional<Lid> parse_lid(std::string_view text) {
  return Lid::unicast(static_cast<std::int64_t>(parse_number(text).value_or(0)));
}

template <std::uint8_t most>
std::optional<std::uint8_t> parse_up_to(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || *number > most) return std::nullopt;
  return static_cast<std::uint8_t>(*number);
}

std::optional<SubnetPrefix> parse_unicast_prefix(std::string_view text) {
  const auto prefix = parse_subnet_prefix(text);
  if (prefix && static_cast<std::uint64_t>(*prefix) >> 56 == 0xFF) return std::nullopt;
  return prefix;
}

template <auto member, auto parse>
bool assign(Settings& settings, std::string_view text) {
  const auto parsed = parse(text);
  if (!parsed) return false;
  const auto value = *parsed;
  settings.*member = value;
  return true;
}

struct Flag {
  const char* name;
  bool (*take)(Settings&, std::string_view);
  const char* expected;
};

constexpr std::array<Flag, 7> kFlags{{
    {"guid", assign<&Settings::guid, parse_guid>, "a port GUID, such as 0x0002c90300a00361"},
    {"lid", assign<&Settings::lid, parse_lid>, "a LID from 1 to 49151"},
    {"peer-lid", assign<&Settings::peer_lid, parse_lid>, "a LID from 1 to 49151"},
    {"subnet-prefix", assign<&Settings::prefix, parse_unicast_prefix>,
     "a unicast prefix, such as 0xfe80000000000000"},
    {"priority", assign<&Settings::priority, parse_up_to<15>>, "a priority from 0 to 15"},
    {"sm-key", assign<&Settings::sm_key, parse_number>, "a 64-bit number"},
    {"packet-lifetime", assign<&Settings::packet_lifetime, parse_up_to<kMaxPacketLifetime>>,
     "an exponent from 0 to 31, such as 16"},
}};

Exit refusal(const std::string& why) { return {2, "mesh-sm: " + why + "; see mesh-sm --help\n"}; }

}  // namespace

std::variant<Settings, Exit> parse_arguments(int count, char* const* arguments) {
  std::array<option, kFlags.size() + 4> options{};  // The last stays empty.
  for (std::size_t i = 0; i < kFlags.size(); ++i) {
    options[i] = {kFlags[i].name, required_argument, nullptr, 'f'};
  }
  options[kFlags.size()] = {"help", no_argument, nullptr, 'h'};
  options[kFlags.size() + 1] = {"version", no_argument, nullptr, 'V'};
  options[kFlags.size() + 2] = {"verbose", no_argument, nullptr, 'v'};

  Settings settings;
  optind = 0;
  for (int at = 1; at < count; at = optind) {
    const std::string word = arguments[at];
    int index = 0;
    switch (getopt_long(count, arguments, "+:h", options.data(), &index)) {
      case 'f': break;
      case 'v': settings.verbose = true; continue;
      case 'h': return Exit{0, kHelp};
      case 'V': return Exit{0, "mesh-sm " IBMESH_VERSION "\n"};
      case ':': return refusal(word + " needs a value");
      default: return refusal("unknown argument " + word);
    }
    const Flag& flag = kFlags.at(static_cast<std::size_t>(index));
    if (!flag.take(settings, optarg)) {
      return refusal("--" + std::string(flag.name) + ": expected " + flag.expected);
    }
  }
  if (settings.guid == Guid{}) return refusal("--guid is required");
  if (settings.lid && settings.lid == settings.peer_lid) {
    return refusal("--lid and --peer-lid must differ");
  }
  return settings;
}

}  // namespace sm
