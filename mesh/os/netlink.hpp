// Netlink requests and events. Failures throw std::system_error.
#pragma once

#include <linux/netlink.h>
#include <netinet/in.h>  // Ahead of the kernel's headers, which would declare its types too.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "mesh/model/network.hpp"

struct mnl_socket;

namespace mesh {

using NetlinkSocket = std::unique_ptr<mnl_socket, int (*)(mnl_socket*)>;
NetlinkSocket open_netlink(unsigned groups = 0, int flags = 0, int bus = NETLINK_ROUTE);

// The attributes of a message, or those nested in one attribute. It refers into the message.
class NetlinkAttributes {
 public:
  explicit NetlinkAttributes(std::span<const std::byte> bytes);

  bool has(std::uint16_t type) const { return find(type) != nullptr; }
  std::size_t size() const { return attributes_.size(); }

  // An absent attribute is empty, or zero.
  std::span<const std::byte> bytes(std::uint16_t type) const;
  NetlinkAttributes nested(std::uint16_t type) const { return NetlinkAttributes(bytes(type)); }
  std::vector<NetlinkAttributes> each_nested() const;  // For a list, whose items have one type.
  std::vector<std::string> each_text() const;
  std::string text(std::uint16_t type) const;
  std::optional<Ipv4> address(std::uint16_t type) const;

  std::vector<NextHop> next_hops(std::uint16_t type) const;

  // The `index`th of the numbers that the attribute holds.
  template <typename Number = std::uint32_t>
  Number number(std::uint16_t type, std::size_t index = 0) const {
    Number value{};
    const auto all = bytes(type);
    if (all.size() >= (index + 1) * sizeof value) {
      std::memcpy(&value, &all[index * sizeof value], sizeof value);
    }
    return value;
  }

 private:
  const nlattr* find(std::uint16_t type) const;

  std::vector<const nlattr*> attributes_;
};

// For a family whose messages have only attributes.
struct NoHeader {};

class NetlinkRequest {
 public:
  template <typename Header>
  NetlinkRequest(std::uint16_t type, int flags, const Header& header)
      : NetlinkRequest(type, flags, &header, kSizeOf<Header>) {}

  // Instead of NETLINK_ROUTE.
  NetlinkRequest& over(int bus) {
    bus_ = bus;
    return *this;
  }

  NetlinkRequest& put(std::uint16_t type, std::uint32_t number);
  NetlinkRequest& put(std::uint16_t type, Ipv4 address);
  NetlinkRequest& put(std::uint16_t type, const std::string& text);
  NetlinkRequest& put(std::uint16_t type, const std::vector<NextHop>& hops);
  NetlinkRequest& put_byte(std::uint16_t type, std::uint8_t number);
  NetlinkRequest& put_bytes(std::uint16_t type, std::span<const std::byte> bytes);

  // What `fill` puts lies inside that attribute.
  NetlinkRequest& nest(std::uint16_t type, const auto& fill) {
    nlattr* const outer = open_nest(type);
    fill();
    close_nest(outer);
    return *this;
  }
  NetlinkRequest& put_nested(std::uint16_t outer, std::uint16_t type, const auto& value) {
    return nest(outer, [&] { put(type, value); });
  }

  // Waits for the kernel's verdict.
  void send() { exchange(nullptr); }

  // Each reply, as `read(const Header&, const NetlinkAttributes&)` gives it.
  template <typename Header, typename Read>
  auto ask(Read read) {
    std::vector<decltype(read(Header{}, NetlinkAttributes({})))> replies;
    const auto take = [&](std::span<const std::byte> payload) {
      Header header{};
      std::memcpy(&header, payload.data(), kSizeOf<Header>);
      replies.push_back(
          read(header, NetlinkAttributes(payload.subspan(NLMSG_ALIGN(kSizeOf<Header>)))));
    };
    for (int tries = 1; !exchange(take, tries == kMostDumps); ++tries) replies.clear();
    return replies;
  }

 private:
  using Reader = std::function<void(std::span<const std::byte>)>;
  static constexpr int kMostDumps = 10;
  template <typename Header>
  static constexpr std::size_t kSizeOf = std::is_empty_v<Header> ? 0 : sizeof(Header);

  NetlinkRequest(std::uint16_t type, int flags, const void* header, std::size_t size);
  nlmsghdr* message();
  nlattr* open_nest(std::uint16_t type);
  void close_nest(nlattr* nest);

  // False if a change cut into a dump, which must then be made again.
  bool exchange(Reader read, bool last_try = true);

  alignas(nlmsghdr) std::array<char, 1024> buffer_{};
  int bus_ = NETLINK_ROUTE;
};

}  // namespace mesh
