#include "mesh/os/raw_socket.hpp"

#include <linux/filter.h>
#include <linux/ip.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "mesh/base/error.hpp"
#include "mesh/os/packets.hpp"

namespace mesh {
namespace {

template <typename Value>
void set_option(int socket, int level, int name, const Value& value) {
  if (::setsockopt(socket, level, name, &value, sizeof value) != 0) {
    throw_errno("cannot set up a raw socket");
  }
}

}  // namespace

sm::Descriptor open_raw_socket(int protocol, std::uint32_t offset, std::uint16_t wanted) {
  sm::Descriptor socket{::socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol)};
  if (!socket && errno == EPERM) throw Error("sending probes needs root", "use sudo");
  if (!socket) throw_errno("cannot open a raw socket");
  std::array<sock_filter, 5> program = {{
      BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
      BPF_STMT(BPF_LD | BPF_H | BPF_IND, offset),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, wanted, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, kAnswerBytes),
      BPF_STMT(BPF_RET | BPF_K, 0),
  }};
  set_option(socket.get(), SOL_SOCKET, SO_ATTACH_FILTER,
             sock_fprog{program.size(), program.data()});
  // With a header of our own, the address that a packet is sent to is only its next hop.
  set_option(socket.get(), IPPROTO_IP, IP_HDRINCL, 1);
  // Puts probes ahead of bulk traffic in the default queues.
  set_option(socket.get(), IPPROTO_IP, IP_TOS, int{IPTOS_LOWDELAY});
  // Probes that wait for a dead neighbour must leave room for the others. Takes CAP_NET_ADMIN.
  const int room = 16 << 20;
  for (const int buffer : {SO_SNDBUFFORCE, SO_RCVBUFFORCE}) {
    ::setsockopt(socket.get(), SOL_SOCKET, buffer, &room, sizeof room);
  }
  return socket;
}

}  // namespace mesh
