#include "mesh/os/vxlan.hpp"

#include <fmt/format.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/neighbour.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/model/network_change.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/netlink.hpp"
#include "mesh/os/rdma.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

constexpr std::uint32_t kSegmentRouteMetric = 1;  // Ahead of the routes of a hand-made mesh.
constexpr long kBeaconSeconds = 8;                // meshd sends one every two.
constexpr MacAddress kFloods{};
// Linux caches a route for each guest, and keeps it when the guest moves to another host, whose
// cable is another. It caches none with a TOS. This one is an ECN bit, which never reaches the
// wire.
constexpr std::uint8_t kTosThatStopsCaching = 2;

auto bytes_of(const auto& value) { return std::as_bytes(std::span{&value, 1}); }

MacAddress mac_of(std::uint8_t first, std::uint8_t second, Ipv4 host) {
  MacAddress mac{{first, second}};
  std::copy_n(IpPrefix::from({host}).octets.begin(), sizeof host, mac.bytes.begin() + 2);
  return mac;
}

// Nobody sends to it, so only a beacon refreshes its entry.
MacAddress beacon_source(Ipv4 host) { return mac_of(0x02, 0x77, host); }

std::uint8_t family_of(const IpPrefix& prefix) { return prefix.is_ipv6 ? AF_INET6 : AF_INET; }

// It lasts through a reboot, and is high, since a bridge takes its ports' lowest.
MacAddress device_mac(std::uint32_t vni, Ipv4 host) {
  return mac_of(0xfe, static_cast<std::uint8_t>(vni), host);
}

std::string sysctl_file(const std::string& interface, std::string name) {
  return "/proc/sys/net/" + name.insert(name.find('/'), "/conf/" + interface);
}

struct SeenLink {
  std::string name;
  std::string kind;
  SegmentDevice settings;
  bool is_segment = false;
  bool runs_stp = false;
};

SeenLink read_link(const ifinfomsg& header, const NetlinkAttributes& attributes) {
  const auto info = attributes.nested(IFLA_LINKINFO);
  const auto data = info.nested(IFLA_INFO_DATA);
  SeenLink link{attributes.text(IFLA_IFNAME),
                info.text(IFLA_INFO_KIND),
                {.index = header.ifi_index,
                 .mtu = attributes.number<int>(IFLA_MTU),
                 .up = (header.ifi_flags & IFF_UP) != 0,
                 .bridge_index = attributes.number<int>(IFLA_MASTER)}};
  link.runs_stp = link.kind == "bridge" && data.number(IFLA_BR_STP_STATE) != 0;
  link.is_segment = link.kind == "vxlan" && attributes.number(IFLA_GROUP) == kDummyGroup;
  if (link.is_segment) {
    link.settings.vni = data.number(IFLA_VXLAN_ID);
    link.settings.local = data.address(IFLA_VXLAN_LOCAL).value_or(Ipv4{});
  }
  return link;
}

Bridge read_bridge(const SeenLink& bridge, const std::vector<SeenLink>& links) {
  Bridge found{bridge.settings.index, bridge.settings.up, bridge.settings.mtu};
  for (const SeenLink& port : links) {
    if (port.settings.bridge_index != found.index || port.is_segment) continue;
    if (port.kind == "tun" || port.kind == "veth") {
      ++found.guests;
      found.widest_mtu = std::max(found.widest_mtu, port.settings.mtu);
    } else if (port.kind != "dummy" && !bridge.runs_stp) {
      found.uplink = port.name;
    }
  }
  return found;
}

SegmentDevice read_device(const SeenLink& link) {
  SegmentDevice device = link.settings;
  const auto note = [&](const ndmsg& header, const NetlinkAttributes& entry) {
    const auto peer = entry.address(NDA_DST);
    if (!peer || header.ndm_ifindex != device.index) return false;
    const auto mac = entry.number<MacAddress>(NDA_LLADDR);
    // Which of the two a frame refreshes depends on the kernel's release.
    const auto times = entry.number<nda_cacheinfo>(NDA_CACHEINFO);
    const long age = std::min(times.ndm_used, times.ndm_updated) / ::sysconf(_SC_CLK_TCK);
    if (mac == kFloods) device.peers.insert(*peer);
    if (mac == beacon_source(*peer) && age < kBeaconSeconds) device.heard.insert(*peer);
    return true;
  };
  NetlinkRequest(RTM_GETNEIGH, NLM_F_DUMP,
                 ndmsg{.ndm_family = AF_BRIDGE, .ndm_ifindex = device.index})
      .ask<ndmsg>(note);
  for (const char* name : {"ipv4/rp_filter", "ipv6/accept_ra", "ipv6/disable_ipv6"}) {
    const auto value = parse_number<int>(read_attribute(sysctl_file(link.name, name)));
    if (value) device.sysctls[name] = *value;
  }
  return device;
}

