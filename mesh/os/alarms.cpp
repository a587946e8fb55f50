#include "mesh/os/alarms.hpp"

#include <libmnl/libmnl.h>
#include <linux/icmp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>

#include "mesh/base/error.hpp"
#include "mesh/os/packets.hpp"
#include "mesh/os/raw_socket.hpp"

namespace mesh {
namespace {

// These keep a storm of events, or of forged notices, from taking a whole CPU.
constexpr std::chrono::milliseconds kDeafness{5};
constexpr int kMostPacketsAtOnce = 50;

// Hands `take` the start of each packet that is waiting.
void drain(int socket, const auto& take) {
  std::array<std::uint8_t, kAnswerBytes> packet{};
  for (int reads = 0; reads < kMostPacketsAtOnce; ++reads) {
    const ssize_t size = ::recv(socket, packet.data(), packet.size(), 0);
    if (size < 0) return;
    take(std::span{packet.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace

Alarms::Alarms(const sigset_t& signals)
    : signals_(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)),
      links_(open_netlink(RTMGRP_LINK, SOCK_NONBLOCK)),
      notices_(open_raw_socket(IPPROTO_ICMP, offsetof(icmphdr, un.echo.id), kNoticeId)) {
  if (!signals_) throw_errno("cannot wait for signals");
}

Alarm Alarms::wait(Deadline deadline) {
  std::array<pollfd, 3> sources{{{signals_.get(), POLLIN},
                                 {mnl_socket_get_fd(links_.get()), POLLIN},
                                 {notices_.get(), POLLIN}}};
  const auto& [signals, links, notices] = sources;
  if (has_passed(deaf_until_)) {
    ::poll(sources.data(), sources.size(), milliseconds_until(deadline));
  } else {
    ::poll(sources.data(), 1, milliseconds_until(std::min(deadline, deaf_until_)));
  }

  Alarm alarm{.link_changed = links.revents != 0};
  signalfd_siginfo signal{};
  if (signals.revents != 0 && ::read(signals.fd, &signal, sizeof signal) > 0) {
    alarm.signal = static_cast<int>(signal.ssi_signo);
  }
  if (links.revents != 0) drain(links.fd, [](auto /*event*/) {});
  if (notices.revents != 0) {
    drain(notices.fd, [&](auto packet) {
      if (const auto notice = read_notice(packet)) alarm.notices.push_back(*notice);
    });
  }
  if (links.revents != 0 || notices.revents != 0) deaf_until_ = deadline_in(kDeafness);
  return alarm;
}

}  // namespace mesh
