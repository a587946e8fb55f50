#include "mesh/host/uses.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <set>

#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

// Also for a guest behind another host.
std::optional<std::size_t> host_towards(Ipv4 address, const HostPlan& plan) {
  for (std::size_t host = 0; host < plan.mesh.hosts.size(); ++host) {
    const auto holds = [&](Cidr network) { return network.contains(address); };
    if (host != plan.self && std::ranges::any_of(plan.mesh.hosts[host].networks, holds)) {
      return host;
    }
  }
  return owner_of(address, plan.mesh);
}

// NFS, CIFS and CephFS all show their servers' addresses, in the source or the options.
std::vector<Mount> find_mounts(const HostPlan& plan, std::string_view table) {
  const auto is_on_mesh = [&](std::string_view word) {
    const auto address = parse_ipv4(word);
    return address && host_towards(*address, plan);
  };
  std::vector<Mount> mounts;
  for (const auto line : split(table, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 4) continue;
    if (std::ranges::any_of(split(fields[0], ",:/@"), is_on_mesh) ||
        std::ranges::any_of(split(fields[3], ",=:/"), is_on_mesh)) {
      mounts.push_back({std::string(fields[1]), std::string(fields[0])});
    }
  }
  return mounts;
}

// The kernel prints each word of an address as it lies in memory.
std::optional<Ipv4> socket_address(std::string_view hex) {
  constexpr std::string_view kMappedToIpv6 = "0000000000000000FFFF0000";
  if (hex.starts_with(kMappedToIpv6)) hex.remove_prefix(kMappedToIpv6.size());
  const auto word = hex.size() == 8 ? parse_number<std::uint32_t>(hex, 16) : std::nullopt;
  return word ? std::optional(Ipv4{ntohl(*word)}) : std::nullopt;
}

std::vector<Connections> find_connections(const HostPlan& plan, std::string_view table) {
  enum Field { kOwnPort = 2, kPeer, kPeerPort, kState };
  constexpr std::string_view kEstablished = "01";
  constexpr std::string_view kListening = "0A";
  std::set<std::string_view> served;
  std::vector<std::vector<std::string_view>> open;
  for (const auto line : split(table, "\n")) {
    auto fields = split(line, " :");
    if (fields.size() <= kState) continue;
    if (fields[kState] == kListening) served.insert(fields[kOwnPort]);
    if (fields[kState] == kEstablished) open.push_back(std::move(fields));
  }
  std::map<std::pair<std::size_t, int>, int> counts;
  for (const auto& fields : open) {
    const auto address = socket_address(fields[kPeer]);
    const auto peer = address ? host_towards(*address, plan) : std::nullopt;
    if (!peer || peer == plan.self) continue;
    const auto port = fields[served.contains(fields[kOwnPort]) ? kOwnPort : kPeerPort];
    ++counts[{*peer, parse_number<int>(port, 16).value_or(0)}];
  }
  std::vector<Connections> all;
  all.reserve(counts.size());
  for (const auto& [to, count] : counts) {
    all.push_back({plan.mesh.hosts[to.first].name, to.second, count});
  }
  return all;
}

}  // namespace

Uses find_uses(const HostPlan& plan, std::string_view mounts, std::string_view sockets) {
  return {find_mounts(plan, mounts), find_connections(plan, sockets)};
}

Uses read_uses(const HostPlan& plan) {
  return find_uses(plan, read_attribute("/proc/mounts"),
                   read_attribute("/proc/net/tcp") + '\n' + read_attribute("/proc/net/tcp6"));
}

}  // namespace mesh
