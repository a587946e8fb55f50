#include "mesh/routing/next_hops.hpp"

#include <algorithm>
#include <tuple>

namespace mesh {
namespace {

Cost without_tie_breaks(Cost cost) {
  cost.link_ids = 0;
  cost.tie_break = 0;
  return cost;
}

Exits exits_to(Ipv4 neighbour, const std::vector<Way>& ways) {
  Exits exits;
  Cost first;
  for (const Way& way : ways) {
    if (way.neighbour != neighbour) continue;
    if (exits.empty()) first = without_tie_breaks(way.cost);
    exits.push_back({way.cable, way.mtu, without_tie_breaks(way.cost) == first});
  }
  return exits;
}

// The host's own packets then have nothing to lose by moving early.
bool is_broken(const Exits& exits, const std::vector<Way>& ways, Word word) {
  if (exits.empty()) return true;
  const auto present = std::ranges::find(ways, exits.front().cable, &Way::cable);
  const auto harm = [](const Way& way) { return std::tie(way.cost.dead, way.cost.blocking); };
  if (present == ways.end() || harm(*present) > harm(ways.front())) return true;
  // A next hop that would have to trust a silent host may keep a broken route instead.
  return word == Word::Silent && !present->cost.is_live();
}

// A packet that comes from the next hop itself was on its way as the routes changed, was turned by
// the kernel when a carrier went, or follows a stopped meshd's routes. It takes the next best way
// if that cannot circle, as it cannot if the next hop has given its word.
std::map<Ipv4, Exits> forwarded_exits(Ipv4 destination, const std::vector<Way>& ways,
                                      const std::vector<Ipv4>& neighbours, const Graph& graph,
                                      bool has_word) {
  std::map<Ipv4, Exits> exits;
  for (const Ipv4 from : neighbours) {
    const auto way =
        std::ranges::find_if(ways, [&](const Way& each) { return each.neighbour != from; });
    if (from == destination || way == ways.end()) continue;
    if (way == ways.begin() || has_word || !graph.can_circle(way->neighbour, destination)) {
      exits[from] = exits_to(way->neighbour, ways);
    }
  }
  return exits;
}

}  // namespace

bool advance(NextHops& hops, Ipv4 destination, const std::vector<Way>& ways,
             const std::vector<Ipv4>& neighbours, const Graph& graph, const AskNeighbour& ask) {
  // If the verdict is wrong or stale, the way that worked last is the likeliest to work.
  if (ways.front().cost.dead > 0 && hops.forwarded) return false;
  const Ipv4 next = ways.front().neighbour;
  const Word word = next == destination ? Word::Ready : ask(next);
  const bool must_move = is_broken(hops.own, ways, word);
  // A silent host may still send this way, so a route that works waits until it counts as stopped.
  const bool is_safe =
      word == Word::Ready || (word == Word::Silent && (must_move || !ways.front().cost.is_live()) &&
                              !graph.can_circle(next, destination));
  if (is_safe || must_move) hops.own = exits_to(next, ways);
  if (is_safe) {
    hops.forwarded = forwarded_exits(destination, ways, neighbours, graph, word == Word::Ready);
  }
  return is_safe;
}

}  // namespace mesh
