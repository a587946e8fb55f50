#include "mesh/meshctl/apply/impact.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

// A change to any of these sets the link up anew.
auto settings_of(const Attachment& cable) {
  return std::tuple(cable.link.id, cable.link.subnet(), cable.near.address, cable.far.address,
                    cable.wiring.mode, cable.wiring.mtu);
}

// Routes know the hosts at a cable's ends by their addresses.
auto hosts_on(const Plan& plan, const Attachment& cable) {
  return std::pair(plan.hosts[cable.near.host].address, plan.hosts[cable.far.host].address);
}

std::string weak_points_left(const Plan& plan) {
  const SinglePoints points = single_points_of_failure(plan);
  std::vector<std::string> names;
  names.reserve(points.hosts.size() + points.links.size());
  for (const std::size_t host : points.hosts) names.push_back("host " + plan.hosts[host].name);
  for (const std::size_t i : points.links) {
    names.push_back(fmt::format("link {}", plan.links[i].id));
  }
  if (names.empty()) return "that leaves no single point of failure";
  return fmt::format("that leaves these single points of failure: {}", fmt::join(names, ", "));
}

class Assessment {
 public:
  Assessment(const Plan& next, const std::vector<Wiring>& wiring, const HostAnswers& answers)
      : next_{next, wiring}, lasting_ends_(next.links.size()) {
    // No traffic needs a drained host, which may therefore be off.
    const Drained drained = drained_in(next, latest_drains(answers));
    for (; next_.self < answers.size(); ++next_.self) {
      const auto& facts = answers[next_.self].facts;
      if (next.hosts[next_.self].managed() && !facts && !drained.hosts.contains(next_.self)) {
        all_were_asked_ = false;
      }
      if (facts && facts->plan) add_host(*facts, *facts->plan);
    }
  }

  ChangeImpact impact() && {
    ChangeImpact impact{std::move(holds_), {warnings_.begin(), warnings_.end()}};
    if (next_.mesh.routing != Routing::None && all_were_asked_) add_pauses(impact.warnings);
    return impact;
  }

 private:
  void add_host(const HostFacts& facts, const HostPlan& live) {
    running_[next_.self] = &live;
    const bool is_routed = facts.meshd && live.mesh.routing != Routing::None;
    const auto next_cables = attachments(next_);
    for (const Attachment& cable : attachments(live)) {
      const auto next = std::ranges::find(next_cables, cable.port, &Attachment::port);
      const bool is_dropped = next == next_cables.end();
      const bool is_reset = !is_dropped && settings_of(cable) != settings_of(*next);
      const bool lasts =
          !is_dropped && !is_reset && hosts_on(live.mesh, cable) == hosts_on(next_.mesh, *next);
      const bool restarts_sm =
          cable.link.has_own_sm() && live.mesh.packet_lifetime != next_.mesh.packet_lifetime;
      // Even one that is down, as it may come back at the worst moment.
      if (is_routed && carries_transit(live.mesh, cable.link) && (!lasts || restarts_sm)) {
        holds_[next_.self].insert(cable.port);
      }
      if (!is_steady(facts, cable.link.id)) continue;
      if (is_routed) working_ids_.insert(cable.link.id);
      if (is_routed && lasts) ++lasting_ends_[index_of(next->link)];
      if (is_dropped) {
        warn(live.mesh, cable.link,
             "works, but this file drops it; " + weak_points_left(next_.mesh));
      } else if (is_reset) {
        warn(live.mesh, cable.link,
             "is set up anew, which interrupts RDMA and all traffic to its own addresses");
      }
    }
  }

  std::size_t index_of(const Link& link) const {
    return static_cast<std::size_t>(&link - next_.mesh.links.data());
  }

  void warn(const Plan& live, const Link& link, const std::string& fate) {
    warnings_.insert(fmt::format("link {} ({}) {}", link.id, ends_text(live, link), fate));
  }

  // Between hosts that reach each other now, and that no chain of lasting cables joins.
  void add_pauses(std::vector<std::string>& warnings) const {
    const auto throughout =
        parts_of(next_.mesh, [&](std::size_t link) { return lasting_ends_[link] == 2; });
    std::map<std::string, std::vector<std::size_t>> parts_now;  // By the digest of a live plan.
    std::map<std::string, std::map<std::size_t, std::vector<std::string>>> parts_of_wholes;
    for (const auto& [host, live] : running_) {
      const Plan& mesh = live->mesh;
      auto& now = parts_now[live->digest];
      if (now.size() != mesh.hosts.size()) {
        now =
            parts_of(mesh, [&](std::size_t i) { return working_ids_.contains(mesh.links[i].id); });
      }
      parts_of_wholes[mesh.hosts[now[live->self]].name][throughout[host]].push_back(
          mesh.hosts[live->self].name);
    }
    for (const auto& [whole, parts] : parts_of_wholes) {
      if (parts.size() < 2) continue;
      std::vector<std::string> lists;
      for (const auto& [first, names] : parts) {
        lists.push_back(fmt::format("[{}]", fmt::join(names, ", ")));
      }
      warnings.push_back(fmt::format(
          "traffic between {} pauses until the links are up, since no cable between them stays as "
          "it is",
          fmt::join(lists, " and ")));
    }
  }

  HostPlan next_;                  // Its `self` goes from host to host.
  std::vector<int> lasting_ends_;  // For each of its links, those that work and stay as they are.
  std::map<std::size_t, const HostPlan*> running_;  // What each of its hosts holds now.
  std::set<int> working_ids_;                       // Of links in those plans.
  bool all_were_asked_ = true;
  Holds holds_;
  std::set<std::string> warnings_;
};

}  // namespace

ChangeImpact assess_impact(const Plan& next, const std::vector<Wiring>& wiring,
                           const HostAnswers& answers) {
  return Assessment{next, wiring, answers}.impact();
}

}  // namespace mesh
