#include "mesh/routing/paths.hpp"

#include <algorithm>
#include <limits>
#include <queue>

#include "mesh/base/hash.hpp"

namespace mesh {
namespace {

constexpr std::size_t kSelf = 0;
constexpr int kNoLimit = std::numeric_limits<std::uint16_t>::max();

// On worse cables a run of lost tests could be chance.
constexpr int kMostLossForTests = 20;

// Null if that host's plan has no such cable, as in the middle of an apply.
const EndState* other_end(const EndState& end, Ipv4 host, const HostState& neighbour) {
  const auto found = std::ranges::find_if(neighbour.ends, [&](const EndState& each) {
    return each.near == end.far && each.far == end.near && each.neighbour == host;
  });
  return found == neighbour.ends.end() ? nullptr : &*found;
}

bool was_last_dead(const MeshState& state, Ipv4 host, Ipv4 near) {
  const auto said = state.find(host);
  return said != state.end() && std::ranges::any_of(said->second.ends, [&](const EndState& end) {
           return end.near == near && end.liveness == Liveness::Down;
         });
}

Cost cost_of(const EndState& cable) {
  const auto [low, high] = std::minmax(cable.near, cable.far);
  return {.dead = cable.liveness == Liveness::Down ? 1 : 0,
          .losing_large = cable.loses_large ? 1 : 0,
          .unproven = cable.liveness == Liveness::ArpOnly ? 1 : 0,
          .loss_percent = cable.loss_percent,
          .held = cable.is_held ? 1 : 0,
          .settling = cable.liveness == Liveness::Settling ? 1 : 0,
          .drained = cable.is_drained ? 1 : 0,
          .hops = 1,
          .link_ids = cable.link_id,
          .tie_break = scramble(std::uint64_t{bits(low)} << 32U | bits(high)) >> 16U};
}

bool bears_tests(const Cost& cable) {
  return cable.is_live() && cable.settling == 0 && cable.loss_percent <= kMostLossForTests;
}

}  // namespace

EndState combined(EndState end, const EndState& other) {
  end.link_id = std::min(end.link_id, other.link_id);
  end.mtu = std::min(end.mtu, other.mtu);
  end.liveness = std::max(end.liveness, other.liveness);
  // Either meshd would answer if only ping were dropped.
  if (end.liveness == Liveness::ArpOnly) end.liveness = Liveness::Down;
  end.loss_percent = std::max(end.loss_percent, other.loss_percent);
  end.loses_large |= other.loses_large;
  end.is_held |= other.is_held;
  end.is_drained |= other.is_drained;
  end.avoids_rdma |= other.avoids_rdma;
  return end;
}

std::set<Ipv4> speakers(const MeshState& state, Ipv4 self) {
  std::set<Ipv4> heard;
  for (std::vector<Ipv4> frontier{self}; !frontier.empty();) {
    const auto said = state.find(frontier.back());
    frontier.pop_back();
    if (said == state.end() || !heard.insert(said->first).second) continue;
    for (const EndState& end : said->second.ends) {
      if (end.has_adjacency) frontier.push_back(end.neighbour);
    }
  }
  return heard;
}

Cost Cost::operator+(const Cost& other) const {
  return {
      dead + other.dead,          blocking + other.blocking,     losing_large + other.losing_large,
      leaving + other.leaving,    unproven + other.unproven,     loss_percent + other.loss_percent,
      held + other.held,          settling + other.settling,     drained + other.drained,
      hops + other.hops,          narrowness + other.narrowness, link_ids + other.link_ids,
      tie_break + other.tie_break};
}

Graph::Graph(const HostPlan& plan, const MeshState& state) {
  const Plan& mesh = plan.mesh;
  node_of(*mesh.hosts[plan.self].address);
  find_speakers(state);
  for (std::size_t node = 0; node < nodes_.size(); ++node) add_reported_cables(node);
  for (std::size_t i = 0; i < mesh.links.size(); ++i) {
    const Link& link = mesh.links[i];
    if (!is_routed(mesh, link)) continue;
    const auto& [near, far] = link.ends;
    const std::size_t one = node_of(*mesh.hosts[near.host].address);
    const std::size_t other = node_of(*mesh.hosts[far.host].address);
    if (nodes_[one].state != nullptr || nodes_[other].state != nullptr) continue;
    nodes_[one].is_stub |= !mesh.hosts[near.host].managed();
    nodes_[other].is_stub |= !mesh.hosts[far.host].managed();
    const EndState end{near.address.address, far.address.address, nodes_[other].host,
                       static_cast<std::uint16_t>(link.id),
                       static_cast<std::uint16_t>(plan.wiring[i].mtu)};
    Cost cost = cost_of(end);
    cost.blocking = was_last_dead(state, nodes_[one].host, end.near) ||
                            was_last_dead(state, nodes_[other].host, end.far)
                        ? 1
                        : 0;
    add_cable(one, end, cost);
  }
  break_ties();
}

std::size_t Graph::node_of(Ipv4 host) {
  const auto [entry, is_new] = indexes_.try_emplace(host, nodes_.size());
  if (is_new) nodes_.push_back({.host = host, .transit = {.unproven = 1}});
  return entry->second;
}

void Graph::find_speakers(const MeshState& state) {
  for (const Ipv4 host : speakers(state, nodes_[kSelf].host)) {
    Node& node = nodes_[node_of(host)];
    node.state = &state.at(host);
    node.transit = {.leaving = node.state->is_leaving ? 1 : 0,
                    .drained = node.state->is_drained ? 1 : 0};
  }
}

void Graph::add_reported_cables(std::size_t node) {
  const HostState* const state = nodes_[node].state;
  if (state == nullptr) return;
  for (EndState end : state->ends) {
    Node& neighbour = nodes_[node_of(end.neighbour)];
    neighbour.is_stub |= end.is_stub && neighbour.state == nullptr;
    if (!end.neighbour_forwards && end.liveness != Liveness::Down) neighbour.transit.blocking = 1;
    if (neighbour.state != nullptr) {
      const EndState* const other = other_end(end, state->host, *neighbour.state);
      if (other != nullptr && end.neighbour < state->host) continue;  // That host adds it.
      end = combined(
          end, other != nullptr
                   ? *other
                   : EndState{.link_id = end.link_id, .mtu = end.mtu, .liveness = Liveness::Down});
    }
    add_cable(node, end, cost_of(end));
  }
}

void Graph::add_cable(std::size_t node, const EndState& end, const Cost& cost) {
  const std::size_t neighbour = node_of(end.neighbour);
  if (neighbour == node) return;
  nodes_[node].edges.push_back({neighbour, end.near, end.far, end.mtu, cost});
  nodes_[neighbour].edges.push_back({node, end.far, end.near, end.mtu, cost});
}

// Parallel cables are equally narrow, since among them the lowest id is to carry the traffic.
void Graph::break_ties() {
  for (Node& node : nodes_) {
    for (Edge& edge : node.edges) {
      for (const Edge& parallel : node.edges) {
        if (parallel.to != edge.to) continue;
        edge.cost.narrowness = std::max(edge.cost.narrowness, kNoLimit - parallel.mtu);
      }
    }
    std::ranges::sort(node.edges, {}, &Edge::cost);
  }
}

// Dijkstra's search, in the mesh without this host.
std::vector<std::optional<Graph::Reach>> Graph::cheapest_from(std::size_t neighbour) const {
  std::vector<std::optional<Reach>> best(nodes_.size());
  using Entry = std::pair<Cost, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  best[neighbour] = Reach{.mtu = kNoLimit};
  for (queue.emplace(Cost{}, neighbour); !queue.empty();) {
    const auto [cost, node] = queue.top();
    queue.pop();
    if (cost != best[node]->cost || nodes_[node].is_stub) continue;
    const Cost onward = cost + nodes_[node].transit;
    for (const Edge& edge : nodes_[node].edges) {
      const Cost further = onward + edge.cost;
      if (edge.to == kSelf || (best[edge.to] && best[edge.to]->cost <= further)) continue;
      best[edge.to] = Reach{further, std::min(best[node]->mtu, edge.mtu)};
      queue.emplace(further, edge.to);
    }
  }
  return best;
}

Ways Graph::ways() const {
  Ways all;
  for (const Edge& exit : nodes_[kSelf].edges) {
    const auto reaches = cheapest_from(exit.to);
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      const auto& reach = reaches[node];
      if (!reach) continue;
      all[nodes_[node].host].push_back({exit.near, nodes_[exit.to].host,
                                        std::min(exit.mtu, reach->mtu), exit.cost + reach->cost});
    }
  }
  for (auto& [host, ways] : all) std::ranges::sort(ways, {}, &Way::cost);
  return all;
}

