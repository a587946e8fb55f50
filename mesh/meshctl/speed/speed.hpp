// What a link should give, what `speed` has found, and why the two may differ.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/evidence.hpp"
#include "mesh/model/speed.hpp"

namespace mesh {

struct SpeedEnd {
  std::string host;
  Port port;
  Card slot;  // With no lanes if it is unknown.
};

using SpeedEnds = std::array<SpeedEnd, 2>;

// In bits a second, less the line code. Nothing where it is unknown.
struct Ceilings {
  std::optional<double> link;
  std::optional<double> slot;  // The narrower of the two.
};

Ceilings ceilings_of(const SpeedEnds& ends);

// Empty if the figure is as near to the link's rate as can be expected.
std::string likely_cause(const SpeedEnds& ends, Transport transport, const Measurement& measured);

// As "37.2 Gb/s".
std::string speed_text(double bits_per_second);

struct SpeedResult {
  std::string from;
  std::string to;
  Transport transport{};
  double bits_per_second = 0;
  std::string cause;  // Of a shortfall.
};

struct LinkSpeed {
  int id = 0;
  Ceilings ceilings;
  std::vector<SpeedResult> results;
};

// Of TCP through other hosts.
struct PathSpeed {
  SpeedResult result;
  std::string via;  // The first of them.
};

std::string speeds_text(const std::vector<LinkSpeed>& links,
                        const std::vector<PathSpeed>& paths = {});

}  // namespace mesh
