#include "mesh/model/names.hpp"

#include "mesh/model/rdma_detour.hpp"

namespace mesh {

std::map<std::size_t, Ipv4> neighbour_addresses(const Plan& plan, std::size_t host) {
  std::map<int, const Endpoint*> far_ends;
  for (const Link& link : plan.links) {
    if (link.touches(host)) far_ends[link.id] = &link.ends[1 - link.side_of(host)];
  }
  std::map<std::size_t, Ipv4> addresses;
  for (const auto& [id, far] : far_ends) addresses.try_emplace(far->host, far->address.address);
  return addresses;
}

std::string host_name(const Plan& plan, std::size_t host) {
  return plan.hosts[host].name + plan.suffix;
}

std::string link_name(const Plan& plan, const Link& link, std::size_t host) {
  return host_name(plan, host) + std::to_string(link.id);
}

std::string rdma_name(const Plan& plan, std::size_t host) {
  return plan.hosts[host].name + "-rdma";
}

std::string segment_name(const Segment& segment, const std::string& host) {
  return host + '-' + segment.name;
}

std::vector<MeshName> names_on(const Plan& plan, std::size_t host) {
  const auto neighbours = neighbour_addresses(plan, host);
  std::vector<MeshName> names;
  for (std::size_t other = 0; other < plan.hosts.size(); ++other) {
    if (const auto& address = plan.hosts[other].address) {
      names.push_back({host_name(plan, other), *address});
    } else if (neighbours.contains(other)) {
      names.push_back({host_name(plan, other), neighbours.at(other)});
    }
  }
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) {
      if (link.touches(host) || plan.hosts[end.host].managed()) {
        names.push_back({link_name(plan, link, end.host), end.address.address});
      }
    }
  }
  for (const auto& [other, address] : neighbours) {
    names.push_back({rdma_name(plan, other), address});
  }
  for (const SoftPath& path : soft_paths(plan, host)) {
    if (!path.link_id) names.push_back({rdma_name(plan, path.host), path.far});
  }
  return names;
}

}  // namespace mesh
