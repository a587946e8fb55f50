#include "mesh/os/arp.hpp"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <system_error>
#include <vector>

#include "mesh/os/netlink.hpp"

namespace mesh {
namespace {

// In the other states the kernel is asking already, or the entry is the administrator's.
constexpr int kAtRest = NUD_REACHABLE | NUD_STALE | NUD_DELAY;

struct ArpEntry {
  int interface_index = 0;
  std::optional<Ipv4> address;
  int state = 0;
  std::vector<std::byte> hardware_address;
};

ArpEntry read_entry(const ndmsg& header, const NetlinkAttributes& attributes) {
  const auto hardware = attributes.bytes(NDA_LLADDR);
  return {header.ndm_ifindex,
          attributes.address(NDA_DST),
          header.ndm_state,
          {hardware.begin(), hardware.end()}};
}

NetlinkRequest request(std::uint16_t type, int flags, int interface_index, Ipv4 address,
                       std::uint16_t state = 0) {
  const ndmsg header{.ndm_family = AF_INET, .ndm_ifindex = interface_index, .ndm_state = state};
  return NetlinkRequest(type, flags, header).put(NDA_DST, address);
}

ArpEntry entry_of(int interface_index, Ipv4 address) {
  return request(RTM_GETNEIGH, 0, interface_index, address).ask<ndmsg>(read_entry).at(0);
}

void forget_entry(int interface_index, Ipv4 address) try {
  request(RTM_DELNEIGH, 0, interface_index, address).send();
} catch (const std::system_error& failure) {
  if (failure.code() != std::errc::no_such_file_or_directory) throw;
}

// But for those that have that hardware address.
void forget_entries(int interface_index, const std::vector<std::byte>& fresh) {
  const auto entries = NetlinkRequest(RTM_GETNEIGH, NLM_F_DUMP, ndmsg{.ndm_family = AF_INET})
                           .put(NDA_IFINDEX, static_cast<std::uint32_t>(interface_index))
                           .ask<ndmsg>(read_entry);
  for (const ArpEntry& entry : entries) {
    if (entry.interface_index == interface_index && (entry.state & (kAtRest | NUD_PROBE)) != 0 &&
        entry.hardware_address != fresh) {
      forget_entry(interface_index, *entry.address);
    }
  }
}

}  // namespace

bool probe_by_arp(int interface_index, Ipv4 neighbour) try {
  const int state = entry_of(interface_index, neighbour).state;
  if ((state & kAtRest) == 0) return false;
  request(RTM_NEWNEIGH, NLM_F_REPLACE, interface_index, neighbour, NUD_PROBE).send();
  return state == NUD_REACHABLE;
} catch (const std::system_error&) {
  return false;  // There is no entry until the next echo makes one.
}

void forget_stale_arp(int interface_index, Ipv4 neighbour) try {
  forget_entries(interface_index, entry_of(interface_index, neighbour).hardware_address);
} catch (const std::system_error&) {
  return;  // What is left, the kernel finds out for itself.
}

void forget_arp(int interface_index) { forget_entries(interface_index, {}); }

}  // namespace mesh
