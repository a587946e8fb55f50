// meshd's report, as it is stored and as it is sent.
#pragma once

#include "mesh/base/json.hpp"
#include "mesh/protocol/report.hpp"

namespace mesh {

NLOHMANN_JSON_SERIALIZE_ENUM(LinkHealth, {{LinkHealth::Absent, "absent"},
                                          {LinkHealth::NoCarrier, "no-carrier"},
                                          {LinkHealth::Silent, "silent"},
                                          {LinkHealth::Settling, "settling"},
                                          {LinkHealth::Steady, "steady"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Sickness, {{Sickness::None, "none"},
                                        {Sickness::Lossy, "lossy"},
                                        {Sickness::LosesLargePackets, "loses-large-packets"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LinkReport, id, health, demotions, sickness, loss,
                                                since, flaps, held)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MeshdReport, plan_digest, links, problems,
                                                drains_serial, settled)

}  // namespace mesh
