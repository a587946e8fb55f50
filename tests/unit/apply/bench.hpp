// Imaginary hosts with two-port cards, and what they would report.
#pragma once

#include <string>
#include <string_view>

#include "mesh/base/text.hpp"
#include "mesh/meshctl/apply/decide.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/routing/routes.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {

inline constexpr const char* kTriangle = "links: [[a:1, b:2], [b:1, c:2], [c:1, a:2]]\n";

inline Plan plan_of(const std::string& yaml) { return read_topology(yaml, "t.yaml"); }

class Bench {
 public:
  // Cabled as the topology says, with ports in Init.
  explicit Bench(const std::string& yaml = kTriangle) {
    const Plan plan = plan_of(yaml);
    for (const Link& link : plan.links) {
      plug(to_string(plan, link.ends[0]), to_string(plan, link.ends[1]));
    }
  }

  HostFacts& host(char name) {
    HostFacts& facts = hosts_[name];
    for (int number = static_cast<int>(facts.ports.size()) + 1; number <= 2; ++number) {
      const sm::Guid guid{static_cast<std::uint64_t>(name << 8 | number)};
      facts.ports.push_back(
          {.device = "mlx4_0",
           .number = number,
           .guid = guid,
           .interface = PortInterface{.name = number == 1 ? "ib0" : "ib1",
                                      .can_connect = true,
                                      .mode = Mode::Datagram,
                                      .mtu = 4092},
           .medium = InfinibandFacts{
               .near = Firmware{.guid = guid, .description = "card", .mtu_cap = 4096}}});
    }
    return facts;
  }

  // As "a:1".
  Port& port(std::string_view name) { return host(name[0]).ports.at(name[2] == '1' ? 0 : 1); }
  InfinibandFacts& ib(std::string_view name) { return *port(name).infiniband(); }

  void plug(std::string_view one, std::string_view other) {
    ib(one).far = ib(other).near;
    ib(other).far = ib(one).near;
    port(one).state = port(other).state = PortState::Init;
  }

  void pull(std::string_view one, std::string_view other) {
    for (Port* end : {&port(one), &port(other)}) {
      end->state = PortState::Down;
      end->infiniband()->far.reset();
      end->interface->carrier = false;
    }
  }

  // Of a mesh that runs, and the first link at both ends.
  void silence(std::string_view one, std::string_view other) {
    for (const auto& [near, far] : {std::pair{one[0], other[0]}, {other[0], one[0]}}) {
      host(near).meshd->links[0].health = LinkHealth::Silent;
      trial(near, Trial::Path::Cable, far).reach = {};
    }
  }

  // By default, from every managed host.
  HostAnswers answers(const Plan& plan, std::string_view from = {}) {
    HostAnswers all;
    for (const Host& each : plan.hosts) {
      const bool asked = from.empty() ? each.managed() : from.find(each.name) != from.npos;
      all.push_back({asked ? std::optional(host(each.name[0])) : std::nullopt});
    }
    return all;
  }

  // Leaves the hosts as a successful `apply` would.
  void run(const std::string& yaml = kTriangle) {
    const Plan plan = plan_of(yaml);
    const Decision decision = decide(plan, answers(plan), {});
    for (std::size_t self = 0; self < plan.hosts.size(); ++self) {
      if (!plan.hosts[self].managed()) continue;
      HostFacts& facts = host(plan.hosts[self].name[0]);
      facts.plan = {plan, decision.wiring, self, digest(yaml)};
      facts.meshd.emplace();
      facts.meshd_follows_plan = true;
      for (const auto& cable : attachments(*facts.plan)) bring_up(facts, cable);
      facts.trials = sound_trials(*facts.plan);
    }
  }

  // The first of that kind from one host to another.
  Trial& trial(char from, Trial::Path path, char to) {
    auto& trials = *host(from).trials;
    return *std::ranges::find_if(trials, [&](const Trial& each) {
      return each.path == path && each.host_id == to - 'a' + 1;
    });
  }

 private:
  // Of a shortest route, found by widening a circle round its destination.
  static const Link* first_link(const HostPlan& plan, std::size_t to) {
    if (plan.mesh.routing == Routing::None) return nullptr;
    std::set<std::size_t> circle{to};
    for (std::size_t hops = 0; hops < plan.mesh.hosts.size(); ++hops) {
      for (const auto& cable : attachments(plan)) {
        if (circle.contains(cable.far.host)) return &cable.link;
      }
      circle = reachable_from(
          plan.mesh, to, [](std::size_t) { return true; },
          [&](std::size_t host) { return circle.contains(host); });
    }
    return nullptr;
  }

  static std::vector<Trial> sound_trials(const HostPlan& plan) {
    std::vector<Trial> trials;
    const auto add = [&](Trial::Path path, const Link& link, std::size_t to) {
      trials.push_back({path, link.id, plan.mesh.hosts[to].id, 65520, {true, true, true}});
    };
    for (const auto& cable : attachments(plan)) add(Trial::Path::Cable, cable.link, cable.far.host);
    for (const auto& [link, to, mtu] : transits(plan)) {
      add(Trial::Path::Transit, plan.mesh.links[link], to);
    }
    for (std::size_t to = 0; to < plan.mesh.hosts.size(); ++to) {
      if (to == plan.self || !plan.mesh.hosts[to].managed()) continue;
      if (const Link* link = first_link(plan, to)) add(Trial::Path::Route, *link, to);
    }
    return trials;
  }

  void bring_up(HostFacts& facts, const Attachment& cable) {
    Port& end = port(to_string(facts.plan->mesh, cable.near));
    end.state = PortState::Active;
    end.rate = "56 Gb/sec (4X FDR)";
    end.interface = {end.interface->name, true, true, cable.wiring.mode, cable.wiring.mtu};
    auto& [mesh_sm, near, far] = *end.infiniband();
    mesh_sm.emplace();
    near->lid = cable.link.subnet()->lids[cable.side].value();
    near->prefix = cable.link.subnet()->prefix;
    (end.number == 1 ? near : far)->has_master = true;
    facts.meshd->links.push_back({.id = cable.link.id, .health = LinkHealth::Steady});
    facts.egress[cable.link.id] = end.interface->name;
  }

  std::map<char, HostFacts> hosts_;
};

}  // namespace mesh
