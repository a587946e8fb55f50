#include "mesh/host/uses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <rdma/rdma_netlink.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/netlink.hpp"

namespace mesh {
namespace {

// The kernel prints each word of an address as it lies in memory.
std::optional<Ipv4> socket_address(std::string_view hex) {
  constexpr std::string_view kMappedToIpv6 = "0000000000000000FFFF0000";
  if (hex.starts_with(kMappedToIpv6)) hex.remove_prefix(kMappedToIpv6.size());
  const auto word = hex.size() == 8 ? parse_number<std::uint32_t>(hex, 16) : std::nullopt;
  return word ? std::optional(Ipv4{ntohl(*word)}) : std::nullopt;
}

class UseFinder {
 public:
  UseFinder(const std::set<Cidr>& networks, const Plan& plan) : networks_(networks), plan_(plan) {}

  std::vector<Use> find(const UseTables& tables) && {
    // NFS, CIFS and CephFS all show their servers' addresses, in the source or the options.
    for (const auto line : split(tables.mounts, "\n")) {
      const auto fields = split(line, " ");
      if (fields.size() < 4) continue;
      add_if_named(fmt::format("{} is mounted from {}", fields[1], fields[0]),
                   fmt::format("{} {}", fields[0], fields[3]));
    }
    for (const auto& [name, target] : tables.devices) add_if_named(name + " is attached", target);
    count_sockets(tables.sockets);
    for (const auto& [own, peer] : tables.rdma_ids) count("RDMA", own, peer, "");
    for (const auto& [key, number] : connections_) {
      const auto& [kind, own, peer, port] = key;
      const auto host = owner_of(peer, plan_);
      uses_.push_back({fmt::format("it has {} with {}{}", count_of(number, kind + " connection"),
                                   host ? plan_.hosts[*host].name : to_string(peer), port),
                       {own, peer}});
    }
    return std::move(uses_);
  }

 private:
  bool is_on_mesh(Ipv4 address) const {
    return std::ranges::any_of(networks_, [&](Cidr network) { return network.contains(address); });
  }

  void add_if_named(std::string what, std::string_view text) {
    Use use{std::move(what)};
    for (const auto word : split(text, " ,=:/@")) {
      const auto address = parse_ipv4(word);
      if (address && is_on_mesh(*address)) use.addresses.push_back(*address);
    }
    if (!use.addresses.empty()) uses_.push_back(std::move(use));
  }

  void count(const std::string& kind, Ipv4 own, Ipv4 peer, const std::string& port) {
    if (is_on_mesh(own) || is_on_mesh(peer)) ++connections_[{kind, own, peer, port}];
  }

  void count_sockets(std::string_view table) {
    enum Field { kOwn = 1, kOwnPort, kPeer, kPeerPort, kState };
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
    for (const auto& fields : open) {
      const auto own = socket_address(fields[kOwn]);
      const auto peer = socket_address(fields[kPeer]);
      const auto port = fields[served.contains(fields[kOwnPort]) ? kOwnPort : kPeerPort];
      if (!own || !peer) continue;
      count("TCP", *own, *peer,
            fmt::format(" on port {}", parse_number<int>(port, 16).value_or(0)));
    }
  }

  const std::set<Cidr>& networks_;
  const Plan& plan_;
  std::vector<Use> uses_;
  std::map<std::tuple<std::string, Ipv4, Ipv4, std::string>, int> connections_;
};

// One that is trying to connect again has no socket, yet its writes would be lost.
std::map<std::string, std::string> read_devices() {
  constexpr std::array<std::array<const char*, 3>, 3> kKinds{{
      {"the NVMe controller", "/sys/class/nvme", "address"},
      {"the iSCSI session", "/sys/class/iscsi_connection", "persistent_address"},
      {"the RBD device", "/sys/bus/rbd/devices", "config_info"},
  }};
  std::map<std::string, std::string> devices;
  for (const auto& [kind, folder, attribute] : kKinds) {
    for (const auto& device : list_folder(folder)) {
      devices[fmt::format("{} {}", kind, device.filename().string())] =
          read_attribute(device / attribute);
    }
  }
  return devices;
}

// As a sockaddr_storage. IPv4 may be mapped to IPv6.
std::optional<Ipv4> rdma_address(const NetlinkAttributes& id, std::uint16_t type) {
  const auto word = [&](std::size_t index) { return ntohl(id.number(type, index)); };
  const auto family = id.number<sa_family_t>(type);
  if (family == AF_INET) return Ipv4{word(1)};
  const bool is_mapped = family == AF_INET6 && word(2) == 0 && word(3) == 0 && word(4) == 0xffff;
  return is_mapped ? std::optional(Ipv4{word(5)}) : std::nullopt;
}

NetlinkRequest rdma_dump(int command) {
  const auto type = static_cast<std::uint16_t>(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command));
  return NetlinkRequest(type, NLM_F_DUMP, NoHeader{}).over(NETLINK_RDMA);
}

std::vector<std::pair<Ipv4, Ipv4>> read_rdma_ids() {
  std::vector<std::pair<Ipv4, Ipv4>> ids;
  const auto take = [&](NoHeader, const NetlinkAttributes& reply) {
    for (const NetlinkAttributes& id : reply.nested(RDMA_NLDEV_ATTR_RES_CM_ID).each_nested()) {
      const auto own = rdma_address(id, RDMA_NLDEV_ATTR_RES_SRC_ADDR);
      const auto peer = rdma_address(id, RDMA_NLDEV_ATTR_RES_DST_ADDR);
      if (own && peer && peer != Ipv4{}) ids.emplace_back(*own, *peer);
    }
    return true;
  };
  if (list_folder("/sys/class/infiniband").empty()) return ids;  // Asking would load the module.
  const auto index_of = [](NoHeader, const NetlinkAttributes& device) {
    return device.number(RDMA_NLDEV_ATTR_DEV_INDEX);
  };
  for (const std::uint32_t index : rdma_dump(RDMA_NLDEV_CMD_GET).ask<NoHeader>(index_of)) {
    rdma_dump(RDMA_NLDEV_CMD_RES_CM_ID_GET)
        .put(RDMA_NLDEV_ATTR_DEV_INDEX, index)
        .ask<NoHeader>(take);
  }
  return ids;
}

}  // namespace

std::vector<Use> find_uses(const std::set<Cidr>& networks, const Plan& plan,
                           const UseTables& tables) {
  return UseFinder{networks, plan}.find(tables);
}

UseTables read_use_tables() {
  return {read_attribute("/proc/mounts"), read_devices(),
          read_attribute("/proc/net/tcp") + '\n' + read_attribute("/proc/net/tcp6"),
          read_rdma_ids()};
}

}  // namespace mesh
