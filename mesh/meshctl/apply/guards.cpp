#include "mesh/meshctl/apply/guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/base/text.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/apply/renumbering.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/segments.hpp"

namespace mesh {
namespace {

// A cable stays the same one through new spellings, a renamed host, or a new port at one end.
std::vector<std::string> identities(const Plan& plan, const Link& link, const Wiring& wiring) {
  const auto port_at = [&](std::size_t side) {
    const PortId& port = *wiring.ports[side];
    return (port.path() ? plan.hosts[link.ends[side].host].name + ':' : "") + to_string(port);
  };
  std::vector<std::string> keys;
  for (std::size_t side = 0; side < 2; ++side) {
    if (!wiring.ports[side]) continue;
    if (wiring.ports[1 - side]) keys.push_back(port_at(side) + ' ' + port_at(1 - side));
    keys.push_back(port_at(side) + ' ' + plan.hosts[link.ends[1 - side].host].name);
  }
  const std::string one = to_string(plan, link.ends[0]);
  const std::string other = to_string(plan, link.ends[1]);
  keys.push_back(std::min(one, other) + ' ' + std::max(one, other));
  return keys;
}

std::vector<std::optional<std::size_t>> match_cables(const HostPlan& live, const Plan& next,
                                                     const std::vector<Wiring>& wiring) {
  std::map<std::string, std::size_t> live_links;
  for (std::size_t i = 0; i < live.wiring.size(); ++i) {
    for (auto& key : identities(live.mesh, live.mesh.links[i], live.wiring[i])) live_links[key] = i;
  }
  std::vector<std::optional<std::size_t>> live_link_of(next.links.size());
  for (std::size_t i = 0; i < next.links.size(); ++i) {
    for (const auto& key : identities(next, next.links[i], wiring[i])) {
      const auto found = live_links.find(key);
      if (found != live_links.end() && !live_link_of[i]) live_link_of[i] = found->second;
    }
  }
  return live_link_of;
}

// Empty if the address is not the mesh's.
std::string owner_name(Ipv4 address, const Plan& plan) {
  const auto host = owner_of(address, plan);
  return host ? plan.hosts[*host].name : "";
}

// Where packets from one of the mesh's addresses enter its routes: an unmanaged host's do so at the
// far end of its cable.
std::size_t entry_host(Ipv4 address, const Plan& plan) {
  const std::size_t owner = owner_of(address, plan).value();
  if (plan.hosts[owner].managed()) return owner;
  return std::ranges::find_if(plan.links,
                              [&](const Link& link) {
                                return link.touches(owner) &&
                                       (plan.hosts[owner].address == address ||
                                        link.ends[link.side_of(owner)].address.address == address);
                              })
      ->across_from(owner);
}

// Whether cables that both plans have join the two addresses, so that they stay in touch
// throughout.
bool stay_joined(Ipv4 from, Ipv4 to, const Plan& live, const Plan& next) {
  const auto ends_of = [](const Plan& plan, const Link& link) {
    return std::set{plan.hosts[link.ends[0].host].name, plan.hosts[link.ends[1].host].name};
  };
  std::set<std::set<std::string>> next_pairs;
  for (const Link& link : next.links) next_pairs.insert(ends_of(next, link));
  const auto stays = [&](std::size_t i) {
    return next_pairs.contains(ends_of(live, live.links[i]));
  };
  return reachable_from(live, entry_host(from, live), stays).contains(entry_host(to, live));
}

// Of those that a connection needs, the address of the mesh by which it would be lost.
std::optional<Ipv4> address_cut(const std::vector<Ipv4>& needed, const Plan& live,
                                const Plan& next) {
  const bool routes_go = next.routing == Routing::None && live.routing != Routing::None;
  std::vector<Ipv4> on_mesh;
  for (const Ipv4 address : needed) {
    const std::string owner = owner_name(address, live);
    if (owner.empty()) continue;
    if (routes_go || owner != owner_name(address, next)) return address;
    on_mesh.push_back(address);
  }
  if (on_mesh.size() == 2 && !stay_joined(on_mesh[0], on_mesh[1], live, next)) return needed.back();
  return std::nullopt;
}

// Pass an empty plan for a mesh that is to go.
std::vector<std::string> ssh_paths_cut(const Plan& plan, const HostAnswers& answers,
                                       const Plan& next) {
  std::vector<std::string> problems;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (!facts || !facts->plan) continue;
    const auto cut = address_cut(facts->ssh_addresses, facts->plan->mesh, next);
    if (!cut) continue;
    problems.push_back(fmt::format(
        "{}: this would cut its own ssh connection, which uses the mesh's {}; reach it another "
        "way, or run the command there with --local",
        plan.hosts[host].name, to_string(*cut)));
  }
  return problems;
}

// With the names that its hosts are about to get.
Plan renamed(Plan live, const Plan& next, const HostAnswers& answers) {
  std::map<std::string, std::string> names;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (!facts || !facts->plan) continue;
    names[facts->plan->mesh.hosts[facts->plan->self].name] = next.hosts[host].name;
  }
  for (Host& host : live.hosts) {
    if (names.contains(host.name)) host.name = names.at(host.name);
  }
  return live;
}

