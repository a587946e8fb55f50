#include "mesh/os/probe.hpp"

#include <linux/icmp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "mesh/base/error.hpp"
#include "mesh/os/packets.hpp"
#include "mesh/os/raw_socket.hpp"

namespace mesh {
namespace {

constexpr std::uint16_t kLowestNumber = 0x8000;  // They serve as ports too.

// Not std::random_device, which needs glibc 2.36. These are no secret, and must not wait at boot.
std::uint16_t random_number() {
  std::uint16_t number = 0;
  if (::getrandom(&number, sizeof number, GRND_INSECURE) < 0) throw_errno("cannot number probes");
  return number;
}

// False if this host's firewall stops it.
bool send_packet(const sm::Descriptor& socket, std::vector<std::uint8_t> packet,
                 const ProbePath& path) {
  sockaddr_in to{.sin_family = AF_INET, .sin_addr = {htonl(bits(path.via.value_or(path.address)))}};
  iovec data{packet.data(), packet.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> control{};
  msghdr message{&to, sizeof to, &data, 1, control.data(), control.size()};
  cmsghdr* const option = CMSG_FIRSTHDR(&message);
  *option = {CMSG_LEN(sizeof(in_pktinfo)), IPPROTO_IP, IP_PKTINFO};
  const in_pktinfo from{path.interface_index, {htonl(bits(path.source))}};
  std::memcpy(CMSG_DATA(option), &from, sizeof from);
  return ::sendmsg(socket.get(), &message, 0) >= 0 || errno != EPERM;
}

class RawSocket : public ProbeSocket {
 public:
  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override;
  void send_notice(const ProbePath& path, int link_id) override {
    send_packet(icmp_, make_notice(path, link_id), path);
  }
  std::optional<std::uint32_t> receive() override;

  void await_answer(Deadline deadline) const {
    std::array<pollfd, 2> readable{{{icmp_.get(), POLLIN}, {tcp_.get(), POLLIN}}};
    ::poll(readable.data(), readable.size(), milliseconds_until(deadline));
  }

  std::size_t memory = 512;  // How many of its latest probes it knows an answer to.

 private:
  struct Sent {
    Ipv4 address;
    std::uint32_t tag;
  };

  std::uint16_t id_ = random_number() | kLowestNumber;  // And so never that of notices.
  std::uint16_t count_ = random_number();
  std::map<std::uint16_t, Sent> unanswered_;  // By number.
  sm::Descriptor icmp_ = open_raw_socket(IPPROTO_ICMP, offsetof(icmphdr, un.echo.id), id_);
  sm::Descriptor tcp_;  // Only once it is needed: the kernel then offers it all that TCP receives.
};

bool RawSocket::send(const ProbePath& path, Probe probe, std::uint32_t tag) {
  if (probe.knock && !tcp_) tcp_ = open_raw_socket(IPPROTO_TCP, 0, kDiscardPort);
  const std::uint16_t number = ++count_ | kLowestNumber;
  unanswered_.erase(static_cast<std::uint16_t>((count_ - memory) | kLowestNumber));
  unanswered_[number] = {path.address, tag};
  return send_packet(probe.knock ? tcp_ : icmp_, make_probe(path, probe, id_, number), path);
}

std::optional<std::uint32_t> RawSocket::receive() {
  std::array<std::uint8_t, kAnswerBytes> packet{};
  for (const sm::Descriptor* socket : {&icmp_, &tcp_}) {
    while (*socket) {
      const ssize_t size = ::recv(socket->get(), packet.data(), packet.size(), 0);
      if (size < 0) break;
      const auto answer = read_answer({packet.data(), static_cast<std::size_t>(size)}, id_);
      const auto sent = answer ? unanswered_.find(answer->number) : unanswered_.end();
      if (sent != unanswered_.end() && sent->second.address == answer->from) {
        return unanswered_.extract(sent).mapped().tag;
      }
    }
  }
  return std::nullopt;
}

class WaitingRawSocket : public WaitingSocket {
 public:
  WaitingRawSocket() { socket_.memory = kLowestNumber - 1; }

  Deadline now() override { return Deadline::clock::now(); }

  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override {
    return socket_.send(path, probe, tag);
  }

  std::optional<std::uint32_t> receive_by(Deadline deadline) override {
    while (true) {
      const bool is_late = has_passed(deadline);
      if (const auto tag = socket_.receive(); tag || is_late) return tag;
      socket_.await_answer(deadline);
    }
  }

 private:
  RawSocket socket_;
};

}  // namespace

std::unique_ptr<ProbeSocket> open_probe_socket() { return std::make_unique<RawSocket>(); }

std::unique_ptr<WaitingSocket> open_waiting_socket() {
  return std::make_unique<WaitingRawSocket>();
}

}  // namespace mesh
