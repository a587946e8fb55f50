#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mesh/base/ipv4.hpp"

namespace mesh {

// As Cidr, for where an address may be of either family.
struct IpPrefix {
  bool is_ipv6 = false;
  std::array<std::uint8_t, 16> octets{};  // IPv4 has the first four.
  int length = 0;

  // Of 4 or 16 bytes, in the network's order. With no length, it is the address alone.
  static std::optional<IpPrefix> from_bytes(std::span<const std::byte> bytes,
                                            std::optional<int> length = {});
  static IpPrefix from(Cidr cidr);

  int longest() const { return is_ipv6 ? 128 : 32; }
  std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span{octets}).first(is_ipv6 ? 16 : 4);
  }
  IpPrefix alone() const { return {is_ipv6, octets, longest()}; }
  IpPrefix network() const;
  bool contains(const IpPrefix& other) const;  // The other's address, whatever its length.
  bool overlaps(const IpPrefix& other) const { return contains(other) || other.contains(*this); }
  std::optional<Cidr> ipv4() const;

  auto operator<=>(const IpPrefix&) const = default;
};

std::string to_string(const IpPrefix& prefix);
std::string address_text(const IpPrefix& prefix);  // Without the length.

std::optional<IpPrefix> parse_ip_address(std::string_view text);
std::optional<IpPrefix> parse_ip_prefix(std::string_view text);

}  // namespace mesh
