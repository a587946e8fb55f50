#include "mesh/model/answer.hpp"

namespace mesh {

Drains latest_drains(const HostAnswers& answers) {
  Drains latest;
  for (const HostAnswer& answer : answers) {
    const auto& facts = answer.facts;
    if (facts && facts->drains.serial > latest.serial) latest = facts->drains;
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
