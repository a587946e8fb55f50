// The parts of the text that write_topology gives. Each ends in a newline.
#pragma once

#include <optional>
#include <string>

#include "mesh/model/plan.hpp"

namespace mesh::topology {

// What is written once, at the top.
struct LinkDefaults {
  std::optional<std::string> medium;
  std::optional<Mode> mode;
  std::optional<int> mtu;
};

// These two have no margin.
std::string write_host(const Plan& plan, const Host& host);
std::string write_link(const Plan& plan, const Link& link, const LinkDefaults& defaults);

// Whole sections. The second is empty if the file has none.
std::string write_hosts(const Plan& plan);
std::string write_segments(const Plan& plan);

}  // namespace mesh::topology
