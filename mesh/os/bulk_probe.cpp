#include "mesh/os/bulk_probe.hpp"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/ip.h>
#include <linux/neighbour.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <system_error>

#include "mesh/os/netlink.hpp"
#include "mesh/os/packets.hpp"
#include "mesh/os/raw_socket.hpp"

namespace mesh {
namespace {

constexpr int kHeaders = sizeof(iphdr) + sizeof(tcphdr);
constexpr int kLongest = 0xFFFF;
constexpr int kMostSegments = 4;
constexpr int kTries = 5;
constexpr std::chrono::milliseconds kLongestWait{500};

// The kernel's virtio_net_hdr, whose header C++ cannot read.
struct Offload {
  std::uint8_t flags = 0;
  std::uint8_t is_tcp = 0;
  std::uint16_t header_length = 0;
  std::uint16_t segment_size = 0;
  std::array<std::uint16_t, 2> checksum_place{};
};

struct FirstHop {
  ethhdr header{.h_proto = htons(ETH_P_IP)};
  int segments = 0;  // As many as TCP would be allowed to hand over at once.
};

std::optional<FirstHop> first_hop_of(const ProbePath& path) try {
  FirstHop hop;
  const auto read_own = [&](const ifinfomsg&, const NetlinkAttributes& link) {
    const int size = std::min(kLongest, link.number<int>(IFLA_GSO_MAX_SIZE));
    hop.segments = std::min({kMostSegments, link.number<int>(IFLA_GSO_MAX_SEGS),
                             (size - kHeaders) / (path.mtu - kHeaders)});
    return link.number<MacAddress>(IFLA_ADDRESS);
  };
  const auto read_far = [](const ndmsg&, const NetlinkAttributes& neighbour) {
    return neighbour.number<MacAddress>(NDA_LLADDR);
  };
  const MacAddress own =
      NetlinkRequest(RTM_GETLINK, 0, ifinfomsg{.ifi_index = path.interface_index})
          .ask<ifinfomsg>(read_own)
          .at(0);
  const MacAddress far =
      NetlinkRequest(RTM_GETNEIGH, 0,
                     ndmsg{.ndm_family = AF_INET, .ndm_ifindex = path.interface_index})
          .put(NDA_DST, path.via.value_or(path.address))
          .ask<ndmsg>(read_far)
          .at(0);
  std::ranges::copy(own.bytes, hop.header.h_source);
  std::ranges::copy(far.bytes, hop.header.h_dest);
  return hop;
} catch (const std::system_error&) {
  return std::nullopt;  // Its cable has just gone.
}

// It reads ahead of the firewall, which has not seen the questions and may drop the answers.
class BulkSocket {
 public:
  BulkSocket() {
    if (!socket_) throw_errno("cannot open a packet socket");
    std::array<sock_filter, 6> program = {{
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, ETH_HLEN + offsetof(iphdr, protocol)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IPPROTO_TCP, 0, 3),
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, ETH_HLEN + sizeof(iphdr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kDiscardPort, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, ETH_HLEN + kHeaders),
        BPF_STMT(BPF_RET | BPF_K, 0),
    }};
    set_option(socket_, SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{program.size(), program.data()});
    set_option(socket_, SOL_PACKET, PACKET_VNET_HDR, 1);
  }

  // Each try of the one kind is held against a try of the other, so that loss misleads neither way.
  bool loses_bulk(const ProbePath& path) {
    const auto hop = first_hop_of(path);
    if (!hop || hop->segments < 2) return false;
    std::set<std::uint16_t> bulk_ports;
    for (int tries = 0; tries < kTries; ++tries) {
      if (!send(path, hop->header, hop->segments)) return false;
      bulk_ports.insert(port_);
      if (!send(path, hop->header, 1)) return false;
      // Queues keep their order, so the answer to the many would come first.
      std::optional<std::uint16_t> answered;
      for (const Deadline end = deadline_in(kLongestWait); answered != port_;) {
        answered = receive_by(end);
        if (!answered || bulk_ports.contains(*answered)) return false;
      }
    }
    return true;
  }

 private:
  bool send(const ProbePath& path, const ethhdr& ethernet, int segments) {
    const int segment_size = path.mtu - kHeaders;
    Offload offload;
    if (segments > 1) {
      offload = {.is_tcp = 1,
                 .header_length = ETH_HLEN + kHeaders,
                 .segment_size = static_cast<std::uint16_t>(segment_size)};
    }
    ethhdr link = ethernet;
    auto packet = make_stray_segment(path, ++port_, kHeaders + segments * segment_size);
    std::array<iovec, 3> parts{
        {{&offload, sizeof offload}, {&link, sizeof link}, {packet.data(), packet.size()}}};
    sockaddr_ll to{AF_PACKET, htons(ETH_P_IP), path.interface_index};
    const msghdr message{&to, sizeof to, parts.data(), parts.size()};
    return ::sendmsg(socket_.get(), &message, 0) >= 0;
  }

  // The port that an answer came to.
  std::optional<std::uint16_t> receive_by(Deadline deadline) {
    pollfd readable{socket_.get(), POLLIN};
    std::array<std::uint8_t, sizeof(Offload) + ETH_HLEN + kHeaders> frame{};
    if (::poll(&readable, 1, milliseconds_until(deadline)) <= 0 ||
        ::recv(socket_.get(), frame.data(), frame.size(), 0) < 0) {
      return std::nullopt;
    }
    constexpr std::size_t kPort = frame.size() - sizeof(tcphdr) + offsetof(tcphdr, dest);
    return static_cast<std::uint16_t>(frame[kPort] << 8U | frame[kPort + 1]);
  }

  sm::Descriptor socket_{
      ::socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(ETH_P_IP))};
  // Below the ports of knocks, and apart from those of another meshctl's.
  std::uint16_t port_ = static_cast<std::uint16_t>(1024 + ::getpid() % 256 * 100);
};

}  // namespace

std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths) {
  std::vector<bool> losses;
  if (paths.empty()) return losses;
  BulkSocket socket;
  for (const ProbePath& path : paths) losses.push_back(socket.loses_bulk(path));
  return losses;
}

}  // namespace mesh
