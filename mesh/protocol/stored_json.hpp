// The JSON of the values that are both stored and sent.
#pragma once

#include "mesh/base/json.hpp"
#include "mesh/model/drains.hpp"
#include "mesh/model/link_state.hpp"
#include "mesh/model/report.hpp"

// A mode is its word in the topology file.
template <>
struct nlohmann::adl_serializer<mesh::Mode> : mesh::TextSerializer<mesh::Mode, mesh::parse_mode> {};

namespace mesh {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drain, hosts, link_id, ports, since)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drains, serial, list)

NLOHMANN_JSON_SERIALIZE_ENUM(LinkHealth, {{LinkHealth::Absent, "absent"},
                                          {LinkHealth::NoCarrier, "no-carrier"},
                                          {LinkHealth::Silent, "silent"},
                                          {LinkHealth::Settling, "settling"},
                                          {LinkHealth::Steady, "steady"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Sickness, {{Sickness::None, "none"},
                                        {Sickness::Lossy, "lossy"},
                                        {Sickness::LosesLargePackets, "loses-large-packets"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LinkReport, id, health, demotions, sickness, loss,
                                                since, flaps, held, rdma_detour)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MeshdReport, plan_digest, links, problems,
                                                drains_serial, settled)

NLOHMANN_JSON_SERIALIZE_ENUM(Liveness, {{Liveness::Down, "down"},
                                        {Liveness::ArpOnly, "arp-only"},
                                        {Liveness::Settling, "settling"},
                                        {Liveness::Up, "up"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EndState, near, far, neighbour, link_id, mtu, liveness,
                                   loss_percent, loses_large, is_held, is_drained, has_adjacency,
                                   neighbour_forwards, is_stub, avoids_rdma)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostState, host, version, is_drained, is_leaving, sends_tests,
                                   ends, started)

}  // namespace mesh
