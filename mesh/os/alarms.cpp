#include "mesh/os/alarms.hpp"

#include <libmnl/libmnl.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>

#include "mesh/base/error.hpp"
#include "mesh/os/packet_socket.hpp"

namespace mesh {
namespace {

// These keep a storm of link events from taking a whole CPU.
constexpr std::chrono::milliseconds kPauseAfterEvents{5};
constexpr int kMostEventsAtOnce = 50;

}  // namespace

Alarms::Alarms(const sigset_t& signals)
    : signals_(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)),
      links_(open_netlink(RTMGRP_LINK, SOCK_NONBLOCK)) {
  if (!signals_) throw_errno("cannot wait for signals");
}

Alarm Alarms::wait(Deadline deadline) {
  std::array<pollfd, 3> sources{{{signals_.get(), POLLIN},
                                 {urgent_packets_descriptor(), POLLIN},
                                 {mnl_socket_get_fd(links_.get()), POLLIN}}};
  auto& [signals, news, links] = sources;
  if (!has_passed(links_ignored_until_)) {
    links.fd = -1;
    deadline = std::min(deadline, links_ignored_until_);
  }
  ::poll(sources.data(), sources.size(), milliseconds_until(deadline));

  Alarm alarm{.link_changed = links.revents != 0, .has_news = news.revents != 0};
  signalfd_siginfo signal{};
  if (signals.revents != 0 && ::read(signals.fd, &signal, sizeof signal) > 0) {
    alarm.signal = static_cast<int>(signal.ssi_signo);
  }
  if (alarm.link_changed) {
    for (int reads = 0; reads < kMostEventsAtOnce; ++reads) {
      if (::recv(links.fd, nullptr, 0, 0) < 0) break;
    }
    links_ignored_until_ = deadline_in(kPauseAfterEvents);
  }
  return alarm;
}

}  // namespace mesh
