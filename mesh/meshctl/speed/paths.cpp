#include "mesh/meshctl/speed/paths.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "mesh/routing/paths.hpp"

namespace mesh {

std::vector<SpeedPath> paths_to_measure(HostPlan plan) {
  const Plan& mesh = plan.mesh;
  if (mesh.routing != Routing::Static) return {};
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> first_links;  // By its two hosts.
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  for (plan.self = 0; plan.self < mesh.hosts.size(); ++plan.self) {
    if (!mesh.hosts[plan.self].managed()) continue;
    std::pair<int, std::size_t> farthest{1, plan.self};
    for (const auto& [address, ways] : Graph{plan, {}}.ways()) {
      const std::size_t host = owner_of(address, mesh).value();
      const auto way =
          std::ranges::find_if(ways, [](const Way& each) { return each.cost.hops > 1; });
      if (way == ways.end()) continue;
      const auto link = std::ranges::find_if(mesh.links, [&](const Link& each) {
        return each.ends[0].address.address == way->cable ||
               each.ends[1].address.address == way->cable;
      });
      first_links[{plan.self, host}] = static_cast<std::size_t>(link - mesh.links.begin());
      if (way != ways.begin()) pairs.insert(std::minmax(plan.self, host));
      farthest = std::max(farthest, {ways.front().cost.hops, host});
    }
    if (farthest.first > 1) pairs.insert(std::minmax(plan.self, farthest.second));
  }
  std::vector<SpeedPath> paths;
  paths.reserve(pairs.size());
  for (const auto& [one, other] : pairs) {
    paths.push_back({{one, other}, {first_links.at({one, other}), first_links.at({other, one})}});
  }
  return paths;
}

}  // namespace mesh
