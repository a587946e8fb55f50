#include "mesh/routing/exits.hpp"

namespace mesh {

std::vector<Route> ways_by(const std::vector<int>& link_ids, const Exits& exits,
                           std::uint32_t table, std::uint32_t metric) {
  std::vector<Route> ways;
  for (const int id : link_ids) {
    const auto exit = exits.find(id);
    if (exit != exits.end() && !exit->second.dead) {
      ways.push_back({.table = table,
                      .metric = exit->second.metric(metric),
                      .interface_index = exit->second.interface_index,
                      .gateway = exit->second.far});
    }
    ++metric;
  }
  return ways;
}

}  // namespace mesh