bool loses_segment(const Use& use, const Plan& live, const Plan& next, const Host& host) {
  if (use.segment.empty()) return false;
  if (const auto address = parse_ip_address(use.segment_address)) {
    return !is_segment_address(*address, next);
  }
  const auto segment = std::ranges::find(next.segments, use.segment, &Segment::name);
  const auto was = std::ranges::find(live.segments, use.segment, &Segment::name);
  return segment == next.segments.end() || !segment->spans(host) ||
         (was != live.segments.end() && segment->bridge != was->bridge);
}

// A pause is no loss, so only an address that goes counts.
void check_uses(Transition& transition, const Plan& next, const HostAnswers& answers, bool force) {
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (!facts || !facts->plan || facts->uses.empty()) continue;
    const Plan live = renamed(facts->plan->mesh, next, answers);
    const auto goes = [&](Ipv4 address) { return address_cut({address}, live, next).has_value(); };
    std::vector<Use> lost = facts->uses;
    std::erase_if(lost, [&](const Use& use) {
      return std::ranges::none_of(use.addresses, goes) &&
             !loses_segment(use, live, next, next.hosts[host]);
    });
    weigh_uses(next.hosts[host].name, lost, force, transition.warnings, transition.problems);
  }
}

// The managed hosts of the next plan, by their new names and by those that they hold now.
std::set<std::string> staying_names(const Plan& next, const HostAnswers& answers) {
  std::set<std::string> names;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    if (next.hosts[host].managed()) names.insert(next.hosts[host].name);
    const auto& facts = answers[host].facts;
    if (facts && facts->plan) names.insert(facts->plan->mesh.hosts[facts->plan->self].name);
  }
  return names;
}

std::vector<const HostPlan*> distinct_live_plans(const HostAnswers& answers) {
  std::set<std::string> seen;
  std::vector<const HostPlan*> plans;
  for (const HostAnswer& answer : answers) {
    const auto& facts = answer.facts;
    if (facts && facts->plan && seen.insert(facts->plan->digest).second) {
      plans.push_back(&*facts->plan);
    }
  }
  return plans;
}

// Without a meshd to ask, a cable with carrier may be.
bool may_be_in_use(const Attachment& cable, const HostFacts& host) {
  if (host.meshd && host.meshd->link(cable.link.id)) return hears_far_end(host, cable.link.id);
  const Port* port = find_port(host.ports, cable.port);
  return port && port->interface && port->interface->carrier;
}

