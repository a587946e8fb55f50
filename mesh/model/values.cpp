#include "mesh/model/values.hpp"

#include <arpa/inet.h>
#include <linux/if.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr std::size_t kMaxSshTarget = 255;

// Lower-case letters, digits and `others`, and no hyphen first.
bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && text.front() != '-' && std::ranges::all_of(text, [others](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
           others.find(c) != std::string_view::npos;
  });
}

bool is_ipv6(std::string_view text) {
  const auto zone = text.find('%');
  if (zone != std::string_view::npos && !is_word(text.substr(zone + 1), "._-")) return false;
  const std::string address{text.substr(0, zone)};
  in6_addr ignored{};
  return is_word(address, ":.") && ::inet_pton(AF_INET6, address.c_str(), &ignored) == 1;
}

}  // namespace

bool is_dns_label(std::string_view text) {
  return text.size() <= kMaxLabel && is_word(text, "-") && !text.ends_with('-');
}

bool is_suffix(std::string_view text) {
  return is_dns_label(text.substr(text.starts_with('-') || text.starts_with('.') ? 1 : 0));
}

bool is_ssh_target(std::string_view text) {
  if (text.size() > kMaxSshTarget) return false;
  constexpr std::string_view kScheme = "ssh://";
  const bool uri = text.starts_with(kScheme);
  std::string host = lower_case(text.substr(uri ? kScheme.size() : 0));
  // The last one, as ssh has it: a directory's user names hold one too.
  if (const auto at = host.rfind('@'); at != std::string::npos) {
    if (!is_word(host.substr(0, at), "._-@")) return false;
    host.erase(0, at + 1);
  }
  if (const auto colon = host.find(':'); colon != std::string::npos) {
    if (!uri) return is_ipv6(host);
    if (parse_number<std::uint16_t>(host.substr(colon + 1)).value_or(0) == 0) return false;
    host.erase(colon);
  }
  return is_word(host, "._-");
}

bool is_segment_name(std::string_view text) {
  return text.size() <= kMaxSegmentName && is_dns_label(text);
}

bool is_bridge_name(std::string_view text) {
  return text.size() < IFNAMSIZ && is_word(lower_case(text), "._-") && !text.starts_with('.') &&
         text != "mesh0" && !text.starts_with("mesh-");
}

std::optional<IpPrefix> parse_segment_address(std::string_view text) {
  const auto prefix = parse_ip_prefix(text);
  if (!prefix || prefix->length < 8) return std::nullopt;
  const std::uint8_t first = prefix->octets[0];
  if (prefix->is_ipv6) return first != 0 && first < 0xfe ? prefix : std::nullopt;
  const Cidr cidr = *prefix->ipv4();
  const std::uint64_t offset = bits(cidr.address) - bits(cidr.network().address);
  const bool is_a_hosts = cidr.size() <= 2 || (offset != 0 && offset != cidr.size() - 1);
  return is_a_hosts && is_unicast(cidr) ? prefix : std::nullopt;
}

bool is_unicast(Cidr network) {
  constexpr std::array kReserved{Cidr{Ipv4{0}, 8}, Cidr{Ipv4{127U << 24}, 8},
                                 Cidr{Ipv4{224U << 24}, 3}};
  return std::ranges::none_of(kReserved, [network](Cidr other) { return other.overlaps(network); });
}

std::optional<Cidr> parse_link_address(std::string_view text) {
  const auto cidr = parse_cidr(text);
  return cidr && cidr->length <= 31 && is_unicast(*cidr) ? cidr : std::nullopt;
}

}  // namespace mesh
