#include "mesh/os/packet_socket.hpp"

#include <linux/filter.h>
#include <linux/icmp.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/ip.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "mesh/base/error.hpp"
#include "mesh/os/netlink.hpp"
#include "mesh/os/packets.hpp"
#include "mesh/os/raw_socket.hpp"

namespace mesh {
namespace {

constexpr std::uint32_t kSnapLength = kEchoHeaders + kLongestMessage;
constexpr int kMostSkipped = 1000;  // A flood must not hold meshd up.

// Every packet of the user's runs through this, and all but ours must leave it early. It only
// sorts: read_cable_packet decides what to believe.
std::array<sock_filter, 19> cable_filter(bool urgent) {
  const auto load = [](int size, std::uint32_t offset) {
    return sock_filter{static_cast<std::uint16_t>(BPF_LD | size | BPF_ABS), 0, 0, offset};
  };
  const auto if_equal = [](std::uint32_t value, std::uint8_t skip, std::uint8_t or_else_skip) {
    return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, skip, or_else_skip, value};
  };
  const auto keep_if = [](bool keeps) {
    return sock_filter{BPF_RET | BPF_K, 0, 0, keeps ? kSnapLength : 0};
  };
  const auto of_kernel = [](int what) { return static_cast<std::uint32_t>(SKF_AD_OFF + what); };
  constexpr std::uint32_t kPayload = sizeof(iphdr);
  return {
      load(BPF_W, of_kernel(SKF_AD_VLAN_TAG_PRESENT)),  // A VLAN on the cable may hold guests.
      if_equal(0, 0, 16),
      load(BPF_W, of_kernel(SKF_AD_PROTOCOL)),
      if_equal(ETH_P_ARP, 13, 0),
      if_equal(ETH_P_IP, 0, 13),
      load(BPF_B, offsetof(iphdr, protocol)),
      if_equal(IPPROTO_TCP, 0, 2),
      load(BPF_W, kPayload),
      if_equal(std::uint32_t{kDiscardPort} << 16U | kDiscardPort, 8, 9),
      if_equal(IPPROTO_ICMP, 0, 8),
      load(BPF_H, kPayload + offsetof(icmphdr, un.echo.id)),
      if_equal(kCableEchoId, 0, 6),
      load(BPF_H, kPayload),
      if_equal(ICMP_ECHO << 8U | kUrgentCode, 0, 3),
      load(BPF_B, offsetof(iphdr, ttl)),
      if_equal(MAXTTL, 0, 2),
      keep_if(urgent),
      keep_if(!urgent),
      keep_if(false),
  };
}

// A socket for all protocols sees a packet first. One for IP alone would have each copied.
sm::Descriptor open_tap(int interface_index, bool urgent) {
  sm::Descriptor socket{::socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) throw_errno("cannot open a packet socket");
  auto program = cable_filter(urgent);
  set_option(socket, SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{program.size(), program.data()});
  set_option(socket, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
  enlarge_buffers(socket);
  const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), interface_index};
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot listen on a cable");
  }
  return socket;
}

std::vector<std::byte> broadcast_address(int interface_index) {
  const auto read = [](const ifinfomsg&, const NetlinkAttributes& attributes) {
    const auto address = attributes.bytes(IFLA_BROADCAST);
    return std::vector(address.begin(), address.end());
  };
  return NetlinkRequest(RTM_GETLINK, 0, ifinfomsg{.ifi_index = interface_index})
      .ask<ifinfomsg>(read)
      .at(0);
}

// IPoIB's 20 bytes run on past the 8 that sockaddr_ll has room for.
struct LinkAddress {
  sockaddr_ll head;
  std::array<std::byte, 24> tail;

  std::span<std::byte> hardware() {
    return std::as_writable_bytes(std::span{this, 1})
        .subspan(offsetof(sockaddr_ll, sll_addr), head.sll_halen);
  }
};

class PacketSocket : public CableSocket {
 public:
  explicit PacketSocket(int interface_index)
      : interface_index_(interface_index),
        broadcast_(broadcast_address(interface_index)),
        routine_(open_tap(interface_index, false)),
        urgent_(open_tap(interface_index, true)) {
    epoll_event event{.events = EPOLLIN};
    if (::epoll_ctl(urgent_packets_descriptor(), EPOLL_CTL_ADD, urgent_.get(), &event) != 0) {
      throw_errno("cannot wait on a cable");
    }
  }

  // By IP, so that a probe takes the same ARP entry and connection as the user's packets.
  bool send(const CablePacket& packet, Ipv4 neighbour) override {
    if (packet.kind != CablePacket::Kind::ArpRequest) {
      return send_ip(ip_, make_cable_packet(packet), interface_index_, packet.from, neighbour);
    }
    // The kernel's own probes are a second apart. Our hardware address changes with the mode.
    LinkAddress address{};
    socklen_t size = sizeof address;
    ::getsockname(routine_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    if (address.head.sll_halen != broadcast_.size()) return true;  // The interface has gone.
    const auto request = make_arp_request(packet, address.head.sll_hatype, address.hardware());
    address.head.sll_protocol = htons(ETH_P_ARP);
    std::ranges::copy(broadcast_, address.hardware().begin());
    ::sendto(routine_.get(), request.data(), request.size(), 0,
             reinterpret_cast<const sockaddr*>(&address), sizeof address);
    return true;
  }

  std::optional<CablePacket> receive(bool urgent) override {
    std::array<std::uint8_t, kSnapLength> bytes;
    for (int skipped = 0; skipped < kMostSkipped; ++skipped) {
      LinkAddress from{};
      socklen_t from_size = sizeof from;
      const ssize_t size =
          ::recvfrom((urgent ? urgent_ : routine_).get(), bytes.data(), bytes.size(), 0,
                     reinterpret_cast<sockaddr*>(&from), &from_size);
      if (size < 0) return std::nullopt;
      if (from.head.sll_pkttype == PACKET_OTHERHOST) continue;
      const std::span packet{bytes.data(), static_cast<std::size_t>(size)};
      const bool is_arp = from.head.sll_protocol == htons(ETH_P_ARP);
      if (auto read = is_arp ? read_arp(packet) : read_cable_packet(packet)) return read;
    }
    return std::nullopt;
  }

 private:
  int interface_index_;
  std::vector<std::byte> broadcast_;
  sm::Descriptor routine_;
  sm::Descriptor urgent_;
  // Its own, so that probes stuck in a dead cable's queue cannot use up another cable's buffer.
  sm::Descriptor ip_ = open_raw_socket(IPPROTO_RAW);
};

}  // namespace

std::unique_ptr<CableSocket> open_cable_socket(int interface_index) {
  return std::make_unique<PacketSocket>(interface_index);
}

int urgent_packets_descriptor() {
  static const sm::Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
  return epoll.get();
}

}  // namespace mesh
