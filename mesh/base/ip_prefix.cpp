#include "mesh/base/ip_prefix.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "mesh/base/text.hpp"

namespace mesh {

std::optional<IpPrefix> IpPrefix::from_bytes(std::span<const std::byte> bytes,
                                             std::optional<int> length) {
  if (bytes.size() != 4 && bytes.size() != 16) return std::nullopt;
  IpPrefix prefix{.is_ipv6 = bytes.size() == 16};
  std::memcpy(prefix.octets.data(), bytes.data(), bytes.size());
  prefix.length = length.value_or(prefix.longest());
  return prefix;
}

IpPrefix IpPrefix::from(Cidr cidr) {
  const std::uint32_t word = htonl(bits(cidr.address));
  return *from_bytes(std::as_bytes(std::span{&word, 1}), cidr.length);
}

IpPrefix IpPrefix::network() const {
  IpPrefix masked = *this;
  for (int kept = length; std::uint8_t& octet : masked.octets) {
    octet &= static_cast<std::uint8_t>(0xFF00U >> std::clamp(kept, 0, 8));
    kept -= 8;
  }
  return masked;
}

bool IpPrefix::contains(const IpPrefix& other) const {
  return IpPrefix{other.is_ipv6, other.octets, length}.network() == network();
}

std::optional<Cidr> IpPrefix::ipv4() const {
  if (is_ipv6) return std::nullopt;
  std::uint32_t word = 0;
  std::memcpy(&word, octets.data(), sizeof word);
  return Cidr{Ipv4{ntohl(word)}, length};
}

std::string address_text(const IpPrefix& prefix) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(prefix.is_ipv6 ? AF_INET6 : AF_INET, prefix.octets.data(), text.data(),
                     text.size());
}

std::string to_string(const IpPrefix& prefix) {
  return fmt::format("{}/{}", address_text(prefix), prefix.length);
}

std::optional<IpPrefix> parse_ip_address(std::string_view text) {
  IpPrefix prefix{.is_ipv6 = text.find(':') != text.npos};
  const int family = prefix.is_ipv6 ? AF_INET6 : AF_INET;
  if (text.find('\0') != text.npos ||
      ::inet_pton(family, std::string(text).c_str(), prefix.octets.data()) != 1) {
    return std::nullopt;
  }
  return prefix.alone();
}

std::optional<IpPrefix> parse_ip_prefix(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == text.npos) return std::nullopt;
  auto prefix = parse_ip_address(text.substr(0, slash));
  const auto length = parse_number<unsigned>(text.substr(slash + 1));
  if (!prefix || !length || std::cmp_greater(*length, prefix->longest())) return std::nullopt;
  prefix->length = static_cast<int>(*length);
  return prefix;
}

}  // namespace mesh
