#include "mesh/meshctl/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/doctor.hpp"
#include "mesh/meshctl/report/markup.hpp"
#include "mesh/meshctl/report/picture.hpp"
#include "mesh/meshctl/report/style.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/os/system.hpp"

namespace mesh {
namespace {

constexpr const char* kRecently = "-7d";
constexpr std::size_t kMostEvents = 50;
constexpr std::size_t kMostConsequencesShown = 4;

// The policy would stop a script or a download, were any text ever to get past its escaping.
constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ibmesh report</title>
<style>{style}</style>
<h1>{verdict}</h1>
<p class="faint">{hosts} hosts, with routing: {routing}. As of {time}.</p>
{picture}{legend}<h2>Findings</h2>
{findings}<h2>Links</h2>
{links}{segments}<h2>Events of the last week</h2>
{events}</html>
)";

using Cells = std::vector<std::string>;  // HTML.

// A narrow screen shows each row as a few lines, with the heading before each cell.
std::string html_table(const Cells& headings, const std::vector<Cells>& rows) {
  std::string html = "<table><thead><tr>";
  for (const std::string& heading : headings) html += "<th>" + heading + "</th>";
  html += "</tr></thead>\n";
  for (const Cells& row : rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += fmt::format(R"(<td data-name="{}">{}</td>)", headings[i], row[i]);
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string traffic_html(const Plan& plan, const Link& link, const LinkStatus& status) {
  const std::string in_short = traffic_text(plan, link, status);
  if (in_short.empty()) {
    return status.state == LinkState::Unknown || !is_routed(plan, link) ? "" : "none";
  }
  if (status.path.size() < 2) return escaped(in_short);
  std::string html = escaped(plan.hosts[link.ends[0].host].name);
  for (const Hop& hop : status.path) html += " &rarr; " + escaped(plan.hosts[hop.host].name);
  return html;
}

std::string links_html(const Plan& plan, const Judgement& judgement) {
  std::vector<Cells> rows;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const LinkStatus& status = judgement.links[i];
    rows.push_back({fmt::format("<b>{}</b>", link.id),
                    state_label(status.state) +
                        (judgement.drained.link_ids.contains(link.id) ? ", drained" : ""),
                    escaped(ends_text(plan, link)), escaped(status.rate),
                    status.loss ? fmt::format("{:.1f}%", 100 * *status.loss) : "",
                    status.flaps > 0 ? std::to_string(status.flaps) : "",
                    traffic_html(plan, link, status)});
  }
  return html_table({"Link", "State", "Ends", "Rate", "Loss", "Flaps", "Traffic"}, rows);
}

std::string segments_html(const Plan& plan, const Judgement& judgement) {
  if (plan.segments.empty()) return {};
  std::vector<Cells> rows = segment_rows(plan, judgement);
  rows.erase(rows.begin());
  for (Cells& row : rows) std::ranges::transform(row, row.begin(), escaped);
  return "<h2>Segments</h2>\n" + html_table({"Segment", "State", "MTU", "Bridge"}, rows);
}

std::string finding_html(const Wording& wording, const Finding& finding) {
  const Fault& fault = *finding.fault;
  const std::string link =
      fault.place.link ? fmt::format(", link {}", wording.plan.links[*fault.place.link].id) : "";
  std::string html = fmt::format(
      R"(<article class="{0}"><p><span class="state">{0}</span> <span class="faint">on {1}{2} [{3}]</span></p><p>{4}</p>)",
      to_string(fault.severity), escaped(finding.hosts), link, meaning_of(fault.cause).code,
      prose(wording.what(fault)));
  const std::span effects{fault.consequences};
  const std::size_t shown = std::min(effects.size(), kMostConsequencesShown);
  std::string list;
  for (const Fault& effect : effects.first(shown)) {
    list += "<li>" + prose(wording.what(effect)) + "</li>";
  }
  if (shown < effects.size()) list += fmt::format("<li>and {} more</li>", effects.size() - shown);
  if (!list.empty()) html += R"(<ul class="faint">)" + list + "</ul>";
  return html + "<p><b>Fix:</b> " + prose(wording.fix(fault)) + "</p></article>\n";
}

std::string findings_html(const Plan& plan, const Judgement& judgement) {
  if (judgement.faults.empty()) return "<p>There are none.</p>\n";
  std::string html;
  for (const Finding& finding : distinct_findings(plan, judgement)) {
    html += finding_html({plan, judgement.file}, finding);
  }
  return html;
}

std::string events_html(const MeshHistory& history) {
  std::string html;
  for (const std::string& problem : history.problems) {
    html += "<p>The events of one host are missing: " + prose(problem) + "</p>\n";
  }
  const std::vector<Event>& events = history.events;
  if (events.empty()) return html + "<p>There are none.</p>\n";
  std::vector<Cells> rows;
  for (auto event = events.rbegin(); event != events.rend() && rows.size() < kMostEvents; ++event) {
    rows.push_back({time_text(event->episode.start / 1000), escaped(sentence_of(*event))});
  }
  html += html_table({"Time", "Event"}, rows);
  if (rows.size() == events.size()) return html;
  return html + fmt::format("<p><code>meshctl events</code> shows {} earlier ones.</p>\n",
                            events.size() - rows.size());
}

}  // namespace

std::string write_page(const Plan& plan, const Judgement& judgement, const MeshHistory& history,
                       std::int64_t now) {
  std::string verdict = status_summary(plan, judgement, false, false);
  verdict.pop_back();
  return fmt::format(kPage, fmt::arg("style", kPageStyle), fmt::arg("verdict", escaped(verdict)),
                     fmt::arg("hosts", plan.hosts.size()),
                     fmt::arg("routing", to_string(plan.routing)), fmt::arg("time", time_text(now)),
                     fmt::arg("picture", draw_mesh(plan, judgement)),
                     fmt::arg("legend", draw_legend(plan, judgement)),
                     fmt::arg("findings", findings_html(plan, judgement)),
                     fmt::arg("links", links_html(plan, judgement)),
                     fmt::arg("segments", segments_html(plan, judgement)),
                     fmt::arg("events", events_html(history)));
}

ExitStatus run_report(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  Fleet fleet{plan, arguments.options.scope, Purpose::Look};
  const Judgement judgement = judge(plan, examine_thoroughly(fleet, arguments.options.scope.local),
                                    file_in_use(arguments.file));
  print_result(write_page(plan, judgement, ask_for_history(fleet, plan, kRecently),
                          this_system().clock.date().time_since_epoch().count()));
  return kDone;
}

}  // namespace mesh
