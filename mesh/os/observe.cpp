#include "mesh/os/observe.hpp"

#include <endian.h>
#include <libmnl/libmnl.h>
#include <linux/fib_rules.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/ip.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <system_error>
#include <utility>

#include "mesh/os/files.hpp"
#include "mesh/os/offload.hpp"

namespace mesh {
namespace {

constexpr std::array<std::pair<const char*, std::size_t>, 8> kSysctls = {{
    {"accept_local", IPV4_DEVCONF_ACCEPT_LOCAL},
    {"arp_announce", IPV4_DEVCONF_ARP_ANNOUNCE},
    {"arp_filter", IPV4_DEVCONF_ARPFILTER},
    {"arp_ignore", IPV4_DEVCONF_ARP_IGNORE},
    {"forwarding", IPV4_DEVCONF_FORWARDING},
    {"ignore_routes_with_linkdown", IPV4_DEVCONF_IGNORE_ROUTES_WITH_LINKDOWN},
    {"promote_secondaries", IPV4_DEVCONF_PROMOTE_SECONDARIES},
    {"rp_filter", IPV4_DEVCONF_RP_FILTER},
}};

// An IPoIB address ends in the port's GUID. The permanent one keeps a GUID that has since changed.
std::optional<sm::Guid> port_guid(const NetlinkAttributes& attributes) {
  const auto address = attributes.bytes(IFLA_ADDRESS);
  std::uint64_t guid = 0;
  if (address.size() < sizeof guid) return std::nullopt;
  std::memcpy(&guid, address.last(sizeof guid).data(), sizeof guid);
  return sm::Guid{be64toh(guid)};
}

Interface read_interface(const ifinfomsg& header, const NetlinkAttributes& attributes) {
  const std::string kind = attributes.nested(IFLA_LINKINFO).text(IFLA_INFO_KIND);
  Interface interface{.index = header.ifi_index,
                      .name = attributes.text(IFLA_IFNAME),
                      .dummy = kind == "dummy",
                      .group = attributes.number(IFLA_GROUP),
                      .up = (header.ifi_flags & IFF_UP) != 0,
                      .carrier = (header.ifi_flags & IFF_LOWER_UP) != 0,
                      .mtu = attributes.number<int>(IFLA_MTU),
                      .received_packets = attributes.number<std::uint64_t>(IFLA_STATS64),
                      .max_mtu = attributes.number<int>(IFLA_MAX_MTU),
                      .alternative_names = attributes.nested(IFLA_PROP_LIST).each_text()};
  const bool is_child =
      attributes.has(IFLA_LINK) && attributes.number<int>(IFLA_LINK) != header.ifi_index;
  if (header.ifi_type == ARPHRD_INFINIBAND && !is_child && (kind.empty() || kind == "ipoib")) {
    interface.port = port_guid(attributes);
  }
  const auto ipv4 = attributes.nested(IFLA_AF_SPEC).nested(AF_INET);
  if (ipv4.has(IFLA_INET_CONF)) {
    for (const auto& [name, id] : kSysctls) {
      interface.sysctls[name] = ipv4.number<int>(IFLA_INET_CONF, id - 1);
    }
  }
  return interface;
}

std::optional<MacAddress> mac_in(const NetlinkAttributes& attributes, std::uint16_t type) {
  MacAddress mac;
  const auto bytes = attributes.bytes(type);
  if (bytes.size() != mac.bytes.size()) return std::nullopt;
  std::memcpy(mac.bytes.data(), bytes.data(), bytes.size());
  return mac;
}

// Bridges, bonds, VLANs and tunnels are no ports. A veth is the end of a cable, and has only the
// address that it was given.
std::optional<PortId> ethernet_port(const std::string& name, const NetlinkAttributes& attributes) {
  const std::string kind = attributes.nested(IFLA_LINKINFO).text(IFLA_INFO_KIND);
  if (kind == "veth") return mac_in(attributes, IFLA_ADDRESS);
  if (!kind.empty()) return std::nullopt;
  const std::filesystem::path folder = "/sys/class/net/" + name;
  std::error_code gone;
  EthernetMarks marks{mac_in(attributes, IFLA_PERM_ADDRESS), read_symlink(folder, gone)};
  if (gone) return std::nullopt;
  if (!marks.permanent) marks.device_port = read_count(folder / "dev_port");
  return ethernet_identity(marks);
}

Interface read_and_identify(const ifinfomsg& header, const NetlinkAttributes& attributes) {
  Interface interface = read_interface(header, attributes);
  if (header.ifi_type == ARPHRD_ETHER) interface.port = ethernet_port(interface.name, attributes);
  return interface;
}

InterfaceAddress read_address(const ifaddrmsg& header, const NetlinkAttributes& attributes) {
  const Ipv4 local = attributes.address(IFA_LOCAL).value_or(Ipv4{});
  const auto peer = attributes.address(IFA_ADDRESS);
  const std::string label = attributes.text(IFA_LABEL);
  const std::uint32_t flags = attributes.number(IFA_FLAGS);
  AddressDetails details{.scope = header.ifa_scope,
                         .label = label.find(':') == label.npos ? "" : label,
                         .broadcast = attributes.address(IFA_BROADCAST),
                         .metric = attributes.number(IFA_RT_PRIORITY),
                         .has_prefix_route = (flags & IFA_F_NOPREFIXROUTE) == 0};
  if ((flags & IFA_F_PERMANENT) == 0) details.seconds_left = attributes.number(IFA_CACHEINFO, 1);
  return {static_cast<int>(header.ifa_index),
          {local, header.ifa_prefixlen},
          peer == local ? std::nullopt : peer,
          details};
}

Route read_route(const rtmsg& header, const NetlinkAttributes& attributes) {
  const auto metrics = attributes.nested(RTA_METRICS);
  const auto has = [&](std::uint16_t type) { return attributes.has(type); };
  constexpr std::array<std::uint16_t, 4> kUnheld = {RTA_VIA, RTA_ENCAP, RTA_FLOW, RTA_NH_ID};
  // Another's next hops may have weights, and the record of a take-over holds none.
  const bool has_foreign_hops = has(RTA_MULTIPATH) && header.rtm_protocol != kRouteProtocol;
  return {.table = attributes.number(RTA_TABLE),
          .destination = {attributes.address(RTA_DST).value_or(Ipv4{}), header.rtm_dst_len},
          .metric = attributes.number(RTA_PRIORITY),
          .type = header.rtm_type,
          .scope = header.rtm_scope,
          .protocol = header.rtm_protocol,
          .interface_index = attributes.number<int>(RTA_OIF),
          .gateway = attributes.address(RTA_GATEWAY),
          .source = attributes.address(RTA_PREFSRC),
          .mtu = metrics.number<int>(RTAX_MTU),
          .onlink = (header.rtm_flags & RTNH_F_ONLINK) != 0,
          .partial = header.rtm_tos != 0 || has_foreign_hops || std::ranges::any_of(kUnheld, has) ||
                     metrics.size() > (metrics.has(RTAX_MTU) ? 1U : 0U),
          .spread = attributes.next_hops(RTA_MULTIPATH)};
}

RoutingRule read_rule(const fib_rule_hdr& header, const NetlinkAttributes& attributes) {
  const auto selector = [&](std::uint16_t type, int length) -> std::optional<Cidr> {
    const auto address = attributes.address(type);
    return address ? std::optional(Cidr{*address, length}) : std::nullopt;
  };
  RoutingRule rule{attributes.number(FRA_PRIORITY), attributes.number(FRA_TABLE)};
  // One that is inverted takes nearly all, whatever its terms.
  if ((header.flags & FIB_RULE_INVERT) == 0) {
    constexpr std::array<std::uint16_t, 8> kTerms = {FRA_FWMASK,      FRA_OIFNAME,    FRA_L3MDEV,
                                                     FRA_TUN_ID,      FRA_UID_RANGE,  FRA_IP_PROTO,
                                                     FRA_SPORT_RANGE, FRA_DPORT_RANGE};
    rule.incoming = attributes.text(FRA_IIFNAME);
    rule.from = selector(FRA_SRC, header.src_len);
    rule.to = selector(FRA_DST, header.dst_len);
    rule.has_other_terms = header.tos != 0 || std::ranges::any_of(kTerms, [&](std::uint16_t type) {
                             return attributes.has(type);
                           });
  }
  // The kernel makes no jumps, so those that claim to be its own are ibmesh's.
  if (attributes.number<std::uint8_t>(FRA_PROTOCOL) == RTPROT_KERNEL) {
    rule.jumps_to = attributes.number(FRA_GOTO);
  }
  rule.has_other_terms |= header.action != FR_ACT_TO_TBL && rule.jumps_to == 0;
  return rule;
}

template <typename Header, typename Read>
auto dump(std::uint16_t type, const Header& filter, Read read) {
  try {
    return NetlinkRequest(type, NLM_F_DUMP, filter).template ask<Header>(read);
  } catch (const std::system_error& failure) {
    throw std::system_error(failure.code(), "cannot read the network's state");
  }
}

// Of either family, in any table.
std::set<int> exits_of_routes(const auto& counts) {
  std::set<int> indexes;
  const auto note = [&](const rtmsg& header, const NetlinkAttributes& attributes) {
    if (!counts(header, attributes)) return false;
    indexes.insert(attributes.number<int>(RTA_OIF));
    for (const NextHop& hop : attributes.next_hops(RTA_MULTIPATH)) {
      indexes.insert(hop.interface_index);
    }
    return true;
  };
  for (const rtmsg filter : {rtmsg{.rtm_family = AF_INET}, rtmsg{.rtm_family = AF_INET6}}) {
    dump(RTM_GETROUTE, filter, note);
  }
  return indexes;
}

std::vector<Route> observe_routes(WhichRoutes which) {
  if (which == WhichRoutes::All) {
    return dump(RTM_GETROUTE, rtmsg{.rtm_family = AF_INET}, read_route);
  }
  auto routes =
      dump(RTM_GETROUTE, rtmsg{.rtm_family = AF_INET, .rtm_protocol = kRouteProtocol}, read_route);
  const rtmsg birds{.rtm_family = AF_INET, .rtm_protocol = RTPROT_BIRD};
  std::ranges::move(NetlinkRequest(RTM_GETROUTE, NLM_F_DUMP, birds)
                        .put(RTA_TABLE, kBirdTable)
                        .ask<rtmsg>(read_route),
                    std::back_inserter(routes));
  return routes;
}

bool matters(const nlmsghdr& event) {
  if (event.nlmsg_type != RTM_NEWROUTE && event.nlmsg_type != RTM_DELROUTE) return true;
  const std::span payload{static_cast<const std::byte*>(mnl_nlmsg_get_payload(&event)),
                          mnl_nlmsg_get_payload_len(&event)};
  const NetlinkAttributes attributes{payload.subspan(NLMSG_ALIGN(sizeof(rtmsg)))};
  return is_ours(Route{.table = attributes.number(RTA_TABLE),
                       .protocol = reinterpret_cast<const rtmsg*>(payload.data())->rtm_protocol});
}

}  // namespace

std::vector<Interface> observe_interfaces() {
  auto interfaces = dump(RTM_GETLINK, ifinfomsg{}, read_and_identify);
  std::map<PortId, int> bearers;
  for (const Interface& interface : interfaces) {
    if (interface.port && !interface.port->is_guid()) ++bearers[*interface.port];
  }
  for (Interface& interface : interfaces) {
    if (interface.port && bearers[*interface.port] > 1) interface.port.reset();
  }
  return interfaces;
}

std::set<int> default_route_interfaces() {
  return exits_of_routes(
      [](const rtmsg& header, const NetlinkAttributes&) { return header.rtm_dst_len == 0; });
}

std::set<std::string> routed_interfaces() {
  // IPv6 gives each interface that is up its link-local and multicast routes, from fe80:: on.
  const std::set<int> indexes =
      exits_of_routes([](const rtmsg& header, const NetlinkAttributes& attributes) {
        return header.rtm_family == AF_INET || attributes.number<std::uint8_t>(RTA_DST) < 0xfe;
      });
  std::set<std::string> names;
  for (const Interface& interface : observe_interfaces()) {
    if (indexes.contains(interface.index)) names.insert(interface.name);
  }
  return names;
}

Network observe_network(WhichRoutes which) {
  Network network{
      observe_interfaces(), dump(RTM_GETADDR, ifaddrmsg{.ifa_family = AF_INET}, read_address),
      observe_routes(which), dump(RTM_GETRULE, fib_rule_hdr{.family = AF_INET}, read_rule),
      read_attribute("/proc/sys/net/ipv4/ip_forward") == "1"};
  for (Interface& interface : network.interfaces) {
    if (interface.port && interface.port->is_thunderbolt()) {
      if (const auto tso = has_tso(interface.name)) interface.sysctls[kTso] = *tso ? 1 : 0;
    }
    if (!interface.port || !interface.port->is_guid()) continue;
    // A kernel built without connected mode has no such file.
    interface.mode = parse_mode(read_attribute("/sys/class/net/" + interface.name + "/mode"))
                         .value_or(Mode::Datagram);
  }
  network.hash_policy = read_count(kHashPolicyFile);
  const auto is_hint = [](const Route& route) { return route.table == kHintTable; };
  std::ranges::copy_if(network.routes, std::back_inserter(network.hints), is_hint);
  std::erase_if(network.routes, is_hint);
  std::erase_if(network.routes, [](const Route& route) {
    return route.table == RT_TABLE_LOCAL && !is_meshds(route);
  });
  std::ranges::sort(network.interfaces, {}, &Interface::index);
  std::ranges::sort(network.addresses);
  std::ranges::sort(network.routes);
  std::ranges::sort(network.rules);
  std::ranges::sort(network.hints);
  return network;
}

std::optional<Interface> observe_interface(int index) {
  try {
    return NetlinkRequest(RTM_GETLINK, 0, ifinfomsg{.ifi_index = index})
        .ask<ifinfomsg>(read_interface)
        .at(0);
  } catch (const std::system_error& failure) {
    if (failure.code() == std::errc::no_such_device) return std::nullopt;
    throw;
  }
}

std::optional<Route> route_to(Ipv4 address) {
  const rtmsg header{.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_flags = RTM_F_LOOKUP_TABLE};
  try {
    return NetlinkRequest(RTM_GETROUTE, 0, header)
        .put(RTA_DST, address)
        .ask<rtmsg>(read_route)
        .at(0);
  } catch (const std::system_error& failure) {
    // For no route, and for the route types unreachable, prohibit and blackhole.
    const int code = failure.code().value();
    if (code == ENETUNREACH || code == EHOSTUNREACH || code == EACCES || code == EINVAL) {
      return std::nullopt;
    }
    throw;
  }
}

NetworkEvents::NetworkEvents()
    : socket_(open_netlink(RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV4_ROUTE | RTMGRP_IPV4_RULE |
                               1U << (RTNLGRP_IPV4_NETCONF - 1),
                           SOCK_NONBLOCK)) {}

bool NetworkEvents::any() {
  // A storm of others' routes must not hold up the probes.
  constexpr int kMostReads = 1000;
  bool found = false;
  alignas(nlmsghdr) std::array<char, 8192> event;
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t size = mnl_socket_recvfrom(socket_.get(), event.data(), event.size());
    if (size < 0 && errno == EAGAIN) break;
    // Any other failure means that events were lost.
    found = found || size < 0 || matters(*reinterpret_cast<const nlmsghdr*>(event.data()));
  }
  return found;
}

}  // namespace mesh