bool Graph::can_circle(Ipv4 neighbour, Ipv4 destination) const {
  if (neighbour == destination) return false;
  const std::size_t first = indexes_.at(neighbour);
  std::set<std::size_t> seen{first, indexes_.at(destination)};
  for (std::vector<std::size_t> frontier{first}; !frontier.empty();) {
    const std::size_t node = frontier.back();
    frontier.pop_back();
    if (nodes_[node].is_stub) continue;
    for (const Edge& edge : nodes_[node].edges) {
      if (edge.to == kSelf && node != first) return true;
      if (edge.to != kSelf && seen.insert(edge.to).second) frontier.push_back(edge.to);
    }
  }
  return false;
}

// By the cheapest cable of each leg.
std::vector<TransitTest> Graph::transit_tests() const {
  std::vector<TransitTest> tests;
  std::set<std::pair<std::size_t, std::size_t>> tested;
  for (const Edge& first : nodes_[kSelf].edges) {
    const Node& middle = nodes_[first.to];
    if (middle.state == nullptr) continue;
    for (const Edge& second : middle.edges) {
      const Node& other = nodes_[second.to];
      if (second.to == kSelf || !tested.emplace(first.to, second.to).second) continue;
      if (other.state == nullptr || !(first.cost + second.cost).is_live()) continue;
      tests.push_back(
          {first.near, middle.host, other.host, second.far,
           other.state->sends_tests && bears_tests(first.cost) && bears_tests(second.cost)});
    }
  }
  return tests;
}

std::map<Ipv4, Cost> Graph::exit_costs() const {
  std::map<Ipv4, Cost> costs;
  for (const Edge& edge : nodes_[kSelf].edges) costs[edge.near] = nodes_[kSelf].transit + edge.cost;
  return costs;
}

}  // namespace mesh