void read_neighbours(SegmentDevice& device) {
  const auto note = [&](const ndmsg& header, const NetlinkAttributes& entry) {
    const auto address = entry.address(NDA_DST);
    const auto mac = entry.number<MacAddress>(NDA_LLADDR);
    if (!address || header.ndm_state != NUD_PERMANENT) return false;
    const auto host = IpPrefix::from_bytes(bytes_of(mac).last(sizeof(Ipv4)));
    return device.neighbours.emplace(*address, host->ipv4()->address).second;
  };
  NetlinkRequest(RTM_GETNEIGH, NLM_F_DUMP, ndmsg{.ndm_family = AF_INET})
      .put(NDA_IFINDEX, static_cast<std::uint32_t>(device.index))
      .ask<ndmsg>(note);
}

void read_addresses_and_routes(SegmentState& state) {
  const auto note_address = [&](const ifaddrmsg& header, const NetlinkAttributes& attributes) {
    const auto prefix = IpPrefix::from_bytes(attributes.bytes(IFA_ADDRESS), header.ifa_prefixlen);
    if (!prefix || attributes.number(IFA_RT_PRIORITY) != kSegmentAddressMetric) return false;
    return state.addresses.insert({static_cast<int>(header.ifa_index), *prefix}).second;
  };
  const auto note_route = [&](const rtmsg& header, const NetlinkAttributes& attributes) {
    const auto to = IpPrefix::from_bytes(attributes.bytes(RTA_DST), header.rtm_dst_len);
    const auto source = IpPrefix::from_bytes(attributes.bytes(RTA_PREFSRC));
    if (!to || header.rtm_protocol != kSegmentProtocol) return false;
    return state.routes.insert({attributes.number<int>(RTA_OIF), *to, source.value_or(IpPrefix{})})
        .second;
  };
  NetlinkRequest(RTM_GETADDR, NLM_F_DUMP, ifaddrmsg{}).ask<ifaddrmsg>(note_address);
  for (const std::uint8_t family : {std::uint8_t{AF_INET}, std::uint8_t{AF_INET6}}) {
    NetlinkRequest(RTM_GETROUTE, NLM_F_DUMP,
                   rtmsg{.rtm_family = family, .rtm_protocol = kSegmentProtocol})
        .ask<rtmsg>(note_route);
  }
}

// It is bound to no interface, so its packets take the host's routes and their detours.
void add_device(const segment_change::AddDevice& device) {
  NetlinkRequest request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, ifinfomsg{});
  const auto put_settings = [&] {
    const ifla_vxlan_port_range sources{htons(kFirstSourcePort), htons(kLastSourcePort)};
    request.put(IFLA_VXLAN_ID, device.vni)
        .put(IFLA_VXLAN_LOCAL, device.local)
        .put_byte(IFLA_VXLAN_TOS, kTosThatStopsCaching)
        .put_bytes(IFLA_VXLAN_PORT, bytes_of(htons(kSegmentPort)))
        .put_bytes(IFLA_VXLAN_PORT_RANGE, bytes_of(sources));
  };
  const MacAddress mac = device_mac(device.vni, device.local);
  request.put(IFLA_IFNAME, device.name)
      .put(IFLA_GROUP, kDummyGroup)
      .put_bytes(IFLA_ADDRESS, bytes_of(mac))
      .nest(IFLA_LINKINFO,
            [&] { request.put(IFLA_INFO_KIND, "vxlan").nest(IFLA_INFO_DATA, put_settings); })
      .send();
}

void set_link(const segment_change::SetLink& link) {
  NetlinkRequest(RTM_SETLINK, 0,
                 ifinfomsg{.ifi_index = link.index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP})
      .put(IFLA_MTU, static_cast<std::uint32_t>(link.mtu))
      .put(IFLA_MASTER, static_cast<std::uint32_t>(link.bridge_index))
      .send();
}

// Most kernels would keep the caller waiting, unkillable, until that program had ended. Down, the
// tunnel takes no packets, and so needs no guard.
void remove_device(int index) {
  NetlinkRequest(RTM_SETLINK, 0, ifinfomsg{.ifi_index = index, .ifi_change = IFF_UP}).send();
  if (is_rdma_open_on(index)) {
    throw std::system_error(EBUSY, std::generic_category(),
                            "end the program that has its RDMA device open");
  }
  NetlinkRequest(RTM_DELLINK, 0, ifinfomsg{.ifi_index = index}).send();
}

void set(const segment_change::Peer& peer, bool is_wanted) {
  const ndmsg header{.ndm_family = AF_BRIDGE,
                     .ndm_ifindex = peer.interface_index,
                     .ndm_state = NUD_PERMANENT | NUD_NOARP,
                     .ndm_flags = NTF_SELF};
  NetlinkRequest(is_wanted ? RTM_NEWNEIGH : RTM_DELNEIGH,
                 is_wanted ? NLM_F_CREATE | NLM_F_APPEND : 0, header)
      .put_bytes(NDA_LLADDR, bytes_of(kFloods))
      .put(NDA_DST, peer.address)
      .send();
}

