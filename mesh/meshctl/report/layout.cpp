#include "mesh/meshctl/report/layout.hpp"

#include <algorithm>
#include <map>

#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

constexpr double kMargin = 6;
constexpr double kLeft = kMargin + kHostSize.real() / 2;
constexpr double kRight = kPictureWidth - kLeft;
constexpr double kTop = 26;
constexpr double kParallelGap = 56;  // Between control points, and so half of it between curves.

// Down the right and up the left. An odd one out stands at the top, in the middle.
void place_hosts(const Plan& plan, double row_height, Layout& layout) {
  const std::vector<std::size_t> order = depth_first_order(plan);  // So most cables are short.
  const std::size_t odd = order.size() % 2;
  const std::size_t rows = order.size() / 2;
  const double top = order.size() == 2 ? 2 * kTop : kTop;
  layout.hosts.resize(plan.hosts.size());
  if (odd == 1) layout.hosts[order.front()] = {kPictureWidth / 2, top};
  for (std::size_t row = 0; row < rows; ++row) {
    const double y = top + static_cast<double>(row + odd) * row_height;
    layout.hosts[order[odd + row]] = {odd == 1 ? kRight : kLeft, y};
    layout.hosts[order[order.size() - 1 - row]] = {odd == 1 ? kLeft : kRight, y};
    layout.height = y + 2 * kTop;
  }
}

// `rank` of `count` cables between the same two hosts.
Curve curve_between(Point from, Point to, double row_height, int rank, int count) {
  const Point middle = (from + to) / 2.0;
  const double rows_apart = std::abs(from.imag() - to.imag()) / row_height;
  const double inwards = from.real() < kPictureWidth / 2 ? 1 : -1;
  if (from.real() == to.real() && rows_apart > 1.5) {
    // It would pass behind the hosts between them.
    const Point edge{inwards * kHostSize.real() / 2, 0};
    const double bulge = std::min(50 + 18 * rows_apart, 190.0) + rank * kParallelGap;
    return {from + edge, middle + edge + Point{inwards * bulge, 0}, to + edge};
  }
  const bool is_in_order = std::pair{from.real(), from.imag()} < std::pair{to.real(), to.imag()};
  const Point sideways = (to - from) / std::abs(to - from) * Point{0, is_in_order ? 1.0 : -1.0};
  const double gap = from.real() == to.real() ? 1.8 * kParallelGap : kParallelGap;
  const Point control = middle + sideways * (rank - (count - 1) / 2.0) * gap;
  if (from.real() == to.real() || rows_apart < 1.5) return {from, control, to};
  const auto inner_edge = [](Point host) {
    const double side = host.real() == kLeft ? 1 : host.real() == kRight ? -1 : 0;
    return host + side * kHostSize.real() / 2;
  };
  return {inner_edge(from), control, inner_edge(to)};
}

Point place_badge(const Curve& curve, const std::vector<Point>& others) {
  constexpr double kClear = 23;
  Point best;
  double best_room = -1;
  // Cables that slant across often cross in the middle, where a badge could be either's.
  const bool slants = std::abs((curve.to - curve.from).real()) > kPictureWidth / 2 &&
                      curve.to.imag() != curve.from.imag();
  for (const double share : {slants ? 0.36 : 0.5, 0.64, 0.3, 0.7}) {
    double room = kClear;
    for (const Point other : others) {
      const Point apart = curve.at(share) - other;
      room = std::min(room, std::max(std::abs(apart.real()) / 2, std::abs(apart.imag())));
    }
    if (room > best_room) std::tie(best, best_room) = std::pair{curve.at(share), room};
  }
  return best;
}

}  // namespace

Point Curve::at(double share) const {
  const double rest = 1 - share;
  return rest * rest * from + 2 * rest * share * control + share * share * to;
}

Layout lay_out(const Plan& plan) {
  const double row_height = plan.hosts.size() <= 6 ? 130 : 88;
  Layout layout;
  place_hosts(plan, row_height, layout);

  const auto pair_of = [](const Link& link) -> std::pair<std::size_t, std::size_t> {
    return std::minmax(link.ends[0].host, link.ends[1].host);
  };
  std::map<std::pair<std::size_t, std::size_t>, int> counts;
  std::map<std::pair<std::size_t, std::size_t>, int> drawn;
  for (const Link& link : plan.links) ++counts[pair_of(link)];
  for (const Link& link : plan.links) {
    layout.links.push_back(curve_between(layout.hosts[link.ends[0].host],
                                         layout.hosts[link.ends[1].host], row_height,
                                         drawn[pair_of(link)]++, counts[pair_of(link)]));
    layout.badges.push_back(place_badge(layout.links.back(), layout.badges));
  }
  return layout;
}

}  // namespace mesh
