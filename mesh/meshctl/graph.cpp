#include "mesh/meshctl/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {
namespace {

// One DOT string, with a line for each text that is not empty.
std::string label(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty() && !line.empty()) text += "\\n";
    for (const char c : printable(line)) {
      if (c == '"' || c == '\\') text += '\\';
      text += c == '&' ? "&amp;" : std::string(1, c);
    }
  }
  return '"' + text + '"';
}

std::string_view style_of(LinkState state) {
  switch (state) {
    case LinkState::Up: return "color=darkgreen";
    case LinkState::Degraded: return "color=orange";
    case LinkState::Down:
    case LinkState::Miswired: return "color=red, style=dashed";
    case LinkState::Unknown: break;
  }
  return "color=gray, style=dotted";
}

std::string node(const Host& host, const std::string& problem) {
  std::string text =
      fmt::format("  {} [label={}", label({host.name}),
                  label({host.name, host.address ? to_string(*host.address) : "not managed"}));
  if (!host.managed()) text += ", style=dashed";
  if (!problem.empty()) text += ", color=red, tooltip=" + label({problem});
  return text + "];\n";
}

std::string edge(const Plan& plan, const Link& link, const LinkStatus* status,
                 const std::string& reason) {
  const auto& [tail, head] = link.ends;
  std::vector<std::string> lines{fmt::format("link {}", link.id),
                                 to_string(tail.address.network())};
  if (const auto medium = stated_medium(link)) lines.push_back(*medium);
  std::string style;
  if (status) {
    lines.front() += ": " + to_string(status->state);
    lines.push_back(status->rate);
    style = fmt::format(", {}", style_of(status->state));
    if (!reason.empty()) style += ", tooltip=" + label({reason});
  }
  return fmt::format("  {} -- {} [label={}, taillabel={}, headlabel={}{}];\n",
                     label({plan.hosts[tail.host].name}), label({plan.hosts[head.host].name}),
                     label(lines), label({tail.port}), label({head.port}), style);
}

}  // namespace

std::string write_dot(const Plan& plan, const HostAnswers& answers, const std::string& file) {
  const bool live = std::ranges::any_of(
      answers, [](const HostAnswer& answer) { return answer.facts && answer.facts->plan; });
  const Judgement judgement = judge(plan, answers, file);
  std::string text = "graph mesh {\n  node [shape=box];\n  edge [fontsize=10, len=2.5];\n";
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const auto& fault = judgement.hosts[i];
    text += node(plan.hosts[i], live && fault ? Wording{plan, file}.sentence(*fault) : "");
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const LinkStatus& status = judgement.links[i];
    text +=
        edge(plan, plan.links[i], live ? &status : nullptr, reason_text(plan, judgement, status));
  }
  return text + "}\n";
}

ExitStatus run_graph(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  print_result(write_dot(plan,
                         Fleet{plan, arguments.options.scope, Purpose::Look}.survey_whole_mesh(),
                         file_in_use(arguments.file)));
  return kDone;
}

}  // namespace mesh
