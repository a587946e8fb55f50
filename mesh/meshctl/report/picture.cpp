#include "mesh/meshctl/report/picture.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "mesh/meshctl/report/layout.hpp"
#include "mesh/meshctl/report/markup.hpp"

namespace mesh {
namespace {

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
  return fmt::format(R"(<g class="badge {}"><title>link {}, {} - {}: {}</title>{}{}</g>)",
                     to_string(state), id, escaped(to_string(plan, link.ends[0])),
                     escaped(to_string(plan, link.ends[1])), to_string(state),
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
