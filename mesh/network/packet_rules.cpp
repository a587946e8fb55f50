#include "mesh/network/packet_rules.hpp"

#include <fmt/format.h>

#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

// A VPN may take the mesh's packets for a moment, until meshd's rules are ahead of its own.
PacketRule keep_out_of_tunnels(const std::string& mesh) {
  return {Chain::Leaving,
          fmt::format(R"(meta oifkind {{ "tun", "wireguard" }} ip daddr {} drop)", mesh)};
}

// A connection that comes back to a detour has moved on unseen, and so seems invalid there.
PacketRule untrack_returning(const std::string& mesh, const std::vector<Ipv4>& own) {
  return {Chain::Tracked, fmt::format("ct state invalid tcp flags & (syn | ack) == ack "
                                      "ip saddr {0} ip daddr {0} ip daddr != {1} notrack",
                                      mesh, set_of(own))};
}

// Masquerading takes the cable's address, and Linux ends the connection when it leaves that cable.
// Only the outcome shows whether the host masquerades a sender towards a receiver, and any other
// packet must keep its address. So the first packet that shows it is dropped, for TCP to send
// again.
std::vector<PacketRule> masquerade_as_host(const HostPlan& plan, const std::vector<Ipv4>& own) {
  std::vector<Cidr> others;
  for (const Host& host : plan.mesh.hosts) {
    if (!host.address || &host == &plan.mesh.hosts[plan.self]) continue;
    std::ranges::copy(prefixes_of(host), std::back_inserter(others));
  }
  if (others.empty()) return {};
  const std::vector on_cables(own.begin() + 1, own.end());
  return {{Chain::Translating, fmt::format("ip saddr . ip daddr @{} snat to {}", kMasqueradedSet,
                                           to_string(own.front()))},
          {Chain::Leaving,
           fmt::format("ct state new ip saddr {0} ip daddr {1} ct status & (snat | dnat) == snat "
                       "ct original ip saddr != {0} ct original ip saddr != {1} "
                       "ct original ip saddr . ip daddr != @{2} "
                       "add @{2} {{ ct original ip saddr . ip daddr }} tcp flags syn drop",
                       set_of(on_cables), set_of(others), kMasqueradedSet)}};
}

}  // namespace

Tracking read_tracking(Disk& disk) {
  const auto is_on = [&](const char* sysctl) {
    return disk.read(std::string("/proc/sys/net/") + sysctl).value_or("0\n") != "0\n";
  };
  // Where anything is tracked, meshd's own probes are.
  if (!is_on("netfilter/nf_conntrack_count")) return {};
  return {is_on("netfilter/nf_conntrack_tcp_loose"), is_on("ipv4/ip_forward")};
}

std::vector<PacketRule> desired_packet_rules(const HostPlan& plan, Tracking tracking) {
  if (plan.mesh.routing == Routing::None) return {};
  const std::string mesh = set_of(mesh_networks(plan));
  const std::vector<Ipv4> own = addresses_by_host(plan.mesh)[plan.self];
  std::vector rules{keep_out_of_tunnels(mesh)};
  if (tracking.picks_up) rules.push_back(untrack_returning(mesh, own));
  if (tracking.translates) {
    std::ranges::move(masquerade_as_host(plan, own), std::back_inserter(rules));
  }
  return rules;
}

}  // namespace mesh
