#include "mesh/model/drains.hpp"

#include <algorithm>

namespace mesh {

void Drains::add(const Drain& drain) {
  if (find_drain(*this, drain)) return;
  list.push_back(drain);
  serial = std::max(serial + 1, drain.since);
}

void Drains::remove(const Drain& like) {
  const Drain* const found = find_drain(*this, like);
  if (!found) return;
  serial = std::max(serial + 1, found->since);
  list.erase(list.begin() + (found - list.data()));
}

Drain drain_of(const Host& host) { return {.hosts = {host.name}}; }

Drain drain_of(const Link& link, const Plan& plan) {
  return {{plan.hosts[link.ends[0].host].name, plan.hosts[link.ends[1].host].name},
          link.id,
          {to_string(plan, link.ends[0]), to_string(plan, link.ends[1])}};
}

const Drain* find_drain(const Drains& drains, const Drain& like) {
  const auto found = std::ranges::find_if(drains.list, [&](const Drain& drain) {
    return drain.link_id == like.link_id && drain.hosts == like.hosts && drain.ports == like.ports;
  });
  return found == drains.list.end() ? nullptr : &*found;
}

Drains within(const Plan& plan, Drains drains) {
  std::erase_if(drains.list, [&](const Drain& drain) {
    return drained_in(plan, {.list = {drain}}) == Drained{};
  });
  return drains;
}

Drained drained_in(const Plan& plan, const Drains& drains) {
  Drained drained;
  if (drains.list.empty() || plan.routing == Routing::None) return drained;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const Host& host = plan.hosts[i];
    if (host.managed() && find_drain(drains, drain_of(host))) drained.hosts.insert(i);
  }
  for (const Link& link : plan.links) {
    if (carries_transit(plan, link) && find_drain(drains, drain_of(link, plan))) {
      drained.link_ids.insert(link.id);
    }
  }
  return drained;
}

}  // namespace mesh
