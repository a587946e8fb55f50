#include "mesh/os/change.hpp"

#include <linux/fib_rules.h>
#include <linux/if.h>
#include <sys/socket.h>

#include <system_error>

#include "mesh/os/files.hpp"
#include "mesh/os/netlink.hpp"
#include "mesh/os/observe.hpp"
#include "mesh/os/offload.hpp"

namespace mesh {
namespace {

constexpr int kCreate = NLM_F_CREATE | NLM_F_EXCL;

void send_unless_done(NetlinkRequest request, std::errc already_done) {
  try {
    request.send();
  } catch (const std::system_error& failure) {
    if (failure.code() != already_done) throw;
  }
}

NetlinkRequest address_request(std::uint16_t type, int flags, const InterfaceAddress& address) {
  const ifaddrmsg header{.ifa_family = AF_INET,
                         .ifa_prefixlen = static_cast<std::uint8_t>(address.cidr.length),
                         .ifa_scope = address.details.scope,
                         .ifa_index = static_cast<std::uint32_t>(address.interface_index)};
  NetlinkRequest request(type, flags, header);
  request.put(IFA_LOCAL, address.cidr.address)
      .put(IFA_ADDRESS, address.peer.value_or(address.cidr.address));
  if (type == RTM_DELADDR) return request;
  const AddressDetails& details = address.details;
  request.put(IFA_RT_PRIORITY, details.metric);
  if (!details.has_prefix_route) request.put(IFA_FLAGS, std::uint32_t{IFA_F_NOPREFIXROUTE});
  if (!details.label.empty()) request.put(IFA_LABEL, details.label);
  if (details.broadcast) request.put(IFA_BROADCAST, *details.broadcast);
  if (details.seconds_left) {
    const std::uint32_t seconds = std::max(*details.seconds_left, 1U);  // The kernel refuses 0.
    const ifa_cacheinfo lifetimes{.ifa_prefered = seconds, .ifa_valid = seconds};
    request.put_bytes(IFA_CACHEINFO, std::as_bytes(std::span{&lifetimes, 1}));
  }
  return request;
}

NetlinkRequest route_request(std::uint16_t type, int flags, const Route& route) {
  NetlinkRequest request(type, flags,
                         rtmsg{.rtm_family = AF_INET,
                               .rtm_dst_len = static_cast<std::uint8_t>(route.destination.length),
                               .rtm_protocol = route.protocol,
                               .rtm_scope = route.scope,
                               .rtm_type = route.type,
                               .rtm_flags = route.onlink ? unsigned{RTNH_F_ONLINK} : 0U});
  request.put(RTA_TABLE, route.table)
      .put(RTA_DST, route.destination.address)
      .put(RTA_PRIORITY, route.metric);
  if (route.interface_index != 0) {
    request.put(RTA_OIF, static_cast<std::uint32_t>(route.interface_index));
  }
  if (route.gateway) request.put(RTA_GATEWAY, *route.gateway);
  if (route.source) request.put(RTA_PREFSRC, *route.source);
  if (route.mtu != 0) {
    request.put_nested(RTA_METRICS, RTAX_MTU, static_cast<std::uint32_t>(route.mtu));
  }
  if (!route.spread.empty()) request.put(RTA_MULTIPATH, route.spread);
  return request;
}

NetlinkRequest rule_request(std::uint16_t type, int flags, const RoutingRule& rule) {
  const auto length = [](std::optional<Cidr> cidr) {
    return static_cast<std::uint8_t>(cidr ? cidr->length : 0);
  };
  const std::uint8_t action = rule.jumps_to != 0 ? FR_ACT_GOTO : FR_ACT_TO_TBL;
  NetlinkRequest request(type, flags,
                         fib_rule_hdr{.family = AF_INET,
                                      .dst_len = length(rule.to),
                                      .src_len = length(rule.from),
                                      .action = action});
  request.put(FRA_PRIORITY, rule.priority).put(FRA_TABLE, rule.table);
  if (rule.jumps_to != 0) request.put(FRA_GOTO, rule.jumps_to);
  if (!rule.incoming.empty()) request.put(FRA_IIFNAME, rule.incoming);
  if (rule.from) request.put(FRA_SRC, rule.from->address);
  if (rule.to) request.put(FRA_DST, rule.to->address);
  return request;
}

NetlinkRequest link_request(std::uint16_t type, int index) {
  return {type, 0, ifinfomsg{.ifi_index = index}};
}

void add_dummy() {
  NetlinkRequest(RTM_NEWLINK, kCreate, ifinfomsg{})
      .put(IFLA_IFNAME, kDummyName)
      .put(IFLA_GROUP, kDummyGroup)
      .put_nested(IFLA_LINKINFO, IFLA_INFO_KIND, "dummy")
      .send();
}

void set_up(int index, bool up) {
  const ifinfomsg header{
      .ifi_index = index, .ifi_flags = up ? unsigned{IFF_UP} : 0U, .ifi_change = IFF_UP};
  NetlinkRequest(RTM_SETLINK, 0, header).send();
}

void set_sysctl(const change::SetSysctl& c, const std::string& interface) {
  if (c.name == kTso) return set_tso(interface, c.value != 0);
  // Not by netlink, which would set the value but skip what the kernel does upon a change.
  write_attribute("/proc/sys/net/ipv4/conf/" + interface + "/" + c.name, std::to_string(c.value));
}

}  // namespace

void make_change(const NetworkChange& change, const Network& network) {
  using namespace change;
  using enum std::errc;
  const auto name = [&](int index) { return network.interface(index)->name; };
  std::visit(
      EachChange{
          [](const AddDummy&) { add_dummy(); },
          [](const RemoveDummy& c) { link_request(RTM_DELLINK, c.index).send(); },
          [](const SetUp& c) { set_up(c.index, c.up); },
          [&](const SetMode& c) {
            write_attribute("/sys/class/net/" + name(c.index) + "/mode", to_string(c.mode));
          },
          [](const SetMtu& c) {
            link_request(RTM_SETLINK, c.index)
                .put(IFLA_MTU, static_cast<std::uint32_t>(c.mtu))
                .send();
          },
          [&](const SetSysctl& c) { set_sysctl(c, name(c.index)); },
          [](const SetHashPolicy& c) { write_attribute(kHashPolicyFile, std::to_string(c.value)); },
          [](const Add<InterfaceAddress>& c) {
            send_unless_done(address_request(RTM_NEWADDR, kCreate, c.entry), file_exists);
          },
          [](const Remove<InterfaceAddress>& c) {
            send_unless_done(address_request(RTM_DELADDR, 0, c.entry), address_not_available);
          },
          // Behind any route of the same metric, which is thus the first to match when it is
          // removed.
          [](const Add<Route>& c) {
            send_unless_done(route_request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_APPEND, c.entry),
                             file_exists);
          },
          [](const Remove<Route>& c) {
            send_unless_done(route_request(RTM_DELROUTE, 0, c.entry), no_such_process);
          },
          // systemd-networkd deletes others' rules, unless they claim to be the kernel's.
          [](const Add<RoutingRule>& c) {
            // It would take a jump for the one that it replaces, as it does not compare targets.
            rule_request(RTM_NEWRULE, c.entry.jumps_to != 0 ? NLM_F_CREATE : kCreate, c.entry)
                .put_byte(FRA_PROTOCOL, RTPROT_KERNEL)
                .send();
          },
          [](const Remove<RoutingRule>& c) { rule_request(RTM_DELRULE, 0, c.entry).send(); },
      },
      change);
}

}  // namespace mesh
