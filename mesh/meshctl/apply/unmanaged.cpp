#include "mesh/meshctl/apply/unmanaged.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mesh/base/text.hpp"
#include "mesh/model/port_spec.hpp"
#include "mesh/os/cable_socket.hpp"
#include "mesh/routing/paths.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

constexpr int kPlainEthernetMtu = 1500;

constexpr std::string_view kWhereToPutIt =
    "{0}: save the script below there, and make it executable. On plain Linux, run it as root, now "
    "and at each boot, as from "
    "/etc/rc.local. On TrueNAS SCALE, set each port's address and MTU under Network > Interfaces, "
    "keep "
    "the script on a pool, and add it under System > Advanced Settings > Init/Shutdown Scripts, "
    "with Type Script and When Post Init; it needs no Static Routes";

// The kernel leaves a cable that loses its carrier, and the loop one that goes silent or loses
// packets. Where ping is dropped, the routes of the higher metric remain. TrueNAS deletes routes
// that it did not make, so the loop keeps putting them back.
constexpr std::string_view kScript = R"sh(#!/bin/sh
{ports}ip address replace {address}/32 dev lo
networks='{networks}'
echo $$ >/run/ibmesh-routes
# cable RANK OWN_ADDRESS NEIGHBOUR BYTES [FIRST_CHOICE_FOR]...: sends by it while ten pings in a row come back.
cable() {{
  rank=$1 conf=/proc/sys/net/ipv4/conf/$(ip -o address show to "$2" | cut -d ' ' -f 2)
  way="via $3 src {address}" neighbour=$3 bytes=$4 answers=10
  shift 4
  echo 1 >"$conf/ignore_routes_with_linkdown"
  echo 2 | tee "$conf/rp_filter" >"$conf/arp_announce"
  while [ "$(cat /run/ibmesh-routes)" = $$ ]; do
    ping -c 1 -W 1 -t 1 -s "$bytes" "$neighbour" && answers=$((answers + 1)) || answers=0
    [ "$answers" -ge 10 ] && verb=replace || verb=delete
    {{
      for to in "$@"; do echo "route $verb $to $way metric 1"; done
      for to in $networks; do
        echo "route $verb $to $way metric $((100 + rank))"
        echo "route replace $to $way metric $((200 + rank))"
      done
    }} | ip -force -batch -
    sleep 1
  done >/dev/null 2>&1 &
}}
{cables})sh";

// Any other spelling leaves its name to the owner.
bool names_interface(const Endpoint& end) {
  const PortSpec spec = parse_port_spec(end.port).value();
  const auto* const named = std::get_if<NamedPort>(&spec);
  return named != nullptr && !named->number && !named->name.starts_with("mlx");
}

std::string port_commands(const Endpoint& end, const Wiring& wiring) {
  if (!names_interface(end)) return {};
  const std::string name = shell_word(end.port);
  return (wiring.mode
              ? fmt::format("echo {} >/sys/class/net/{}/mode\n", to_string(*wiring.mode), name)
              : "") +
         fmt::format("ip link set dev {0} mtu {1} up\nip address replace {2} dev {0}\n", name,
                     wiring.mtu, to_string(end.address));
}

// Each host is answered by the cable that it sends by, so that firewalls see both directions.
std::string script_for(const HostPlan& plan) {
  const Ways ways = Graph{plan, {}}.ways();
  std::string ports;
  std::string cables;
  int rank = 0;
  for (std::size_t i = 0; i < plan.mesh.links.size(); ++i) {
    const Link& link = plan.mesh.links[i];
    if (!link.touches(plan.self)) continue;
    const Endpoint& near = link.ends[link.side_of(plan.self)];
    const Endpoint& far = link.ends[1 - link.side_of(plan.self)];
    ports += port_commands(near, plan.wiring[i]);
    cables += fmt::format("cable {} {} {} {}", ++rank, to_string(near.address.address),
                          to_string(far.address.address), plan.wiring[i].mtu - kEchoHeaders);
    for (const Host& host : plan.mesh.hosts) {
      const auto way = host.address ? ways.find(*host.address) : ways.end();
      if (way == ways.end() || way->second[0].cable != near.address.address) continue;
      for (const Cidr prefix : prefixes_of(host)) cables += ' ' + to_string(prefix);
    }
    cables += '\n';
  }
  const Ipv4 address = *plan.mesh.hosts[plan.self].address;
  std::vector<std::string> networks;
  for (const Cidr network : mesh_networks(plan)) {
    if (network != Cidr{address}) networks.push_back(to_string(network));
  }
  return fmt::format(kScript, fmt::arg("ports", ports), fmt::arg("address", to_string(address)),
                     fmt::arg("networks", fmt::to_string(fmt::join(networks, " "))),
                     fmt::arg("cables", cables));
}

}  // namespace

std::vector<std::string> unmanaged_settings(const Plan& plan, const std::vector<Wiring>& wiring) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    for (const Endpoint& end : link.ends) {
      if (plan.hosts[end.host].managed()) continue;
      const auto& mode = wiring[i].mode;
      lines.push_back(fmt::format(
          "{} is not managed: give its port {} the address {}{} and MTU {}, and set it up",
          plan.hosts[end.host].name, end.port, to_string(end.address),
          mode ? ", " + to_string(*mode) + " mode" : "", wiring[i].mtu));
      if (!link.is_ethernet() || link.mtu || wiring[i].mtu != kPlainEthernetMtu) continue;
      lines.back() += fmt::format("; if it takes jumbo frames, give link {} `mtu: 9000`", link.id);
    }
  }
  for (const Host& host : plan.hosts) {
    if (!host.managed() && host.address) lines.push_back(fmt::format(kWhereToPutIt, host.name));
  }
  return lines;
}

std::map<std::string, std::string> unmanaged_scripts(const Plan& plan,
                                                     const std::vector<Wiring>& wiring) {
  std::map<std::string, std::string> scripts;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const Host& host = plan.hosts[i];
    if (!host.managed() && host.address) scripts[host.name] = script_for({plan, wiring, i});
  }
  return scripts;
}

}  // namespace mesh
