#include "mesh/model/rdma_detour.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace mesh {

bool has_rdma_detour(const Plan& plan) {
  return std::ranges::any_of(plan.segments, is_rdma_detour);
}

std::vector<SoftPath> soft_paths(const Plan& plan, std::size_t self) {
  if (!has_rdma_detour(plan)) return {};
  std::map<int, const Link*> links;  // By id.
  for (const Link& link : plan.links) {
    if (carries_transit(plan, link)) links[link.id] = &link;
  }
  std::vector<SoftPath> paths;
  std::map<std::size_t, Ipv4> first_addresses;  // By host.
  std::set<std::size_t> within_a_cable{self};
  for (const auto& [id, link] : links) {
    for (const Endpoint& end : link->ends) first_addresses.emplace(end.host, end.address.address);
    if (!link->touches(self)) continue;
    const Endpoint& far = link->ends[1 - link->side_of(self)];
    paths.push_back(
        {link->ends[link->side_of(self)].address.address, far.address.address, far.host, id});
    within_a_cable.insert(far.host);
  }
  if (paths.empty()) return paths;
  for (const auto& [host, address] : first_addresses) {
    if (!within_a_cable.contains(host)) paths.push_back({first_addresses.at(self), address, host});
  }
  return paths;
}

}  // namespace mesh
