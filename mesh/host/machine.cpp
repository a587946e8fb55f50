#include "mesh/host/machine.hpp"

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/host/pci.hpp"
#include "mesh/host/verbs.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/nfs_clients.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kSmDisabled = 0x400;  // In a port's capabilities.

// A uverbs node serves a whole device, and names no port.
bool has_node(const fs::path& nodes, std::string_view kind, const Port& port) {
  return std::ranges::any_of(list_folder(nodes), [&](const fs::path& node) {
    return node.filename().string().starts_with(kind) &&
           read_attribute(node / "ibdev") == port.device &&
           (!is_there(node / "port") || read_count(node / "port") == port.number);
  });
}

PortEvidence read_port(const fs::path& root, const Port& port) {
  constexpr std::size_t kHalfGid = 19;
  const fs::path folder = port_folder(port, root / "sys");
  const auto prefix =
      sm::parse_subnet_prefix(read_attribute(folder / "gids/0").substr(0, kHalfGid));
  return {.name = device_port(port),
          .disabled = read_attribute(folder / "phys_state").starts_with("3:"),
          .has_umad = has_node(root / "sys/class/infiniband_mad", "umad", port),
          .has_uverbs = has_node(root / "sys/class/infiniband_verbs", "uverbs", port),
          .is_sm = (read_hex(folder / "cap_mask") & kIsSm) != 0,
          .forbids_sm = (read_hex(folder / "cap_mask") & kSmDisabled) != 0,
          .forwards = port.interface && read_count(root / "proc/sys/net/ipv4/conf" /
                                                   port.interface->name / "forwarding") != 0,
          .gid_prefix = prefix.value_or(sm::SubnetPrefix{}),
          .errors_before = read_error_counters(port, root / "sys")};
}

std::vector<std::string> read_distribution(const fs::path& root) {
  std::vector<std::string> names;
  if (is_there(root / "usr/bin/pveversion")) names.emplace_back("proxmox");
  const std::string release = read_attribute(root / "etc/os-release");
  for (const char* key : {"ID", "ID_LIKE"}) {
    for (const auto name : split(value_of(release, key), "\"' ")) names.emplace_back(name);
  }
  return names;
}

std::vector<Ipv4> read_nvme_rdma_listeners(const fs::path& root) {
  std::vector<Ipv4> addresses;
  for (const auto& port : list_folder(root / "sys/kernel/config/nvmet/ports")) {
    const auto address = parse_ipv4(read_attribute(port / "addr_traddr"));
    if (address && read_attribute(port / "addr_trtype") == "rdma") addresses.push_back(*address);
  }
  return addresses;
}

std::vector<Use> read_rdma_mounts(const fs::path& root) {
  std::vector<Use> mounts;
  for (const auto& [client, mount_points] : read_nfs_rdma_clients(root / "proc/self/mounts")) {
    mounts.push_back({mount_points.front() + " is mounted", {client.server}});
  }
  return mounts;
}

std::vector<Use> read_rdma_disks(const fs::path& root) {
  std::vector<Use> disks;
  const auto controllers = list_folder(root / "sys/class/nvme");
  for (const fs::path& controller : controllers) {
    const auto is_standby = [&](const fs::path& other) {
      return read_attribute(other / "transport") != "rdma" &&
             read_attribute(other / "subsysnqn") == read_attribute(controller / "subsysnqn");
    };
    std::string address = read_attribute(controller / "address");
    std::ranges::replace(address, ',', '\n');
    const auto target = parse_ipv4(value_of(address, "traddr"));
    if (target && std::ranges::none_of(controllers, is_standby)) {
      disks.push_back({controller.filename().string() + " is attached", {*target}});
    }
  }
  return disks;
}

}  // namespace

Evidence read_machine(const fs::path& root, const std::vector<Port>& ports) {
  Evidence evidence{.distribution = read_distribution(root),
                    .uverbs_loaded = is_there(root / "sys/class/infiniband_verbs"),
                    .lacks_rdma_cm = !has_rdma_cm(root),
                    .lacks_providers = !has_provider(root, ""),
                    .kernel = read_attribute(root / "proc/sys/kernel/osrelease"),
                    .bad_devices = read_bad_devices(root, ports),
                    .cards = read_cards(root),
                    .nvme_rdma_listeners = read_nvme_rdma_listeners(root),
                    .rdma_mounts = read_rdma_mounts(root),
                    .rdma_disks = read_rdma_disks(root)};
  for (const Port& port : ports) evidence.ports.push_back(read_port(root, port));
  return evidence;
}

}  // namespace mesh
