#pragma once

#include <map>
#include <string>

#include "mesh/model/facts.hpp"

namespace mesh {

// One host's links in Prometheus text format. Alerts rely on the names: never change one.
std::string write_metrics(const HostFacts& facts, const std::map<PortId, ErrorCounters>& counters);

}  // namespace mesh
