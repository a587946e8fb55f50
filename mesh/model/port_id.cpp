#include "mesh/model/port_id.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr std::size_t kLongestPath = 128;

std::optional<DevicePath> parse_device_path(std::string_view text) {
  const bool is_plain = lower_case(text).find_first_not_of(
                            "abcdefghijklmnopqrstuvwxyz0123456789_.:@/-") == std::string::npos;
  const auto parts = split(text, "/");
  if (!is_plain || text.size() > kLongestPath || parts.size() != 3) return std::nullopt;
  if (!text.starts_with("thunderbolt/") && !text.starts_with("device/")) return std::nullopt;
  return DevicePath{std::string(text)};
}

bool is_thunderbolt_domain(std::string_view folder) {
  constexpr std::string_view kWord = "domain";
  return folder.starts_with(kWord) && parse_number<unsigned>(folder.substr(kWord.size()));
}

}  // namespace

std::string to_string(const MacAddress& mac) {
  return fmt::format("{:02x}", fmt::join(mac.bytes, ":"));
}

std::string to_string(const PortId& port) {
  if (port.is_guid()) return to_string(port.guid());
  return port.mac() ? to_string(*port.mac()) : port.path()->text;
}

std::optional<MacAddress> parse_mac(std::string_view text) {
  MacAddress mac;
  if (text.size() != 3 * mac.bytes.size() - 1 || (text[2] != ':' && text[2] != '-')) return {};
  for (std::size_t i = 0; i < mac.bytes.size(); ++i) {
    const auto byte = parse_number<std::uint8_t>(text.substr(3 * i, 2), 16);
    if (!byte || (i > 0 && text[3 * i - 1] != text[2])) return std::nullopt;
    mac.bytes[i] = *byte;
  }
  return mac;
}

std::optional<PortId> parse_port_id(std::string_view text) {
  if (const auto guid = sm::parse_guid(text)) return *guid;
  if (const auto mac = parse_mac(text)) return *mac;
  return parse_device_path(text);
}

std::optional<PortId> ethernet_identity(const EthernetMarks& marks) {
  // A Thunderbolt interface lies at CONTROLLER/domainD/D-0/D-ROUTE/D-ROUTE.SERVICE/net/NAME. The
  // route tells the socket. D, SERVICE and even the "permanent" address may change.
  const auto folders = split(marks.sysfs_path, "/");
  const auto domain = std::ranges::find_if(folders, is_thunderbolt_domain);
  if (domain != folders.begin() && folders.end() - domain >= 6) {
    const std::string_view peer = folders[folders.size() - 4];
    return parse_device_path(
        fmt::format("thunderbolt/{}/{}", *(domain - 1), peer.substr(peer.find('-') + 1)));
  }
  if (marks.permanent) return *marks.permanent;
  if (folders.size() < 3 || folders[folders.size() - 3] == "virtual") return std::nullopt;
  return parse_device_path(
      fmt::format("device/{}/{}", folders[folders.size() - 3], marks.device_port));
}

}  // namespace mesh
