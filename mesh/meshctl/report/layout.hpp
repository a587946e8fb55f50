// Where the picture puts each host and cable. It is as wide as a phone, and grows downwards.
#pragma once

#include <complex>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

using Point = std::complex<double>;

inline constexpr double kPictureWidth = 360;
inline constexpr Point kHostSize{104, 30};

// A quadratic curve from a link's first end to its second.
struct Curve {
  Point from;
  Point control;
  Point to;

  Point at(double share) const;
};

struct Layout {
  std::vector<Point> hosts;  // The middle of each.
  std::vector<Curve> links;
  std::vector<Point> badges;  // One on each link, where it hides least.
  double height = 0;
};

Layout lay_out(const Plan& plan);

}  // namespace mesh
