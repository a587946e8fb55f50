#include "mesh/routing/bird_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "mesh/routing/routes.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh {
namespace {

// OSPF has 16 bits for all that Cost tells apart. BIRD needs no meshd, so that is left out.
int ospf_cost(const Cost& cost) {
  constexpr int kUnusable = 30000;
  constexpr int kBlocking = 20000;
  constexpr int kSick = 8000;
  constexpr int kDrained = 500;
  // They add up, since a host that does not forward has its own packets to send.
  return 1 + (cost.dead + cost.losing_large + cost.unproven > 0 ? kUnusable : 0) +
         cost.blocking * kBlocking + (cost.loss_percent + cost.settling > 0 ? kSick : 0) +
         (2 * cost.held + cost.drained) * kDrained;
}

// Beside another BIRD or FRR: the kernel table is private, BFD binds its own addresses only, and
// the instance id keeps the two OSPFs from pairing. Hellos are multicast, which connected mode
// limits to the datagram MTU, hence the tx length. Without ECMP a path is the same for every flow.
// BFD is slow to save CPU: it matters only where meshd is not running.
constexpr std::string_view kTemplate = R"(# Written by meshd, which undoes any edit.
log stderr {{ warning, error, fatal, bug }};
router id {self};

protocol device {{ }}

protocol kernel {{
  kernel table {table};
  metric {metric};
  scan time 2;
  ipv4 {{
    import none;
    export filter {{ krt_prefsrc = {self}; krt_mtu = {mtu}; accept; }};
  }};
}}

protocol bfd {{
  strict bind yes;
  accept ipv4 direct;
  interface "*" {{ interval 500 ms; idle tx interval 500 ms; multiplier 3; }};
}}

protocol ospf v2 {{
  instance id {instance};
  ecmp no;
  ipv4 {{
    export none;
    import where {wanted};
  }};
  area 0 {{
{area}  }};
}}
)";

constexpr std::string_view kInterface = R"(    interface {}/32 {{
      type ptp; cost {}; bfd yes; hello 1; dead 10; retransmit 2; tx length 1400;
    }};
)";

// Others' host addresses, and their link addresses but for those on this host's own cables.
std::string wanted_prefixes(const HostPlan& plan) {
  std::string list;
  const auto add = [&](Cidr prefix) {
    list += fmt::format("{}\n      {}", list.empty() ? "" : ",", to_string(prefix));
  };
  const auto& hosts = plan.mesh.hosts;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (i != plan.self && hosts[i].managed()) std::ranges::for_each(prefixes_of(hosts[i]), add);
  }
  for (const Link& link : plan.mesh.links) {
    if (link.ends[0].host == plan.self || link.ends[1].host == plan.self) continue;
    for (const Endpoint& end : link.ends) {
      if (hosts[end.host].managed()) add({end.address.address});
    }
  }
  return list.empty() ? "false" : "net ~ [" + list + "]";
}

}  // namespace

std::string bird_config(const HostPlan& plan, const std::map<Ipv4, Cost>& costs) {
  const std::string self = to_string(*plan.mesh.hosts[plan.self].address);
  std::string area;
  for (const Cidr prefix : prefixes_of(plan.mesh.hosts[plan.self])) {
    area += fmt::format("    stubnet {};\n", to_string(prefix));
  }
  for (const Attachment& cable : attachments(plan)) {
    const std::string near = to_string(cable.near.address.address);
    area += fmt::format("    stubnet {}/32;\n", near);
    if (!carries_transit(plan.mesh, cable.link)) continue;
    area += fmt::format(kInterface, near, ospf_cost(costs.at(cable.near.address.address)));
  }
  // OSPF does not say which cables a path crosses, so each must suit the smallest.
  const int mtu = smallest_mtu(plan).value_or(std::numeric_limits<std::uint16_t>::max());
  return fmt::format(kTemplate, fmt::arg("self", self), fmt::arg("table", kBirdTable),
                     fmt::arg("metric", kBirdMetric), fmt::arg("mtu", mtu),
                     fmt::arg("instance", int{kRouteProtocol}),
                     fmt::arg("wanted", wanted_prefixes(plan)), fmt::arg("area", area));
}

bool bird_has_converged(const HostPlan& plan, const Ways& ways, const Network& network) {
  std::map<int, Ipv4> cables;  // By interface index.
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface != nullptr) cables[interface->index] = cable.near.address.address;
  }
  std::map<Cidr, Ipv4> exits;
  for (const Route& route : network.routes) {
    if (route.protocol == RTPROT_BIRD && cables.contains(route.interface_index)) {
      exits.emplace(route.destination, cables.at(route.interface_index));
    }
  }
  const auto length = [](const Way& way) {
    return std::pair{2 * way.cost.held + way.cost.drained, way.cost.hops};
  };
  return std::ranges::all_of(ways, [&](const auto& entry) {
    const auto& [host, all] = entry;
    // BIRD knows no unmanaged host.
    const auto owner = owner_of(host, plan.mesh);
    if (!all.front().cost.is_live() || (owner && !plan.mesh.hosts[*owner].managed())) return true;
    const auto exit = exits.find({host});
    const auto taken =
        exit == exits.end() ? all.end() : std::ranges::find(all, exit->second, &Way::cable);
    return taken != all.end() && length(*taken) <= length(all.front());
  });
}

}  // namespace mesh
