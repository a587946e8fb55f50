#include "mesh/model/answer.hpp"

#include <map>

namespace mesh {

std::string applied_name(const HostFacts& facts) {
  return facts.plan ? facts.plan->mesh.hosts[facts.plan->self].name : "";
}

Drains latest_drains(const HostAnswers& answers) {
  Drains latest;
  std::map<std::string, const Drains*> by_host;
  for (const HostAnswer& answer : answers) {
    const auto& facts = answer.facts;
    if (facts && facts->drains.serial > latest.serial) latest = facts->drains;
    if (facts) by_host[applied_name(*facts)] = &facts->drains;
  }
  for (const auto& [name, own] : by_host) {
    std::erase_if(latest.list, [&host = name, &stored = *own](const Drain& drain) {
      return drain.hosts.contains(host) && stored.serial >= drain.since &&
             !find_drain(stored, drain);
    });
  }
  for (const auto& [name, own] : by_host) {
    for (const Drain& drain : own->list) {
      if (drain.hosts.contains(name) && !find_drain(latest, drain)) latest.list.push_back(drain);
    }
  }
  return latest;
}

bool is_steady(const HostFacts& host, int link_id) {
  const LinkReport* const report = host.meshd ? host.meshd->link(link_id) : nullptr;
  return host.meshd_follows_plan && report != nullptr && report->health == LinkHealth::Steady;
}

bool hears_far_end(const HostFacts& host, int link_id) {
  const LinkReport* const report = host.meshd ? host.meshd->link(link_id) : nullptr;
  return report != nullptr && report->health >= LinkHealth::Settling;
}

}  // namespace mesh
