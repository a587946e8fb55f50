// What a link should give, and why it may not.
#pragma once

#include <array>
#include <optional>
#include <string>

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

}  // namespace mesh
