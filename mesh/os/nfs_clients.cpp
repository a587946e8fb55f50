#include "mesh/os/nfs_clients.hpp"

#include <arpa/inet.h>
#include <mntent.h>
#include <sys/socket.h>
#include <sys/statfs.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "mesh/base/text.hpp"
#include "mesh/os/packets.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

// If the kernel's RDMA has to ask by ARP itself, it can miss a quick answer and wait 5 s.
void resolve_ahead(Ipv4 server) {
  const sm::Descriptor socket{::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  const sockaddr_in to{AF_INET, htons(kDiscardPort), {htonl(bits(server))}};
  ::sendto(socket.get(), "", 0, 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

// meshd may not be allowed into every folder.
void ask_for_free_space(const std::shared_ptr<const std::vector<std::string>>& mount_points) {
  for (const std::string& path : *mount_points) {
    struct statfs ignored{};
    if (::statfs(path.c_str(), &ignored) == 0) return;
  }
}

}  // namespace

std::map<NfsClient, std::vector<std::string>> read_nfs_rdma_clients(const std::string& table) {
  std::map<NfsClient, std::vector<std::string>> clients;
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts{::setmntent(table.c_str(), "re"), ::endmntent};
  while (const mntent* mount = mounts ? ::getmntent(mounts.get()) : nullptr) {
    std::string options = mount->mnt_opts;
    std::ranges::replace(options, ',', '\n');
    const auto server = parse_ipv4(value_of(options, "addr"));
    if (!server || value_of(options, "proto") != "rdma") continue;
    const NfsClient client{*server, std::string(value_of(options, "vers")),
                           parse_number<int>(value_of(options, "nconnect")).value_or(1)};
    clients[client].emplace_back(mount->mnt_dir);
  }
  return clients;
}

void wake_nfs_rdma_clients(const std::set<Cidr>& networks) {
  // A request waits for as long as its server is gone, and one that does needs no other behind it.
  static std::map<NfsClient, std::weak_ptr<const void>> under_way;
  std::erase_if(under_way, [](const auto& each) { return each.second.expired(); });
  for (const auto& [client, mount_points] : read_nfs_rdma_clients()) {
    const auto holds_it = [server = client.server](Cidr each) { return each.contains(server); };
    if (std::ranges::none_of(networks, holds_it)) continue;
    resolve_ahead(client.server);
    const auto shared = std::make_shared<const std::vector<std::string>>(mount_points);
    if (!under_way.emplace(client, shared).second) continue;
    for (int i = 0; i < client.connections; ++i) std::thread{ask_for_free_space, shared}.detach();
  }
}

}  // namespace mesh
