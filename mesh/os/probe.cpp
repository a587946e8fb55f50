#include "mesh/os/probe.hpp"

#include <linux/icmp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <array>
#include <map>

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

class RawSocket : public WaitingSocket {
 public:
  Deadline now() override { return Deadline::clock::now(); }

  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override {
    const std::uint16_t number = ++count_ | kLowestNumber;
    unanswered_[number] = {path.address, tag};
    return send_ip(probe.knock ? tcp_ : icmp_, make_probe(path, probe, id_, number),
                   path.interface_index, path.source, path.via.value_or(path.address));
  }

  std::optional<std::uint32_t> receive_by(Deadline deadline) override {
    while (true) {
      const bool is_late = has_passed(deadline);
      if (const auto tag = receive(); tag || is_late) return tag;
      std::array<pollfd, 2> readable{{{icmp_.get(), POLLIN}, {tcp_.get(), POLLIN}}};
      ::poll(readable.data(), readable.size(), milliseconds_until(deadline));
    }
  }

 private:
  struct Sent {
    Ipv4 address;
    std::uint32_t tag;
  };

  std::optional<std::uint32_t> receive();

  std::uint16_t id_ = random_number() | kLowestNumber;  // And so never meshd's.
  std::uint16_t count_ = random_number();
  std::map<std::uint16_t, Sent> unanswered_;  // By number.
  sm::Descriptor icmp_ = open_raw_socket(IPPROTO_ICMP, offsetof(icmphdr, un.echo.id), id_);
  sm::Descriptor tcp_ = open_raw_socket(IPPROTO_TCP, 0, kDiscardPort);
};

std::optional<std::uint32_t> RawSocket::receive() {
  std::array<std::uint8_t, kAnswerBytes> packet{};
  for (const sm::Descriptor* socket : {&icmp_, &tcp_}) {
    while (true) {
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

}  // namespace

std::unique_ptr<WaitingSocket> open_waiting_socket() { return std::make_unique<RawSocket>(); }

}  // namespace mesh
