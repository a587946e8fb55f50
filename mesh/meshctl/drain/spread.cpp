#include "mesh/meshctl/drain/spread.hpp"

namespace mesh {

std::set<std::size_t> hosts_behind(const HostAnswers& answers, const Drains& drains) {
  std::set<std::size_t> behind;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (!facts) continue;
    const bool is_unread = facts->meshd && facts->meshd->drains_serial != facts->drains.serial;
    if (is_unread || facts->drains.list != drains.list) behind.insert(host);
  }
  return behind;
}

void spread_drains(Fleet& fleet, const Plan& plan, const std::set<std::size_t>& hosts,
                   const Drains& drains, Result& result) {
  result.committed |= !hosts.empty();
  fleet.require_each([&](std::size_t host, Session& session) {
    if (!hosts.contains(host)) return;
    session.ask(request::SetDrains{drains});
    record(result, plan.hosts[host].name, {.changes = {kDrainsChange}});
  });
}

}  // namespace mesh