void add_once(std::vector<std::string>& lines, const std::string& line) {
  if (std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
}

void check_hosts(Transition& transition, const Plan& next, const HostAnswers& answers,
                 const ApplyOptions& options) {
  std::set<std::string> to_remove;
  for (const auto& name : options.remove) to_remove.insert(lower_case(name));
  auto accounted_for = staying_names(next, answers);
  for (const auto& name : to_remove) {
    if (!accounted_for.contains(name)) continue;
    transition.problems.push_back(
        fmt::format("{} is still a managed host of the file; take it out, or drop --remove", name));
  }
  for (const HostPlan* live : distinct_live_plans(answers)) {
    for (const Host& host : live->mesh.hosts) {
      if (!host.managed() || !accounted_for.insert(host.name).second) continue;
      if (to_remove.contains(host.name)) {
        transition.leaving.push_back(host);
      } else {
        transition.problems.push_back(fmt::format(
            "{0} is part of the running mesh, but not of this file; add it, or pass --remove {0}",
            host.name));
      }
    }
  }
  for (const auto& name : to_remove) {
    if (accounted_for.contains(name)) continue;
    transition.warnings.push_back(
        fmt::format("{} is not part of the running mesh, so it is left alone", printable(name)));
  }
}

void check_routing(Transition& transition, Routing live, Routing next, const Scope& scope) {
  if (live == next) return;
  const auto change =
      fmt::format("routing changes from {} to {}", to_string(live), to_string(next));
  if (scope.limit.empty()) {
    add_once(
        transition.warnings,
        next == Routing::None
            ? change + ", so hosts reach each other's addresses only as your own router provides"
            : change);
  } else {
    add_once(
        transition.problems,
        change +
            ", which all hosts must do together; drop --limit, and start any host that is off");
  }
}

}  // namespace

Transition check_transition(const Plan& next, const std::vector<Wiring>& wiring,
                            const HostAnswers& answers, const ApplyOptions& options) {
  Transition transition{.problems = ssh_paths_cut(next, answers, next)};
  check_hosts(transition, next, answers, options);
  for (const HostPlan* live : distinct_live_plans(answers)) {
    check_routing(transition, live->mesh.routing, next.routing, options.scope);
    if (options.renumber) continue;
    // A host that is removed, and stays in the file as unmanaged, gives up its address on purpose.
    Plan staying = live->mesh;
    for (Host& host : staying.hosts) {
      if (std::ranges::count(transition.leaving, host.name, &Host::name) > 0) host.address.reset();
    }
    for (const auto& change : renumberings(staying, next, match_cables(*live, next, wiring))) {
      add_once(transition.problems, change + ", or pass --renumber");
    }
  }
  // What follows from a mistake in the file would only hide that.
  if (transition.problems.empty()) check_uses(transition, next, answers, options.force);
  return transition;
}

void weigh_uses(const std::string& host, const std::vector<Use>& uses, bool may_cut,
                std::vector<std::string>& warnings, std::vector<std::string>& problems) {
  for (const Use& use : uses) {
    const std::string line = fmt::format("{}: {} over the mesh", host, use.what);
    add_once(may_cut ? warnings : problems,
             may_cut ? line : line + ", and this would cut that; end it, or pass --force");
  }
}

std::vector<std::string> check_destroy(const Plan& plan, const HostAnswers& answers) {
  return ssh_paths_cut(plan, answers, Plan{});
}

std::vector<std::string> stranded_hosts(const Plan& plan, const HostAnswers& answers) {
  const auto listed = staying_names(plan, answers);
  std::set<std::string> stranded;
  for (const HostAnswer& answer : answers) {
    if (!answer.facts || !answer.facts->plan) continue;
    for (const Attachment& cable : attachments(*answer.facts->plan)) {
      const Host& far = answer.facts->plan->mesh.hosts[cable.far.host];
      if (far.managed() && !listed.contains(far.name) && may_be_in_use(cable, *answer.facts)) {
        stranded.insert(far.name);
      }
    }
  }
  return {stranded.begin(), stranded.end()};
}

}  // namespace mesh
