// The file's `segments`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"
#include "mesh/topology/fields.hpp"

namespace mesh::topology {

struct ReadSegment {
  Segment segment;
  // By key, or by the name of a host that has an address. The empty key has the segment's own.
  std::map<std::string, int, std::less<>> lines;
};

// Without the values that are wrong, which are then problems.
std::vector<ReadSegment> read_segments(const Entry& all, Problems& problems);

}  // namespace mesh::topology
