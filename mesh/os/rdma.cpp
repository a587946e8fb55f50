#include "mesh/os/rdma.hpp"

#include <arpa/inet.h>
#include <rdma/rdma_netlink.h>

#include <algorithm>

#include "mesh/os/files.hpp"
#include "mesh/os/netlink.hpp"

namespace mesh {
namespace {

NetlinkRequest rdma_request(int command, int flags) {
  const auto type = static_cast<std::uint16_t>(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command));
  return NetlinkRequest(type, flags, NoHeader{}).over(NETLINK_RDMA);
}

void ask_each_device(int command, const auto& take) {
  if (list_folder("/sys/class/infiniband").empty()) return;  // Asking would load the module.
  const auto index_of = [](NoHeader, const NetlinkAttributes& device) {
    return device.number(RDMA_NLDEV_ATTR_DEV_INDEX);
  };
  const auto read = [&](NoHeader, const NetlinkAttributes& reply) {
    take(reply);
    return true;
  };
  for (const auto index : rdma_request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP).ask<NoHeader>(index_of)) {
    rdma_request(command, NLM_F_DUMP)
        .put(RDMA_NLDEV_ATTR_DEV_INDEX, index)
        .template ask<NoHeader>(read);
  }
}

// As a sockaddr_storage. IPv4 may be mapped to IPv6.
std::optional<Ipv4> rdma_address(const NetlinkAttributes& id, std::uint16_t type) {
  const auto word = [&](std::size_t index) { return ntohl(id.number(type, index)); };
  const auto family = id.number<sa_family_t>(type);
  if (family == AF_INET) return Ipv4{word(1)};
  const bool is_mapped = family == AF_INET6 && word(2) == 0 && word(3) == 0 && word(4) == 0xffff;
  return is_mapped ? std::optional(Ipv4{word(5)}) : std::nullopt;
}

}  // namespace

std::set<int> read_rdma_interfaces() {
  std::set<int> indexes;
  ask_each_device(RDMA_NLDEV_CMD_PORT_GET, [&](const NetlinkAttributes& port) {
    indexes.insert(port.number<int>(RDMA_NLDEV_ATTR_NDEV_INDEX));
  });
  return indexes;
}

bool is_rdma_open_on(int interface_index) {
  std::optional<std::uint32_t> device;
  ask_each_device(RDMA_NLDEV_CMD_PORT_GET, [&](const NetlinkAttributes& port) {
    if (port.number<int>(RDMA_NLDEV_ATTR_NDEV_INDEX) != interface_index) return;
    device = port.number(RDMA_NLDEV_ATTR_DEV_INDEX);
  });
  if (!device) return false;
  const auto counts_contexts = [](const NetlinkAttributes& count) {
    return count.text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME) == "ctx" &&
           count.number<std::uint64_t>(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR) > 0;
  };
  const auto is_open = [&](NoHeader, const NetlinkAttributes& each) {
    return each.number(RDMA_NLDEV_ATTR_DEV_INDEX) == device &&
           std::ranges::any_of(each.nested(RDMA_NLDEV_ATTR_RES_SUMMARY).each_nested(),
                               counts_contexts);
  };
  const auto all = rdma_request(RDMA_NLDEV_CMD_RES_GET, NLM_F_DUMP).ask<NoHeader>(is_open);
  return std::find(all.begin(), all.end(), true) != all.end();
}

std::vector<std::pair<Ipv4, Ipv4>> read_rdma_connections() {
  std::vector<std::pair<Ipv4, Ipv4>> connections;
  ask_each_device(RDMA_NLDEV_CMD_RES_CM_ID_GET, [&](const NetlinkAttributes& reply) {
    for (const NetlinkAttributes& id : reply.nested(RDMA_NLDEV_ATTR_RES_CM_ID).each_nested()) {
      const auto own = rdma_address(id, RDMA_NLDEV_ATTR_RES_SRC_ADDR);
      const auto peer = rdma_address(id, RDMA_NLDEV_ATTR_RES_DST_ADDR);
      if (own && peer && peer != Ipv4{}) connections.emplace_back(*own, *peer);
    }
  });
  return connections;
}

void add_soft_roce(const std::string& device, const std::string& interface) {
  rdma_request(RDMA_NLDEV_CMD_NEWLINK, 0)
      .put(RDMA_NLDEV_ATTR_DEV_NAME, device)
      .put(RDMA_NLDEV_ATTR_LINK_TYPE, "rxe")
      .put(RDMA_NLDEV_ATTR_NDEV_NAME, interface)
      .send();
}

}  // namespace mesh
