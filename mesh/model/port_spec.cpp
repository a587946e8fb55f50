#include "mesh/model/port_spec.hpp"

#include <arpa/inet.h>

#include <array>
#include <cstdint>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr std::size_t kMaxName = 63;  // IB_DEVICE_NAME_MAX, less the terminator.
constexpr std::size_t kMaxText = 80;
constexpr std::size_t kGuidDigits = 16;

std::optional<int> parse_port_number(std::string_view text) {
  const auto number = parse_number<std::uint8_t>(text);
  if (!number || *number == 0) return std::nullopt;
  return *number;
}

// The 8 bytes of a GUID or the 20 of an IPoIB address, as `ip link` prints them.
std::optional<sm::Guid> parse_bytes(std::string text) {
  if (text.size() != 8 * 3 - 1 && text.size() != 20 * 3 - 1) return std::nullopt;
  for (std::size_t i = 0; i < text.size(); i += 3) {
    if (!parse_number<std::uint8_t>(text.substr(i, 2), 16)) return std::nullopt;
    if (i > 0 && text[i - 1] != ':') return std::nullopt;
  }
  std::erase(text, ':');
  return sm::parse_guid(text.substr(text.size() - kGuidDigits));
}

std::optional<sm::Guid> parse_gid(const std::string& text) {
  // ibstatus and ibv_devinfo write a GID as an IPv6 address; OpenSM's tools as two numbers.
  constexpr std::size_t kHalf = 2 + kGuidDigits;
  if (text.size() == 2 * kHalf + 1 && text[kHalf] == ':' &&
      sm::parse_subnet_prefix(text.substr(0, kHalf))) {
    return sm::parse_guid(text.substr(kHalf + 1));
  }
  std::array<std::uint8_t, 16> bytes{};
  if (::inet_pton(AF_INET6, text.c_str(), bytes.data()) != 1) return std::nullopt;
  std::uint64_t guid = 0;
  for (std::size_t i = 8; i < bytes.size(); ++i) guid = guid << 8 | bytes[i];
  if (guid == 0) return std::nullopt;
  return sm::Guid{guid};
}

std::optional<NamedPort> parse_named(const std::string& text) {
  const auto separator = text.find_first_of("/:");
  NamedPort port{.name = text.substr(0, separator)};
  if (port.name.empty() || port.name.size() > kMaxName) return std::nullopt;
  // What starts with a digit is a mistyped number or GUID.
  if (port.name[0] < 'a' || port.name[0] > 'z') return std::nullopt;
  if (separator == std::string::npos) return port;
  port.number = parse_port_number(text.substr(separator + 1));
  if (!port.number) return std::nullopt;
  return port;
}

}  // namespace

std::optional<PortSpec> parse_port_spec(std::string_view text) {
  if (text.size() > kMaxText) return std::nullopt;
  const std::string lower = lower_case(text);
  if (lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./:") != std::string::npos) {
    return std::nullopt;
  }
  if (const auto guid = sm::parse_guid(lower)) return *guid;
  if (const auto n = parse_port_number(lower)) return NthPort{*n};
  if (const auto mac = parse_mac(lower)) return *mac;
  // Before GIDs, as eight bytes with colons also spell an IPv6 address.
  if (const auto guid = parse_bytes(lower)) return *guid;
  if (const auto guid = parse_gid(lower)) return *guid;
  if (const auto port = parse_named(lower)) return *port;
  return std::nullopt;
}

}  // namespace mesh
