#include "mesh/meshctl/report/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <complex>
#include <map>
#include <set>
#include <vector>

#include "mesh/meshctl/report/markup.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/plan.hpp"

namespace mesh {
namespace {

// The picture is as wide as a phone, and grows downwards.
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

constexpr std::size_t kLongestName = 12;

// In the order of the states: a tick, and so on.
std::string_view sign_of(LinkState state) {
  constexpr std::array kSigns{"&#x2713;", "!", "&#x2715;", "&#x2260;", "?"};
  return kSigns[static_cast<std::size_t>(state)];
}

std::string path_of(const Curve& curve) {
  return fmt::format("M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}", curve.from.real(),
                     curve.from.imag(), curve.control.real(), curve.control.imag(), curve.to.real(),
                     curve.to.imag());
}

std::string box(Point middle, Point size, double corner) {
  const Point top_left = middle - size / 2.0;
  return fmt::format(R"(<rect x="{:.0f}" y="{:.0f}" width="{}" height="{}" rx="{}"/>)",
                     top_left.real(), top_left.imag(), size.real(), size.imag(), corner);
}

std::string caption(Point middle, const std::string& html) {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}">{}</text>)", middle.real(), middle.imag(),
                     html);
}

// The links that carry the traffic of another.
std::set<std::size_t> detour_links(const Judgement& judgement) {
  std::set<std::size_t> links;
  for (std::size_t i = 0; i < judgement.links.size(); ++i) {
    const LinkStatus& status = judgement.links[i];
    if (!status.traffic || status.traffic->link == i) continue;
    for (const Hop& hop : status.path) {
      if (hop.link != i) links.insert(hop.link);
    }
  }
  return links;
}

std::string cable(const std::string& path, LinkState state, bool is_drained) {
  return fmt::format(R"(<path class="cable {}{}" d="{}"/>)", to_string(state),
                     is_drained ? " drained" : "", path);
}

std::string badge(const Plan& plan, const Link& link, LinkState state, Point middle) {
  const std::string id = std::to_string(link.id);
  const Point size{30 + 8 * static_cast<double>(id.size()), 20};
  return fmt::format(R"(<g class="badge {}"><title>link {}, {}: {}</title>{}{}</g>)",
                     to_string(state), id, escaped(ends_text(plan, link)), to_string(state),
                     box(middle, size, 10),
                     caption(middle, fmt::format("{} {}", sign_of(state), id)));
}

// Names often differ only at their ends.
std::string shortened(const std::string& name) {
  if (name.size() <= kLongestName) return escaped(name);
  return "&#x2026;" + escaped(name.substr(name.size() - (kLongestName - 3)));
}

std::string host_box(const Host& host, bool has_fault, bool is_drained, Point middle) {
  const char* const style = has_fault ? " faulty" : is_drained || !host.managed() ? " aside" : "";
  return fmt::format(R"(<g class="host{}"><title>{}</title>{}{}</g>)", style, escaped(host.name),
                     box(middle, kHostSize, 4),
                     caption(middle, (has_fault ? "! " : "") + shortened(host.name)));
}

std::string legend_entry(const std::string& drawing, std::string_view words) {
  return fmt::format(R"(<li><svg viewBox="0 0 44 16" aria-hidden="true">{}</svg>{}</li>)", drawing,
                     words);
}

}  // namespace

std::string state_label(LinkState state) {
  return fmt::format(R"(<span class="state {0}">{1}&nbsp;{0}</span>)", to_string(state),
                     sign_of(state));
}

std::string draw_mesh(const Plan& plan, const Judgement& judgement) {
  const Layout layout = lay_out(plan);
  std::string svg = fmt::format(
      R"(<svg class="mesh" viewBox="0 0 {} {}" role="img" aria-label="The hosts and their cables">)",
      kPictureWidth, layout.height);
  for (const std::size_t link : detour_links(judgement)) {
    svg += fmt::format(R"(<path class="detour" d="{}"/>)", path_of(layout.links[link]));
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    svg += cable(path_of(layout.links[i]), judgement.links[i].state,
                 judgement.drained.link_ids.contains(plan.links[i].id));
  }
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    svg += '\n' + host_box(plan.hosts[i], judgement.hosts[i].has_value(),
                           judgement.drained.hosts.contains(i), layout.hosts[i]);
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    svg += '\n' + badge(plan, plan.links[i], judgement.links[i].state, layout.badges[i]);
  }
  return svg + "</svg>\n";
}

std::string draw_legend(const Plan& plan, const Judgement& judgement) {
  const std::string line = "M0 8H44";
  std::set<LinkState> states;
  for (const LinkStatus& link : judgement.links) states.insert(link.state);
  std::string html = R"(<ul class="legend">)";
  for (const LinkState state : states) {
    html += legend_entry(cable(line, state, false), state_label(state));
  }
  if (!judgement.drained.link_ids.empty()) {
    html += legend_entry(cable(line, LinkState::Up, true), "drained");
  }
  if (!detour_links(judgement).empty()) {
    html += legend_entry(fmt::format(R"(<path class="detour" d="{}"/>)", line), "carries a detour");
  }
  if (!judgement.drained.hosts.empty() || count_managed(plan) < plan.hosts.size()) {
    html += legend_entry(R"(<g class="host aside">)" + box({22, 8}, {40, 14}, 3) + "</g>",
                         "drained or unmanaged host");
  }
  return html + "</ul>\n";
}

}  // namespace mesh
