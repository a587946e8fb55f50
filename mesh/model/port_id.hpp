// What names a port for good, whatever its interface is called.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "sm/wire/ids.hpp"

namespace mesh {

struct MacAddress {
  std::array<std::uint8_t, 6> bytes{};

  auto operator<=>(const MacAddress&) const = default;
};

// Where a port with no lasting address sits in its host. Two hosts of one model have the same.
struct DevicePath {
  std::string text;  // As "thunderbolt/0000:00:0d.2/1" or "device/fe300000.ethernet/0".

  bool is_thunderbolt() const { return text.starts_with("thunderbolt/"); }
  auto operator<=>(const DevicePath&) const = default;
};

// Only a medium's own code looks inside.
class PortId {
 public:
  PortId() = default;
  // NOLINTBEGIN(*-explicit-*): each is one kind of identity
  PortId(sm::Guid guid) : value_(guid) {}
  PortId(MacAddress mac) : value_(mac) {}
  PortId(DevicePath path) : value_(std::move(path)) {}
  // NOLINTEND(*-explicit-*)

  bool is_guid() const { return std::holds_alternative<sm::Guid>(value_); }
  sm::Guid guid() const { return std::get<sm::Guid>(value_); }

  // Null for another kind.
  const MacAddress* mac() const { return std::get_if<MacAddress>(&value_); }
  const DevicePath* path() const { return std::get_if<DevicePath>(&value_); }

  bool is_thunderbolt() const { return path() != nullptr && path()->is_thunderbolt(); }
  auto operator<=>(const PortId&) const = default;

 private:
  std::variant<sm::Guid, MacAddress, DevicePath> value_;
};

// These are stored, so they never change.
std::string to_string(const MacAddress& mac);
std::string to_string(const PortId& port);

std::optional<MacAddress> parse_mac(std::string_view text);  // With colons or hyphens.
std::optional<PortId> parse_port_id(std::string_view text);

// What the kernel tells of an Ethernet interface.
struct EthernetMarks {
  std::optional<MacAddress> permanent;
  std::string sysfs_path;  // As ".../0000:03:00.0/net/eth0".
  int device_port = 0;
};

// Nothing if it has neither a permanent address nor a device.
std::optional<PortId> ethernet_identity(const EthernetMarks& marks);

}  // namespace mesh