void set(const segment_change::Neighbour& neighbour, bool is_wanted) {
  const ndmsg header{
      .ndm_family = AF_INET, .ndm_ifindex = neighbour.interface_index, .ndm_state = NUD_PERMANENT};
  NetlinkRequest(is_wanted ? RTM_NEWNEIGH : RTM_DELNEIGH,
                 is_wanted ? NLM_F_CREATE | NLM_F_REPLACE : 0, header)
      .put(NDA_DST, neighbour.address)
      .put_bytes(NDA_LLADDR, bytes_of(device_mac(neighbour.vni, neighbour.host)))
      .send();
}

// With no check for duplicates, a service can bind to it at once.
void set(const SegmentAddress& address, bool is_wanted) {
  const ifaddrmsg header{
      .ifa_family = family_of(address.prefix),
      .ifa_prefixlen = static_cast<std::uint8_t>(address.prefix.length),
      .ifa_flags = static_cast<std::uint8_t>(address.prefix.is_ipv6 ? IFA_F_NODAD : 0),
      .ifa_index = static_cast<std::uint32_t>(address.interface_index)};
  NetlinkRequest(is_wanted ? RTM_NEWADDR : RTM_DELADDR, is_wanted ? NLM_F_CREATE | NLM_F_EXCL : 0,
                 header)
      .put_bytes(IFA_LOCAL, address.prefix.bytes())
      .put_bytes(IFA_ADDRESS, address.prefix.bytes())
      .put(IFA_RT_PRIORITY, kSegmentAddressMetric)
      .send();
}

void set(const SegmentRoute& route, bool is_wanted) {
  const rtmsg header{.rtm_family = family_of(route.destination),
                     .rtm_dst_len = static_cast<std::uint8_t>(route.destination.length),
                     .rtm_table = RT_TABLE_MAIN,
                     .rtm_protocol = kSegmentProtocol,
                     .rtm_scope = RT_SCOPE_LINK,
                     .rtm_type = RTN_UNICAST};
  NetlinkRequest request(is_wanted ? RTM_NEWROUTE : RTM_DELROUTE, is_wanted ? NLM_F_CREATE : 0,
                         header);
  request.put_bytes(RTA_DST, route.destination.bytes())
      .put(RTA_OIF, static_cast<std::uint32_t>(route.interface_index))
      .put(RTA_PRIORITY, kSegmentRouteMetric);
  if (is_wanted) request.put_bytes(RTA_PREFSRC, route.source.bytes());
  request.send();
}

}  // namespace

SegmentState observe_segments() {
  SegmentState state;
  const auto links = NetlinkRequest(RTM_GETLINK, NLM_F_DUMP, ifinfomsg{}).ask<ifinfomsg>(read_link);
  for (const SeenLink& link : links) {
    if (link.is_segment) state.devices[link.name] = read_device(link);
    if (link.kind == "bridge") state.bridges[link.name] = read_bridge(link, links);
  }
  read_addresses_and_routes(state);
  if (const auto tunnel = state.devices.find(kRdmaInterface); tunnel != state.devices.end()) {
    read_neighbours(tunnel->second);
    state.rdma_interfaces = read_rdma_interfaces();
  }
  return state;
}

void make_segment_change(const SegmentChange& change) {
  using namespace segment_change;
  std::visit(EachChange{
                 [](const AddDevice& c) { add_device(c); },
                 [](const RemoveDevice& c) { remove_device(c.index); },
                 [](const SetLink& c) { set_link(c); },
                 [](const SetDeviceSysctl& c) {
                   write_attribute(sysctl_file(c.interface, c.name), std::to_string(c.value));
                 },
                 [](const AddSoftRoce& c) {
                   add_soft_roce(fmt::format("{}{:08x}", kSoftDevicePrefix, bits(c.local)),
                                 c.interface);
                 },
                 []<typename Entry>(const Set<Entry>& c) { set(c.entry, c.is_wanted); },
             },
             change);
}

void send_beacon(const SegmentDevice& device) {
  // To close one takes the kernel many milliseconds.
  static const sm::Descriptor socket{
      ::socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) throw_errno("cannot open a packet socket");
  struct {
    MacAddress to{{0x01, 0x80, 0xc2, 0x00, 0x00, 0x0e}};
    MacAddress from;
    std::uint16_t type = htons(ETH_P_802_EX1);
    std::array<std::uint8_t, ETH_ZLEN - ETH_HLEN> padding{};
  } const frame{.from = beacon_source(device.local)};
  const sockaddr_ll to{AF_PACKET, frame.type, device.index};
  ::sendto(socket.get(), &frame, sizeof frame, 0, reinterpret_cast<const sockaddr*>(&to),
           sizeof to);
}

std::optional<int> interface_towards(const IpPrefix& address) try {
  const rtmsg header{.rtm_family = family_of(address),
                     .rtm_dst_len = static_cast<std::uint8_t>(address.longest())};
  const auto read = [](const rtmsg&, const NetlinkAttributes& route) {
    return route.number<int>(RTA_OIF);
  };
  return NetlinkRequest(RTM_GETROUTE, 0, header)
      .put_bytes(RTA_DST, address.bytes())
      .ask<rtmsg>(read)
      .at(0);
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace mesh
