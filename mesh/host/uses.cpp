#include "mesh/host/uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <tuple>

#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/rdma.hpp"

namespace mesh {
namespace {

// The kernel prints each word of an address as it lies in memory.
std::optional<IpPrefix> socket_address(std::string_view hex) {
  constexpr std::string_view kMappedToIpv6 = "0000000000000000FFFF0000";
  if (hex.starts_with(kMappedToIpv6)) hex.remove_prefix(kMappedToIpv6.size());
  std::vector<std::uint32_t> words;
  for (; hex.size() >= 8; hex.remove_prefix(8)) {
    words.push_back(parse_number<std::uint32_t>(hex.substr(0, 8), 16).value_or(0));
  }
  return IpPrefix::from_bytes(std::as_bytes(std::span{words}));
}

// A mount, a block device or a connection, whether or not it has to do with the mesh.
struct Candidate {
  std::string what;                 // For a connection, its kind.
  std::vector<IpPrefix> addresses;  // For a connection, its own and its peer's.
  std::optional<std::string> port;  // Only for a connection, as " on port 2049".
};

Candidate candidate_naming(std::string what, std::string_view text) {
  Candidate candidate{std::move(what)};
  // A colon may be part of an address, or may end one.
  for (const char* separators : {" ,=:/@", " ,=/@[]"}) {
    for (const auto word : split(text, separators)) {
      const auto address = parse_ip_address(word);
      if (address && std::ranges::count(candidate.addresses, *address) == 0) {
        candidate.addresses.push_back(*address);
      }
    }
  }
  return candidate;
}

void add_sockets(std::string_view table, std::vector<Candidate>& candidates) {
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
    candidates.push_back({"TCP",
                          {*own, *peer},
                          fmt::format(" on port {}", parse_number<int>(port, 16).value_or(0))});
  }
}

std::vector<Candidate> candidates_in(const UseTables& tables) {
  std::vector<Candidate> all;
  // NFS, CIFS and CephFS all show their servers' addresses, in the source or the options.
  for (const auto line : split(tables.mounts, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 4) continue;
    all.push_back(candidate_naming(fmt::format("{} is mounted from {}", fields[1], fields[0]),
                                   fmt::format("{} {}", fields[0], fields[3])));
  }
  for (const auto& [name, target] : tables.devices) {
    all.push_back(candidate_naming(name + " is attached", target));
  }
  add_sockets(tables.sockets, all);
  for (const auto& [own, peer] : tables.rdma_ids) {
    all.push_back({"RDMA", {IpPrefix::from({own}), IpPrefix::from({peer})}, ""});
  }
  return all;
}

// Those that need an address which `counts` accepts. Connections that are alike become one.
std::vector<Candidate> select(const UseTables& tables, const auto& counts, const auto& name_of) {
  std::vector<Candidate> chosen;
  std::map<std::tuple<std::string, std::vector<IpPrefix>, std::string>, int> connections;
  for (Candidate& each : candidates_in(tables)) {
    if (std::ranges::none_of(each.addresses, counts)) continue;
    if (each.port) {
      ++connections[{each.what, each.addresses, *each.port}];
    } else {
      std::erase_if(each.addresses, std::not_fn(counts));
      chosen.push_back(std::move(each));
    }
  }
  for (const auto& [key, number] : connections) {
    const auto& [kind, ends, port] = key;
    chosen.push_back({fmt::format("it has {} with {}{}", count_of(number, kind + " connection"),
                                  name_of(ends.back()), port),
                      ends});
  }
  return chosen;
}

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

}  // namespace

std::vector<Use> find_uses(const std::set<Cidr>& networks, const Plan& plan,
                           const UseTables& tables) {
  const auto is_on_mesh = [&](const IpPrefix& address) {
    return std::ranges::any_of(
        networks, [&](Cidr network) { return IpPrefix::from(network).contains(address); });
  };
  const auto name_of = [&](const IpPrefix& peer) {
    const auto host = peer.ipv4() ? owner_of(peer.ipv4()->address, plan) : std::nullopt;
    return host ? plan.hosts[*host].name : address_text(peer);
  };
  std::vector<Use> uses;
  for (const Candidate& each : select(tables, is_on_mesh, name_of)) {
    Use& use = uses.emplace_back(Use{each.what});
    for (const IpPrefix& address : each.addresses) {
      if (const auto cidr = address.ipv4()) use.addresses.push_back(cidr->address);
    }
  }
  return uses;
}

std::vector<Use> find_uses_of(const Segment& segment, const UseTables& tables) {
  std::map<IpPrefix, std::string> holders;
  for (const auto& [host, addresses] : segment.addresses) {
    for (const IpPrefix& address : addresses) holders[address.alone()] = host;
  }
  const auto is_its = [&](const IpPrefix& address) { return holders.contains(address); };
  const auto name_of = [&](const IpPrefix& peer) {
    return is_its(peer) ? holders.at(peer) : address_text(peer);
  };
  std::vector<Use> uses;
  for (const Candidate& each : select(tables, is_its, name_of)) {
    uses.push_back(
        {.what = each.what,
         .segment = segment.name,
         .segment_address = address_text(*std::ranges::find_if(each.addresses, is_its))});
  }
  return uses;
}

UseTables read_use_tables() {
  return {read_attribute("/proc/mounts"), read_devices(),
          read_attribute("/proc/net/tcp") + '\n' + read_attribute("/proc/net/tcp6"),
          read_rdma_connections()};
}

}  // namespace mesh
