// A running mesh of any shape, whose hosts report what their trials would meet on the way.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "mesh/model/answer.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {

// A packet at a host. Where it starts or ends there, `from` or `to` is that host itself.
struct Passing {
  std::size_t from, host, to;
  bool is_answer;

  bool is_forwarded() const { return from != host && to != host; }
};

// Hosts and links go by their indexes in the plan.
class RoutedMesh {
 public:
  // As "ab bc ca": each word is a cable between two hosts.
  explicit RoutedMesh(std::string_view cables, Routing routing = Routing::Static) {
    std::map<char, int> ports;
    std::string yaml = "links:\n";
    for (std::size_t i = 0; i < cables.size(); i += 3) {
      yaml += fmt::format("- {{endpoints: ['{}:{}', '{}:{}'], sm: external}}\n", cables[i],
                          ++ports[cables[i]], cables[i + 1], ++ports[cables[i + 1]]);
    }
    plan = read_topology(yaml, "t.yaml");
    plan.routing = routing;
  }

  HostAnswers answers() const {
    HostAnswers all;
    for (std::size_t host = 0; host < plan.hosts.size(); ++host) all.push_back({facts_of(host)});
    return all;
  }

  Plan plan;
  std::set<std::size_t> pulled;
  std::set<std::size_t> avoided_links;  // Routes take these only where no other way is left.
  std::set<std::size_t> avoided_hosts;
  Drains drains;
  std::function<bool(const Passing&)> drops_tcp = [](const Passing&) { return false; };

 private:
  static constexpr int kDear = 100;
  static constexpr int kNoWay = 1'000'000;

  // The first cable of the cheapest path that does not set out for `barred`.
  std::optional<std::size_t> next_link(std::size_t from, std::size_t to,
                                       std::optional<std::size_t> barred = {}) const {
    std::vector<int> costs(plan.hosts.size(), kNoWay);
    costs[to] = 0;
    std::optional<std::size_t> best;
    for (std::size_t round = 0; round < costs.size() * plan.links.size(); ++round) {
      const std::size_t link = round % plan.links.size();
      for (const Endpoint& end : plan.links[link].ends) {
        const std::size_t next = plan.links[link].across_from(end.host);
        if (pulled.contains(link) || next == from || (end.host == from && next == barred)) continue;
        const int cost = costs[next] + 1 + (avoided_links.contains(link) ? kDear : 0) +
                         (next != to && avoided_hosts.contains(next) ? 10 * kDear : 0);
        if (cost >= costs[end.host]) continue;
        costs[end.host] = cost;
        if (end.host == from) best = link;
      }
    }
    return best;
  }

  // What arrives of packets that set out by that cable.
  Reach send(std::size_t sender, std::optional<std::size_t> link, std::size_t to,
             bool is_answer) const {
    Reach reach{.small = true, .full_size = true, .tcp = true};
    std::size_t from = sender;
    for (std::size_t host = sender; host != to;) {
      if (!link) return {};
      const std::size_t next = plan.links[*link].across_from(host);
      if (next == sender) return {};  // The kernel drops what comes in from its own address.
      reach.tcp &= !drops_tcp({from, host, next, is_answer});
      from = std::exchange(host, next);
      if (host != to) link = next_link(host, to, from);
    }
    reach.tcp &= !drops_tcp({from, to, to, is_answer});
    return reach;
  }

  Trial trial(Trial::Path path, std::size_t from, std::optional<std::size_t> link,
              std::size_t to) const {
    if (!link) return {.path = path, .host_id = plan.hosts[to].id};
    const Reach there = send(from, link, to, false);
    const Reach back =
        send(to, path == Trial::Path::Cable ? link : next_link(to, from), from, true);
    const bool returns = there.small && back.small;
    const bool stopped_here = drops_tcp({from, from, plan.links[*link].across_from(from), false});
    return {path, plan.links[*link].id, plan.hosts[to].id, Wiring{}.mtu,
            Reach{returns, returns, there.tcp && back.tcp, false, stopped_here}};
  }

  std::vector<Trial> trials_of(std::size_t host) const {
    std::vector<Trial> trials;
    for (std::size_t to = 0; to < plan.hosts.size(); ++to) {
      if (to != host) trials.push_back(trial(Trial::Path::Route, host, next_link(host, to), to));
    }
    for (std::size_t link = 0; link < plan.links.size(); ++link) {
      if (!plan.links[link].touches(host) || pulled.contains(link)) continue;
      const std::size_t far = plan.links[link].across_from(host);
      trials.push_back(trial(Trial::Path::Cable, host, link, far));
      for (const Link& beyond : plan.links) {
        if (!beyond.touches(far) || beyond.touches(host)) continue;
        trials.push_back(trial(Trial::Path::Transit, host, link, beyond.across_from(far)));
      }
    }
    return trials;
  }

  HostFacts facts_of(std::size_t host) const {
    HostFacts facts{.plan = HostPlan{.mesh = plan, .self = host}, .meshd = MeshdReport{}};
    facts.meshd_follows_plan = true;
    facts.meshd->drains_serial = drains.serial;
    facts.drains = drains;
    facts.trials = trials_of(host);
    for (std::size_t i = 0; i < plan.links.size(); ++i) {
      const Link& link = plan.links[i];
      const auto guid = [&](std::size_t side) { return sm::Guid{2 * i + side + 1}; };
      facts.plan->wiring.push_back({{guid(0), guid(1)}});
      if (!link.touches(host)) continue;
      const bool is_in = !pulled.contains(i);
      const int number = static_cast<int>(facts.ports.size()) + 1;
      facts.ports.push_back({.device = "mlx4_0",
                             .number = number,
                             .guid = guid(link.side_of(host)),
                             .state = is_in ? PortState::Active : PortState::Down,
                             .interface = PortInterface{.name = fmt::format("ib{}", number),
                                                        .carrier = is_in,
                                                        .mode = Wiring{}.mode,
                                                        .mtu = Wiring{}.mtu},
                             .medium = InfinibandFacts{}});
      facts.meshd->links.push_back(
          {.id = link.id, .health = is_in ? LinkHealth::Steady : LinkHealth::NoCarrier});
    }
    return facts;
  }
};

}  // namespace mesh
