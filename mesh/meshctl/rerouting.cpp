#include "mesh/meshctl/rerouting.hpp"

namespace mesh {

std::vector<std::string> place_holds(Fleet& fleet, const Holds& holds) {
  std::vector<std::string> unsettled(fleet.plan().hosts.size());
  fleet.require_each([&](std::size_t host, Session& session) {
    if (holds.contains(host) && !session.ask(request::Hold{holds.at(host)}).have_settled) {
      unsettled[host] = fleet.plan().hosts[host].name;
    }
  });
  std::erase(unsettled, "");
  return unsettled;
}

std::vector<std::string> settle_routes(Fleet& fleet, const Holds& placed) {
  Holds none;
  for (const auto& [host, ports] : placed) none[host] = {};
  // First these alone, or the others would answer before the news has come.
  place_holds(fleet, none);
  for (std::size_t host = 0; host < fleet.plan().hosts.size(); ++host) none[host] = {};
  return place_holds(fleet, none);
}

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
