// The kinds of single value that a topology file holds. Words are read in either letter case.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mesh/base/text.hpp"
#include "mesh/model/values.hpp"

namespace mesh::topology {

template <typename T>
struct Scalar {
  std::optional<T> (*parse)(std::string_view text);
  std::string_view wanted;  // Ends the advice "write ...".
};

// None is `auto`.
template <typename T>
using OrAuto = std::optional<T>;

template <int Least, int Most>
std::optional<int> parse_between(std::string_view text) {
  const auto number = parse_number<int>(text);
  if (!number || *number < Least || *number > Most) return std::nullopt;
  return number;
}

template <typename T, std::optional<T> (*Parse)(std::string_view)>
std::optional<OrAuto<T>> parse_or_auto(std::string_view text) {
  const std::string word = lower_case(text);
  const OrAuto<T> value = Parse(word);
  if (!value && word != "auto") return std::nullopt;
  return std::optional<OrAuto<T>>{std::in_place, value};
}

inline std::optional<Ipv4> parse_host_address(std::string_view text) {
  if (text.ends_with("/32")) text.remove_suffix(3);
  const auto address = parse_ipv4(text);
  if (!address || !is_unicast(Cidr{*address})) return std::nullopt;
  return address;
}

template <bool (*Accepts)(std::string_view)>
std::optional<std::string> parse_as_typed(std::string_view text) {
  if (!Accepts(text)) return std::nullopt;
  return std::string(text);
}

template <bool (*Accepts)(std::string_view)>
std::optional<std::string> parse_in_lower_case(std::string_view text) {
  return parse_as_typed<Accepts>(lower_case(text));
}

inline std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

inline std::optional<bool> parse_per_link(std::string_view text) {
  return parse_word<bool>(std::array{"default", "per-link"}, lower_case(text));
}

inline std::optional<bool> parse_balance(std::string_view text) {
  return parse_word<bool>(std::array{"standby", "balance"}, lower_case(text));
}

inline std::optional<bool> parse_external(std::string_view text) {
  if (lower_case(text) != "external") return std::nullopt;
  return true;
}

inline constexpr Scalar<int> kVersion{parse_between<1, 1>,
                                      "1, or upgrade ibmesh if the file is for a newer one"};
inline constexpr Scalar<Cidr> kNetwork{
    parse_network<30>,
    "a unicast IPv4 network by its first address, /30 or larger, such as 10.77.0.0/24"};
inline constexpr Scalar<std::string> kSuffix{
    parse_in_lower_case<is_suffix>,
    "letters, digits and hyphens to follow a host's name, such as -ib"};
inline constexpr Scalar<Medium> kMedium{
    [](std::string_view text) { return parse_medium(lower_case(text)); },
    "infiniband, or ethernet, which covers RoCE and Thunderbolt"};
inline constexpr Scalar<OrAuto<Mode>> kMode{parse_or_auto<Mode, parse_mode>,
                                            "auto, connected or datagram"};
inline constexpr Scalar<OrAuto<int>> kMtu{
    parse_or_auto<int, parse_between<kMinMtu, kMaxConnectedMtu>>,
    "auto, or 576 to 4092 in datagram mode and to 65520 otherwise"};
inline constexpr Scalar<OrAuto<Routing>> kRouting{parse_or_auto<Routing, parse_routing>,
                                                  "auto, static, bird or none"};
inline constexpr Scalar<bool> kPerLinkPrefix{parse_per_link, "default or per-link"};
inline constexpr Scalar<bool> kBalance{parse_balance, "standby or balance"};
inline constexpr Scalar<int> kPacketLifetime{
    parse_between<0, sm::kMaxPacketLifetime>,
    "an exponent from 0 to 31: the default is 16, and each step doubles the time"};

inline constexpr Scalar<int> kHostId{parse_between<1, kMaxHostId>,
                                     "a whole number from 1 to 65535"};
inline constexpr Scalar<Ipv4> kHostAddress{
    parse_host_address, "a unicast IPv4 address with no prefix length, such as 10.77.0.33"};
inline constexpr Scalar<Cidr> kGuestNetwork{
    parse_network<32>, "a unicast IPv4 network by its first address, such as 10.10.1.0/24"};
inline constexpr Scalar<std::string> kSshTarget{
    parse_as_typed<is_ssh_target>,
    "host, user@host or ssh://user@host:port, and put options in ~/.ssh/config"};
inline constexpr Scalar<bool> kBoolean{parse_boolean, "true or false"};

inline constexpr Scalar<int> kLinkId{
    parse_between<1, kMaxLinkId>, "a whole number from 1 to 24575, past which there are no LIDs"};
inline constexpr Scalar<Cidr> kLinkAddress{
    parse_link_address,
    "a unicast IPv4 address with a prefix length up to /31, such as 192.168.3.1/30"};
inline constexpr Scalar<bool> kExternalSm{parse_external, "external, or leave sm out"};

inline constexpr Scalar<std::string> kHostName{parse_in_lower_case<is_dns_label>, "a host's name"};
inline constexpr Scalar<std::string> kBridge{parse_as_typed<is_bridge_name>,
                                             "the name of a bridge of your own, such as vmbr1"};
inline constexpr Scalar<IpPrefix> kSegmentAddress{
    parse_segment_address,
    "a host's address with its prefix length, such as 10.20.0.1/24 or \"fd00:7::1/64\""};

}  // namespace mesh::topology
