// The take-over record's JSON. `doctor` sends addresses in the same form.
#pragma once

#include "mesh/base/json.hpp"
#include "mesh/takeover/displacement.hpp"

namespace mesh {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TextEdit, path, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressDetails, scope, label, broadcast, metric,
                                   has_prefix_route, seconds_left)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Route, table, destination, metric, type, scope, protocol,
                                   gateway, source, mtu, onlink)

inline void to_json(nlohmann::json& out, const ForeignAddress& value) {
  out = {{"interface", value.interface},
         {"address", value.address},
         {"peer", value.peer},
         {"details", value.details},
         {"port", value.port}};
}

inline void to_json(nlohmann::json& out, const ForeignRoute& value) {
  out = {{"interface", value.interface}, {"route", value.route}, {"port", value.port}};
}

// A record of an earlier release has no ports and no details.
inline void from_json(const nlohmann::json& in, ForeignAddress& value) {
  value = {in.at("interface").get<std::string>(), in.at("address").get<Cidr>(),
           in.at("peer").get<std::optional<Ipv4>>(), in.value("details", AddressDetails{}),
           in.value("port", "")};
}

inline void from_json(const nlohmann::json& in, ForeignRoute& value) {
  value = {in.at("interface").get<std::string>(), in.at("route").get<Route>(),
           in.value("port", "")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Displacement, edits, stopped_units, reloaded_units, addresses,
                                   routes)

}  // namespace mesh
