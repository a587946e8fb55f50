// The topology file, which docs/topology.md describes.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "mesh/model/plan.hpp"

namespace mesh {

// what() has a line for each problem, "file:line: cause; fix", and is safe for a terminal.
class InvalidTopology : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// These throw InvalidTopology, for a file that cannot be read too. The path may be a pipe.
Plan load_topology(const std::filesystem::path& path);
std::string read_topology_text(const std::filesystem::path& path);
Plan read_topology(std::string_view text, const std::string& file_name);

// A file that reads back as the same plan, with every id and no default. Its digest tells hosts'
// topologies apart, so a change to this text makes every applied mesh look edited.
std::string write_topology(const Plan& plan);

}  // namespace mesh
