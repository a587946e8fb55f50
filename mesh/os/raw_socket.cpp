#include "mesh/os/raw_socket.hpp"

#include <linux/filter.h>
#include <linux/ip.h>
#include <netinet/in.h>

#include <array>
#include <cstring>

#include "mesh/os/packets.hpp"

namespace mesh {

sm::Descriptor open_raw_socket(int protocol) {
  sm::Descriptor socket{::socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol)};
  if (!socket && errno == EPERM) throw Error("sending probes needs root", "use sudo");
  if (!socket) throw_errno("cannot open a raw socket");
  // With a header of our own, the address that a packet is sent to is only its next hop.
  set_option(socket, IPPROTO_IP, IP_HDRINCL, 1);
  // Puts probes ahead of bulk traffic in the default queues.
  set_option(socket, IPPROTO_IP, IP_TOS, int{IPTOS_LOWDELAY});
  enlarge_buffers(socket);
  return socket;
}

sm::Descriptor open_raw_socket(int protocol, std::uint32_t offset, std::uint16_t wanted) {
  sm::Descriptor socket = open_raw_socket(protocol);
  std::array<sock_filter, 5> program = {{
      BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
      BPF_STMT(BPF_LD | BPF_H | BPF_IND, offset),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, wanted, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, kAnswerBytes),
      BPF_STMT(BPF_RET | BPF_K, 0),
  }};
  set_option(socket, SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{program.size(), program.data()});
  return socket;
}

bool send_ip(const sm::Descriptor& socket, std::vector<std::uint8_t> packet, int interface_index,
             Ipv4 source, Ipv4 next_hop) {
  sockaddr_in to{.sin_family = AF_INET, .sin_addr = {htonl(bits(next_hop))}};
  iovec data{packet.data(), packet.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> control{};
  msghdr message{&to, sizeof to, &data, 1, control.data(), control.size()};
  cmsghdr* const option = CMSG_FIRSTHDR(&message);
  *option = {CMSG_LEN(sizeof(in_pktinfo)), IPPROTO_IP, IP_PKTINFO};
  const in_pktinfo from{interface_index, {htonl(bits(source))}};
  std::memcpy(CMSG_DATA(option), &from, sizeof from);
  return ::sendmsg(socket.get(), &message, 0) >= 0 || errno != EPERM;
}

void enlarge_buffers(const sm::Descriptor& socket) {
  const int room = 16 << 20;
  for (const int buffer : {SO_SNDBUFFORCE, SO_RCVBUFFORCE}) {
    ::setsockopt(socket.get(), SOL_SOCKET, buffer, &room, sizeof room);
  }
}

}  // namespace mesh
