#include "mesh/meshctl/apply/holds.hpp"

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

}  // namespace mesh
