#include "mesh/meshctl/apply/upheaval.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

// Hosts, by their present names, in groups that cables join.
class Groups {
 public:
  void join(const std::string& one, const std::string& other) {
    const std::string first = leader(one);
    const std::string second = leader(other);
    if (first != second) leaders_[std::max(first, second)] = std::min(first, second);
  }

  std::string leader(std::string name) const {
    while (leaders_.contains(name)) name = leaders_.at(name);
    return name;
  }

 private:
  std::map<std::string, std::string> leaders_;
};

bool is_same(const Attachment& now, const Attachment& next) {
  const auto settings = [](const Attachment& cable) {
    return std::tuple(cable.link.id, cable.link.subnet(), cable.near.address, cable.far.address,
                      cable.wiring.mode, cable.wiring.mtu);
  };
  return settings(now) == settings(next);
}

bool routes_differ(const HostPlan& live, const HostPlan& next) {
  const auto numbers = [](const Link& link) {
    return std::tie(link.id, link.ends[0].address, link.ends[1].address);
  };
  return live.mesh.routing != next.mesh.routing || live.wiring != next.wiring ||
         !std::ranges::equal(live.mesh.links, next.mesh.links, {}, numbers, numbers);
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

class Forecast {
 public:
  Forecast(const Plan& next, const std::vector<Wiring>& wiring, const HostAnswers& answers)
      : next_{next, wiring}, is_routed_(next.routing != Routing::None) {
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

  Upheaval upheaval() && {
    Upheaval result{.warnings = {warnings_.begin(), warnings_.end()}};
    Groups joined_throughout;
    for (const auto& [link, ends] : lasting_ends_) {
      if (ends.size() < 2) continue;
      result.lasting.push_back(link);
      joined_throughout.join(ends[0], ends[1]);
    }
    const bool can_steer = all_were_asked_;
    result.is_steered = routes_change_ && is_routed_ && can_steer;
    if (is_routed_ && all_were_asked_) add_partings(joined_throughout, result.warnings);
    if (is_routed_ && disturbs_ && !can_steer) {
      result.warnings.emplace_back(
          "traffic may pause, since it can be steered round the change only if every host takes "
          "part");
    }
    return result;
  }

 private:
  void add_host(const HostFacts& facts, const HostPlan& live) {
    const Host& self = live.mesh.hosts[live.self];
    staying_.push_back(self.name);
    routes_change_ |= facts.is_pinned || routes_differ(live, next_);
    disturbs_ |= live.mesh.routing != next_.mesh.routing;
    const bool keeps_address = self.address == next_.mesh.hosts[next_.self].address;
    const auto next_cables = attachments(next_);
    for (const Attachment& cable : attachments(live)) {
      if (!is_steady(facts, cable.link.id)) continue;
      const bool is_routed =
          live.mesh.routing != Routing::None && carries_transit(live.mesh, cable.link);
      if (is_routed) joined_now_.join(self.name, live.mesh.hosts[cable.far.host].name);
      const auto next = std::ranges::find(next_cables, cable.port, &Attachment::port);
      if (next == next_cables.end()) {
        warn(live.mesh, cable.link,
             "works, but this file drops it; " + weak_points_left(next_.mesh));
      } else if (!is_same(cable, *next)) {
        warn(live.mesh, cable.link,
             "is set up anew, which interrupts RDMA and all traffic to its own addresses");
      } else if (is_routed && keeps_address) {
        lasting_ends_[static_cast<std::size_t>(&next->link - next_.mesh.links.data())].push_back(
            self.name);
      }
    }
  }

  void warn(const Plan& live, const Link& link, const std::string& fate) {
    disturbs_ = true;
    warnings_.insert(fmt::format("link {} ({} - {}) {}", link.id, to_string(live, link.ends[0]),
                                 to_string(live, link.ends[1]), fate));
  }

  void add_partings(const Groups& joined_throughout, std::vector<std::string>& warnings) const {
    std::map<std::string, std::map<std::string, std::vector<std::string>>> parts_of_wholes;
    for (const std::string& name : staying_) {
      parts_of_wholes[joined_now_.leader(name)][joined_throughout.leader(name)].push_back(name);
    }
    for (const auto& [whole, parts] : parts_of_wholes) {
      if (parts.size() < 2) continue;
      std::vector<std::string> lists;
      for (const auto& [leader, names] : parts) {
        lists.push_back(fmt::format("[{}]", fmt::join(names, ", ")));
      }
      warnings.push_back(fmt::format(
          "traffic between {} pauses until the links are up, since no cable between them stays as "
          "it is",
          fmt::join(lists, " and ")));
    }
  }

  HostPlan next_;  // Its `self` goes from host to host.
  bool is_routed_;
  bool all_were_asked_ = true;
  bool routes_change_ = false;
  bool disturbs_ = false;
  std::vector<std::string> staying_;
  Groups joined_now_;
  std::map<std::size_t, std::vector<std::string>> lasting_ends_;  // By link.
  std::set<std::string> warnings_;
};

}  // namespace

bool is_steady(const HostFacts& host, int link_id) {
  if (!host.meshd || !host.meshd_follows_plan) return false;
  const LinkReport* report = host.meshd->link(link_id);
  return report && report->health == LinkHealth::Steady;
}

Upheaval foresee(const Plan& next, const std::vector<Wiring>& wiring, const HostAnswers& answers) {
  return Forecast{next, wiring, answers}.upheaval();
}

}  // namespace mesh
