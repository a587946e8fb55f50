// The drains, as they are stored and as they are sent.
#pragma once

#include "mesh/base/json.hpp"
#include "mesh/model/drains.hpp"

namespace mesh {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drain, hosts, link_id, ports, since)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drains, serial, list)

}  // namespace mesh
