#include "mesh/media/ethernet/roll_call.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "mesh/base/deadline.hpp"
#include "mesh/base/error.hpp"
#include "mesh/media/ethernet/frames.hpp"
#include "mesh/media/ethernet/ports.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToTrain = 10s;  // 10GBASE-T takes most of that.
constexpr auto kLinkPoll = 50ms;
constexpr int kMostFrames = 100'000;  // So that a flood cannot hold the answer up.

int index_of(const Port& port) {
  return static_cast<int>(::if_nametoindex(port.interface->name.c_str()));
}

// Unlike carrier, this comes only once the kernel will send.
bool is_running(const Port* port) {
  const std::string state = read_attribute(interface_folder(*port) / "operstate");
  return state == "up" || state == "unknown";
}

}  // namespace

std::uint64_t random_token() {
  std::uint64_t token = 0;
  if (::getrandom(&token, sizeof token, 0) < 0) throw_errno("cannot draw a random number");
  return token;
}

RollCall::RollCall(std::uint64_t round, const std::vector<Port>& ports,
                   const std::vector<const Port*>& callers, bool wake)
    : round_(round),
      socket_(
          ::socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(kCallEtherType))) {
  if (!socket_) throw_errno("cannot listen on Ethernet ports");
  const int room = 4 << 20;  // For the calls of a whole rack, on a port that faces a switch.
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room);
  for (const Port* port : callers) tokens_[index_of(*port)] = random_token();
  for (const Port& port : ports) {
    if (!port.ethernet() || exists(interface_folder(port) / "master")) continue;
    const int index = index_of(port);
    if (port.ethernet()->up || tokens_.contains(index)) join_link_local_group(index);
  }
  if (wake) wake_up(callers);
}

// A port that has gone meanwhile merely hears nothing.
void RollCall::join_link_local_group(int interface_index) {
  packet_mreq group{interface_index, PACKET_MR_MULTICAST, kLinkLocal.bytes.size()};
  std::ranges::copy(kLinkLocal.bytes, group.mr_address);
  ::setsockopt(socket_.get(), SOL_PACKET, PACKET_ADD_MEMBERSHIP, &group, sizeof group);
}

void RollCall::wake_up(const std::vector<const Port*>& callers) {
  std::vector<TemporarySettings::Setting> settings;
  for (const Port* port : callers) {
    if (port->ethernet()->up) continue;
    // Else a router behind a switch could give the host an address and a default route.
    const std::string no_ipv6 =
        "/proc/sys/net/ipv6/conf/" + port->interface->name + "/disable_ipv6";
    if (read_attribute(no_ipv6) == "0") settings.push_back({no_ipv6, "1"});
    // Nor may it answer for the host's addresses, with a MAC address that is about to go away.
    settings.push_back({"/proc/sys/net/ipv4/conf/" + port->interface->name + "/arp_ignore", "8"});
    const std::string flags = interface_folder(*port) / "flags";
    settings.push_back({flags, std::to_string(read_hex(flags) | IFF_UP)});
  }
  if (!settings.empty()) woken_.emplace(settings);
  has_new_links_ = woken_ || !std::ranges::all_of(callers, is_running);
  for (const Deadline deadline = deadline_in(kTimeToTrain);
       !std::ranges::all_of(callers, is_running) && !has_passed(deadline);) {
    std::this_thread::sleep_for(kLinkPoll);
  }
}

void RollCall::call() {
  for (int copy = 0; copy < kCallCopies; ++copy) {
    for (const auto& [index, token] : tokens_) {
      const CallBytes bytes = encode_call({round_, token});
      for (const MacAddress& address : {kBroadcast, kLinkLocal}) {
        sockaddr_ll to{.sll_family = AF_PACKET,
                       .sll_protocol = htons(kCallEtherType),
                       .sll_ifindex = index,
                       .sll_halen = kBroadcast.bytes.size()};
        std::ranges::copy(address.bytes, to.sll_addr);
        // A port with no link refuses, and is then not heard.
        ::sendto(socket_.get(), bytes.data(), bytes.size(), 0,
                 reinterpret_cast<const sockaddr*>(&to), sizeof to);
      }
    }
    // A link may drop what it is given in its first moments.
    if (has_new_links_) std::this_thread::sleep_for(kLinkPoll);
  }
}

void RollCall::tell(std::vector<Port>& ports) {
  std::map<int, std::vector<Heard>> heard;
  for (int frames = 0; frames < kMostFrames; ++frames) {
    CallBytes bytes{};
    sockaddr_ll from{};
    socklen_t length = sizeof from;
    const ssize_t size = ::recvfrom(socket_.get(), bytes.data(), bytes.size(), 0,
                                    reinterpret_cast<sockaddr*>(&from), &length);
    if (size < 0) break;
    note_call(heard[from.sll_ifindex], round_,
              std::span(bytes).first(static_cast<std::size_t>(size)),
              from.sll_pkttype == PACKET_BROADCAST);
  }
  for (Port& port : ports) {
    if (!port.ethernet()) continue;
    const int index = index_of(port);
    if (tokens_.contains(index)) port.ethernet()->token = tokens_.at(index);
    port.ethernet()->heard = heard[index];
  }
}

}  // namespace mesh
