#include "mesh/os/netlink.hpp"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include <algorithm>
#include <map>

#include "mesh/base/error.hpp"

namespace mesh {
namespace {

constexpr std::size_t kLargestReply = 32768;

// The bare cause: callers say what they were doing.
[[noreturn]] void throw_refusal() { throw std::system_error(errno, std::generic_category()); }

std::span<const std::byte> payload_of(const nlattr* attribute) {
  return {static_cast<const std::byte*>(mnl_attr_get_payload(attribute)),
          mnl_attr_get_payload_len(attribute)};
}

}  // namespace

NetlinkSocket open_netlink(unsigned groups, int flags, int bus) {
  NetlinkSocket socket(mnl_socket_open2(bus, SOCK_CLOEXEC | flags), mnl_socket_close);
  if (!socket || mnl_socket_bind(socket.get(), groups, MNL_SOCKET_AUTOPID) != 0) {
    throw_errno("cannot open a netlink socket");
  }
  // Makes the kernel filter dumps by their header. One that cannot just sends more.
  int on = 1;
  mnl_socket_setsockopt(socket.get(), NETLINK_GET_STRICT_CHK, &on, sizeof on);
  return socket;
}

NetlinkAttributes::NetlinkAttributes(std::span<const std::byte> bytes) {
  while (bytes.size() >= sizeof(nlattr)) {
    const auto* const attribute = reinterpret_cast<const nlattr*>(bytes.data());
    if (!mnl_attr_ok(attribute, static_cast<int>(bytes.size()))) break;
    attributes_.push_back(attribute);
    bytes = bytes.subspan(std::min<std::size_t>(bytes.size(), NLMSG_ALIGN(attribute->nla_len)));
  }
}

const nlattr* NetlinkAttributes::find(std::uint16_t type) const {
  const auto found = std::ranges::find(attributes_, type, mnl_attr_get_type);
  return found == attributes_.end() ? nullptr : *found;
}

std::span<const std::byte> NetlinkAttributes::bytes(std::uint16_t type) const {
  const nlattr* const attribute = find(type);
  return attribute == nullptr ? std::span<const std::byte>{} : payload_of(attribute);
}

std::vector<NetlinkAttributes> NetlinkAttributes::each_nested() const {
  std::vector<NetlinkAttributes> items;
  items.reserve(attributes_.size());
  for (const nlattr* attribute : attributes_) items.emplace_back(payload_of(attribute));
  return items;
}

std::vector<std::string> NetlinkAttributes::each_text() const {
  std::vector<std::string> items;
  std::ranges::transform(attributes_, std::back_inserter(items), mnl_attr_get_str);
  return items;
}

std::string NetlinkAttributes::text(std::uint16_t type) const {
  const nlattr* const attribute = find(type);
  return attribute == nullptr ? "" : mnl_attr_get_str(attribute);
}

std::optional<Ipv4> NetlinkAttributes::address(std::uint16_t type) const {
  if (!has(type)) return std::nullopt;
  return Ipv4{ntohl(number(type))};
}

std::vector<NextHop> NetlinkAttributes::next_hops(std::uint16_t type) const {
  std::vector<NextHop> hops;
  for (auto rest = bytes(type); rest.size() >= sizeof(rtnexthop);) {
    rtnexthop hop{};
    std::memcpy(&hop, rest.data(), sizeof hop);
    const auto own = rest.first(std::clamp<std::size_t>(hop.rtnh_len, sizeof hop, rest.size()));
    hops.push_back(
        {hop.rtnh_ifindex, NetlinkAttributes(own.subspan(sizeof hop)).address(RTA_GATEWAY)});
    rest = rest.subspan(own.size());
  }
  return hops;
}

NetlinkRequest::NetlinkRequest(std::uint16_t type, int flags, const void* header,
                               std::size_t size) {
  mnl_nlmsg_put_header(buffer_.data());
  message()->nlmsg_type = type;
  // A dump ends with its own mark; all else is followed by the acknowledgement.
  const bool is_dump = (flags & NLM_F_DUMP) == NLM_F_DUMP;
  message()->nlmsg_flags =
      static_cast<std::uint16_t>(flags | NLM_F_REQUEST | (is_dump ? 0 : NLM_F_ACK));
  std::memcpy(mnl_nlmsg_put_extra_header(message(), size), header, size);
}

nlmsghdr* NetlinkRequest::message() { return reinterpret_cast<nlmsghdr*>(buffer_.data()); }

NetlinkRequest& NetlinkRequest::put(std::uint16_t type, std::uint32_t number) {
  mnl_attr_put_u32(message(), type, number);
  return *this;
}

NetlinkRequest& NetlinkRequest::put(std::uint16_t type, Ipv4 address) {
  return put(type, htonl(bits(address)));
}

NetlinkRequest& NetlinkRequest::put(std::uint16_t type, const std::string& text) {
  if (!mnl_attr_put_strz_check(message(), buffer_.size(), type, text.c_str())) {
    throw std::system_error(std::make_error_code(std::errc::filename_too_long));
  }
  return *this;
}

NetlinkRequest& NetlinkRequest::put(std::uint16_t type, const std::vector<NextHop>& hops) {
  constexpr std::size_t kGatewayBytes = sizeof(nlattr) + sizeof(Ipv4);
  if (message()->nlmsg_len + sizeof(nlattr) + hops.size() * (sizeof(rtnexthop) + kGatewayBytes) >
      buffer_.size()) {
    throw std::system_error(std::make_error_code(std::errc::message_size));
  }
  nlattr* const list = open_nest(type);
  for (const auto& [index, gateway] : hops) {
    const rtnexthop hop{
        .rtnh_len = static_cast<std::uint16_t>(sizeof hop + (gateway ? kGatewayBytes : 0)),
        .rtnh_ifindex = index};
    std::memcpy(mnl_nlmsg_put_extra_header(message(), sizeof hop), &hop, sizeof hop);
    if (gateway) put(RTA_GATEWAY, *gateway);
  }
  close_nest(list);
  return *this;
}

NetlinkRequest& NetlinkRequest::put_bytes(std::uint16_t type, std::span<const std::byte> bytes) {
  mnl_attr_put(message(), type, bytes.size(), bytes.data());
  return *this;
}

NetlinkRequest& NetlinkRequest::put_byte(std::uint16_t type, std::uint8_t number) {
  mnl_attr_put_u8(message(), type, number);
  return *this;
}

nlattr* NetlinkRequest::open_nest(std::uint16_t type) {
  return mnl_attr_nest_start(message(), type);
}

void NetlinkRequest::close_nest(nlattr* nest) { mnl_attr_nest_end(message(), nest); }

bool NetlinkRequest::exchange(Reader read, bool last_try) {
  // Kept between requests, but only after a whole exchange, so that no stale reply is ever read.
  // To close one of netfilter's also waits for any other program's change to the packet rules.
  thread_local std::map<int, NetlinkSocket> idle;
  auto kept = idle.extract(bus_);
  NetlinkSocket socket = kept ? std::move(kept.mapped()) : open_netlink(0, 0, bus_);
  if (mnl_socket_sendto(socket.get(), message(), message()->nlmsg_len) < 0) throw_refusal();

  const mnl_cb_t take = [](const nlmsghdr* reply, void* reader) {
    (*static_cast<Reader*>(reader))({static_cast<const std::byte*>(mnl_nlmsg_get_payload(reply)),
                                     mnl_nlmsg_get_payload_len(reply)});
    return MNL_CB_OK;
  };
  alignas(nlmsghdr) std::array<char, kLargestReply> replies;
  for (int status = MNL_CB_OK; status != MNL_CB_STOP;) {
    const ssize_t size = mnl_socket_recvfrom(socket.get(), replies.data(), replies.size());
    if (size < 0) throw_refusal();
    status = mnl_cb_run(replies.data(), static_cast<std::size_t>(size), 0, 0, read ? take : nullptr,
                        &read);
    if (status == MNL_CB_ERROR && errno == EINTR && !last_try) return false;
    if (status == MNL_CB_ERROR) throw_refusal();
  }
  idle.emplace(bus_, std::move(socket));
  return true;
}

}  // namespace mesh
