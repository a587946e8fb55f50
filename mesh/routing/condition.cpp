#include "mesh/routing/condition.hpp"

#include <algorithm>

#include "mesh/routing/paths.hpp"

namespace mesh {

MeshCondition condition_of(const HostPlan& plan, const MeshState& state) {
  const Plan& mesh = plan.mesh;
  MeshCondition condition{std::vector<HostCondition>(mesh.hosts.size())};
  const std::set<Ipv4> heard = speakers(state, *mesh.hosts[plan.self].address);
  std::map<Ipv4, const EndState*> ends;  // By their own addresses.
  for (std::size_t host = 0; host < mesh.hosts.size(); ++host) {
    const auto said =
        mesh.hosts[host].managed() ? state.find(*mesh.hosts[host].address) : state.end();
    if (said == state.end()) continue;
    condition.hosts[host] = {true, heard.contains(said->first), said->second.is_drained};
    if (!heard.contains(said->first)) continue;
    for (const EndState& end : said->second.ends) ends[end.near] = &end;
  }
  for (const Link& link : mesh.links) {
    std::optional<LinkCondition>& known = condition.links.emplace_back();
    for (std::size_t side = 0; side < 2; ++side) {
      const auto found = ends.find(link.ends[side].address.address);
      if (found == ends.end()) continue;
      const EndState& end = *found->second;
      known = known ? LinkCondition{combined(known->worst, end), known->witness, known->mtus}
                    : LinkCondition{end, link.ends[side].host};
      known->mtus[side] = end.mtu;
      if (!end.neighbour_forwards && end.liveness != Liveness::Down) {
        condition.hosts[link.ends[1 - side].host].forwards = false;
      }
    }
    for (const Endpoint& end : link.ends) {
      condition.hosts[end.host].is_seen |= known.has_value();
      condition.hosts[end.host].answers |= known && !known->is_dead();
    }
  }
  return condition;
}

std::vector<std::size_t> path_between(HostPlan plan, const MeshState& state, std::size_t from,
                                      std::size_t to) {
  const Plan& mesh = plan.mesh;
  const bool is_reversed = !mesh.hosts[from].managed();  // Both directions take one path.
  if (is_reversed) std::swap(from, to);
  std::vector<std::size_t> links;
  for (plan.self = from; plan.self != to;) {
    const Ways ways = Graph{plan, state}.ways();
    const auto found = mesh.hosts[to].address ? ways.find(*mesh.hosts[to].address) : ways.end();
    if (found == ways.end() || found->second.front().cost.dead > 0) return {};
    const auto link = std::ranges::find_if(mesh.links, [&](const Link& each) {
      return each.ends[each.side_of(plan.self)].address.address == found->second.front().cable;
    });
    if (link == mesh.links.end() || links.size() == mesh.hosts.size()) return {};
    links.push_back(static_cast<std::size_t>(link - mesh.links.begin()));
    plan.self = link->across_from(plan.self);
  }
  if (is_reversed) std::ranges::reverse(links);
  return links;
}

}  // namespace mesh
