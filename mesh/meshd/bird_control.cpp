#include "mesh/meshd/bird_control.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <string>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

// The probes wait meanwhile.
constexpr timeval kPatience{.tv_sec = 0, .tv_usec = 500'000};

// Each reply ends with a line of a four-digit code and a space. The first reply is the greeting.
std::string read_verdict(int socket) {
  std::string text;
  std::array<char, 1024> block;
  while (true) {
    const ssize_t size = ::read(socket, block.data(), block.size());
    if (size <= 0) throw Error("BIRD does not answer", "see `journalctl -u ibmesh-bird`");
    text.append(block.data(), static_cast<std::size_t>(size));
    if (!text.ends_with('\n')) continue;
    const std::string_view last = split(text, "\n").back();
    if (last.size() > 4 && last[4] == ' ' && !last.starts_with("0001")) return std::string(last);
  }
}

}  // namespace

void reload_bird() {
  const sm::Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket) throw_errno("cannot open a socket");
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, option, &kPatience, sizeof kPatience);
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, paths::kBirdSocket, sizeof address.sun_path - 1);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return;
    throw_errno("cannot reach BIRD");
  }
  write_all(socket.get(), fmt::format("configure \"{}\"\n", paths::kBirdConfig),
            paths::kBirdSocket);
  // Codes that start with 0 mean success.
  if (const std::string verdict = read_verdict(socket.get()); !verdict.starts_with('0')) {
    throw Error("BIRD says " + verdict, "ibmesh needs BIRD 2.0.10 or later");
  }
}

}  // namespace mesh
