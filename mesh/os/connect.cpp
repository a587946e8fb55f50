#include "mesh/os/connect.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <memory>

#include "mesh/os/packets.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

constexpr std::chrono::milliseconds kTimeToConnect{2000};  // TCP tries again after a second.

bool answers(const IpPrefix& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(kDiscardPort);
  if (::getaddrinfo(address_text(address).c_str(), port.c_str(), &hints, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> to{found, ::freeaddrinfo};
  const sm::Descriptor socket{
      ::socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) return false;
  int error = ::connect(socket.get(), to->ai_addr, to->ai_addrlen) == 0 ? 0 : errno;
  pollfd writable{socket.get(), POLLOUT};
  if (error == EINPROGRESS && ::poll(&writable, 1, kTimeToConnect.count()) == 1) {
    socklen_t size = sizeof error;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  return error == 0 || error == ECONNREFUSED;
}

}  // namespace

std::optional<IpPrefix> first_unanswered(const std::vector<IpPrefix>& addresses) {
  const auto silent = std::ranges::find_if_not(addresses, answers);
  return silent == addresses.end() ? std::nullopt : std::optional{*silent};
}

}  // namespace mesh
