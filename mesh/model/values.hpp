// What each value of a plan may be. Text that passes is safe in /etc/hosts and as an argument.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "mesh/model/plan.hpp"

namespace mesh {

inline constexpr std::size_t kMaxHosts = 4096;
inline constexpr std::size_t kMaxLinks = 16384;
inline constexpr std::size_t kMaxNetworks = 16;  // Behind one host.
inline constexpr std::size_t kMaxSegments = 32;
inline constexpr std::size_t kMaxSegmentAddresses = 16;  // Of one host, on one segment.
inline constexpr std::size_t kMaxSegmentName = 10;       // An interface's has 15, with the prefix.
inline constexpr std::size_t kMaxLabel = 63;
inline constexpr int kMaxHostId = 65535;
inline constexpr int kMaxLinkId = 24575;  // The last whose two LIDs are unicast.

inline constexpr int kMinMtu = 576;  // What every IPv4 host must take.
inline constexpr int kMaxDatagramMtu = 4092;
inline constexpr int kMaxConnectedMtu = 65520;

// None is `mode: auto`, which may come out as connected.
constexpr int max_mtu(std::optional<Mode> mode) {
  return mode == Mode::Datagram ? kMaxDatagramMtu : kMaxConnectedMtu;
}

// In lower case.
bool is_dns_label(std::string_view text);

// A label, after an optional hyphen or dot.
bool is_suffix(std::string_view text);

// [user@]host or ssh://[user@]host[:port], which neither ssh nor a shell can take for anything
// else.
bool is_ssh_target(std::string_view text);

bool is_segment_name(std::string_view text);
bool is_bridge_name(std::string_view text);  // An interface's, but none of the mesh's own.

// A host's, not a network's or link-local, with a prefix of /8 or longer.
std::optional<IpPrefix> parse_segment_address(std::string_view text);

// Not in 0.0.0.0/8, loopback, multicast or above.
bool is_unicast(Cidr network);

// These are unicast. A network is written by its first address, with a prefix of at most that
// length.
std::optional<Cidr> parse_link_address(std::string_view text);
template <int kLongest>
std::optional<Cidr> parse_network(std::string_view text) {
  const auto cidr = parse_cidr(text);
  if (!cidr || cidr->length > kLongest || !is_unicast(*cidr)) return std::nullopt;
  return *cidr == cidr->network() ? cidr : std::nullopt;
}

}  // namespace mesh
