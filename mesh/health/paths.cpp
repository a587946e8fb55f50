#include "mesh/health/paths.hpp"

#include <utility>

namespace mesh::health {
namespace {

std::map<int, std::size_t> indexes_by_id(const auto& all) {
  std::map<int, std::size_t> indexes;
  for (std::size_t i = 0; i < all.size(); ++i) indexes[all[i].id] = i;
  return indexes;
}

std::set<std::size_t> cables_between(const Plan& plan, std::size_t one, std::size_t other) {
  std::set<std::size_t> cables;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    if (plan.links[i].touches(one) && plan.links[i].touches(other)) cables.insert(i);
  }
  return cables;
}

}  // namespace

Paths::Paths(const Inquiry& inquiry) : plan_(inquiry.plan) {
  const auto hosts = indexes_by_id(plan_.hosts);
  const auto links = indexes_by_id(plan_.links);
  for (std::size_t from = 0; from < plan_.hosts.size(); ++from) {
    if (!inquiry.in_step[from] || !inquiry.answers[from].facts->trials) continue;
    for (const Trial& trial : *inquiry.answers[from].facts->trials) {
      Journey journey{.from = from, .trial = &trial};
      if (links.contains(trial.link_id)) journey.first_link = links.at(trial.link_id);
      // The ids come from another machine.
      const bool sets_out = journey.first_link ? plan_.links[*journey.first_link].touches(from)
                                               : trial.path == Trial::Path::Route;
      if (!sets_out || trial.network || !hosts.contains(trial.host_id)) continue;
      journey.to = hosts.at(trial.host_id);
      journeys_.push_back(journey);
      if (trial.path == Trial::Path::Route) routes_[{from, journey.to}] = journey;
    }
  }
}

Path Paths::trace(const Journey& journey) const {
  Path path;
  const auto [from, to, trial, first_link] = journey;
  if (trial->path == Trial::Path::Cable) return {.links = {*first_link}};
  if (trial->path == Trial::Path::Route) {
    follow(from, to, std::nullopt, path);
  } else {
    const std::size_t middle = plan_.links[*first_link].across_from(from);
    path.links.insert(*first_link);
    follow(middle, to, from, path);
    path.may_meet_sender = may_lead_back(from, middle, to);
    // A host takes no answer from where it has no route to.
    const auto own = routes_.find({from, to});
    if (own != routes_.end() && !own->second.first_link) path.dead_end = own->second;
  }
  follow(to, from, std::nullopt, path);
  return path;
}

void Paths::follow(std::size_t from, std::size_t to, std::optional<std::size_t> previous,
                   Path& path) const {
  for (std::set<std::size_t> passed; from != to && passed.insert(from).second;) {
    if (previous) path.turns.insert({from, *previous, to});
    const auto route = routes_.find({from, to});
    const bool is_told = route != routes_.end();
    path.is_known &= is_told;
    if (is_told && !route->second.first_link && !path.dead_end) path.dead_end = route->second;

    // Forwarded packets follow the host's own, unless that is back to where they came from. No host
    // tells its other ways, so a direct cable is then the best guess, as it is with no route.
    const auto link = is_told ? route->second.first_link : std::nullopt;
    if (!link || plan_.links[*link].across_from(from) == previous) {
      path.links.merge(cables_between(plan_, from, to));
      return;
    }
    path.links.insert(*link);
    previous = std::exchange(from, plan_.links[*link].across_from(from));
  }
}

bool Paths::may_lead_back(std::size_t sender, std::size_t middle, std::size_t to) const {
  const auto crosses_sender = [&](std::size_t host) {
    return std::ranges::count(hops(host, to), sender, &Hop::host) > 0;
  };
  if (!crosses_sender(middle)) return false;
  // It takes one of its other ways if its route leads straight back, and has not told which.
  return std::ranges::any_of(plan_.links, [&](const Link& link) {
    return link.touches(middle) && !link.touches(sender) &&
           crosses_sender(link.across_from(middle));
  });
}

std::vector<Hop> Paths::hops(std::size_t from, std::size_t to) const {
  std::vector<Hop> all;
  while (from != to) {
    const auto route = routes_.find({from, to});
    if (route == routes_.end() || !route->second.first_link || all.size() == plan_.hosts.size()) {
      return {};
    }
    const std::size_t link = *route->second.first_link;
    from = plan_.links[link].across_from(from);
    all.push_back({link, from});
  }
  return all;
}

const Trial* Paths::way_back(const Journey& journey) const {
  if (journey.trial->path != Trial::Path::Cable) {
    const auto route = routes_.find({journey.to, journey.from});
    return route == routes_.end() ? nullptr : route->second.trial;
  }
  const auto back = std::ranges::find_if(journeys_, [&](const Journey& other) {
    return other.trial->path == Trial::Path::Cable && other.from == journey.to &&
           other.first_link == journey.first_link;
  });
  return back == journeys_.end() ? nullptr : back->trial;
}

}  // namespace mesh::health
