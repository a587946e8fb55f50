#include "mesh/meshctl/status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/speed/speed.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/meshctl/watch.hpp"
#include "mesh/model/rdma_detour.hpp"

namespace mesh {
namespace {

constexpr const char* kClearScreen = "\x1b[H\x1b[2J";

enum class Colour { None = 0, Red = 31, Green = 32, Yellow = 33 };

std::string line_in(Colour colour, std::string_view text) {
  if (colour == Colour::None) return fmt::format("{}\n", text);
  return fmt::format("\x1b[{}m{}\x1b[0m\n", static_cast<int>(colour), text);
}

Colour colour_of(LinkState state) {
  if (state == LinkState::Up) return Colour::None;
  return state == LinkState::Down || state == LinkState::Miswired ? Colour::Red : Colour::Yellow;
}

bool is_shown(const LinkStatus& link, bool own_only) {
  return !own_only || link.state != LinkState::Unknown;
}

std::vector<std::string> row_of(const Plan& plan, const Link& link, const LinkStatus& status,
                                bool with_throughput) {
  std::vector<std::string> row{std::to_string(link.id),
                               ends_text(plan, link),
                               to_string(status.state),
                               status.rate,
                               status.mtu ? std::to_string(*status.mtu) : "",
                               status.master ? plan.hosts[*status.master].name : "",
                               traffic_text(plan, link, status),
                               status.loss ? fmt::format("{:.1f}%", 100 * *status.loss) : "",
                               std::to_string(status.flaps),
                               status.since ? time_text(*status.since) : ""};
  for (std::size_t side = 0; with_throughput && side < 2; ++side) {
    row.push_back(status.throughput ? speed_text((*status.throughput)[side]) : "");
  }
  std::ranges::replace(row, std::string(), std::string("-"));
  return row;
}

// What only `doctor` need tell does not harm the mesh, and lies on no link.
std::string faults_text(const Plan& plan, const Judgement& judgement) {
  const Wording wording{plan, judgement.file};
  std::string text;
  for (const Fault& fault : judgement.faults) {
    const bool is_noteworthy =
        fault.place.link ||
        is_one_of(fault,
                  {Cause::AskedOverMesh, Cause::ApplyDue, Cause::HostDrained, Cause::SaidDrained,
                   Cause::NeverHeard, Cause::LedgerLost, Cause::RecordLost, Cause::FileDamaged,
                   Cause::NetworkUnanswered, Cause::NoBridge});
    if (harm_of(fault) == Harm::None && (!is_noteworthy || fault.cause == Cause::HalfRate)) {
      continue;
    }
    text += printable(wording.line(fault)) + '\n' + wording.consequences(fault);
  }
  return text;
}

std::string rdma_text(const Plan& plan, const Judgement& judgement) {
  std::string text;
  if (has_rdma_detour(plan)) return text;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const auto& traffic = judgement.links[i].traffic;
    if (!traffic || link.touches(traffic->host) || !judgement.links[i].has_rdma) continue;
    // RDMA stays on a drained cable.
    if (judgement.drained.link_ids.contains(link.id) && judgement.links[i].state == LinkState::Up) {
      continue;
    }
    text += fmt::format("link {}: IP has a detour through {}, but RDMA has none\n", link.id,
                        plan.hosts[traffic->host].name);
  }
  return text;
}

// What the count of links does not tell.
std::string reservation(const Plan& plan, const Judgement& judgement) {
  for (const Fault& fault : judgement.faults) {
    const std::string& host = plan.hosts[fault.place.host].name;
    if (is_one_of(fault, {Cause::Unreachable, Cause::OneMachine})) {
      return fmt::format(", but {} could not be asked", host);
    }
    if (is_one_of(fault, {Cause::Unheard, Cause::FellSilent, Cause::NeverHeard})) {
      return fmt::format(", but {} is not heard", host);
    }
    if (harm_of(fault) == Harm::Setup) return fmt::format(", but {} is not as planned", host);
    if (harm_of(fault) == Harm::Traffic) return ", but not all traffic gets through";
  }
  return judgement.tested ? "" : ", but its traffic was not tested, which takes root";
}

std::string status_text(const Plan& plan, const Judgement& judgement, bool own_only) {
  return status_table(plan, judgement, own_only, use_colour()) + '\n' +
         status_summary(plan, judgement, own_only, use_colour());
}

}  // namespace

std::string traffic_text(const Plan& plan, const Link& link, const LinkStatus& status) {
  if (!status.traffic) return {};
  const std::size_t next = status.traffic->host;
  if (next != link.ends[0].host && next != link.ends[1].host) return "via " + plan.hosts[next].name;
  const int id = plan.links[status.traffic->link].id;
  return id == link.id ? "direct" : fmt::format("link {}", id);
}

std::string reason_text(const Plan& plan, const Judgement& judgement, const LinkStatus& status) {
  if (status.reason) return Wording{plan, judgement.file}.sentence(*status.reason);
  return status.state == LinkState::Unknown ? "neither end could be asked" : "";
}

std::vector<std::vector<std::string>> segment_rows(const Plan& plan, const Judgement& judgement) {
  std::vector<std::vector<std::string>> rows{{"SEGMENT", "STATE", "MTU", "BRIDGE"}};
  for (std::size_t i = 0; i < plan.segments.size(); ++i) {
    const auto& [state, mtu] = judgement.segments[i];
    rows.push_back({plan.segments[i].name, to_string(state), mtu ? std::to_string(*mtu) : "-",
                    plan.segments[i].bridge.value_or("-")});
  }
  return rows;
}

std::string status_table(const Plan& plan, const Judgement& judgement, bool own_only, bool colour) {
  std::vector<std::vector<std::string>> rows{
      {"LINK", "ENDS", "STATE", "RATE", "MTU", "MASTER", "TRAFFIC", "LOSS", "FLAPS", "SINCE"}};
  const bool with_throughput = std::ranges::any_of(
      judgement.links, [](const LinkStatus& link) { return link.throughput.has_value(); });
  if (with_throughput) rows.front().insert(rows.front().end(), {"FORTH", "BACK"});
  std::vector<Colour> colours{Colour::None};
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const LinkStatus& link = judgement.links[i];
    if (!is_shown(link, own_only)) continue;
    rows.push_back(row_of(plan, plan.links[i], link, with_throughput));
    colours.push_back(colour ? colour_of(link.state) : Colour::None);
  }

  const std::string table = align(rows);
  std::string text;
  for (std::size_t row = 0; const auto line : split(table, "\n")) {
    text += line_in(colours[row++], line);
  }
  if (!plan.segments.empty()) text += '\n' + align(segment_rows(plan, judgement));
  const std::string reasons = faults_text(plan, judgement) + rdma_text(plan, judgement);
  return reasons.empty() ? text : text + '\n' + reasons;
}

std::string status_summary(const Plan& plan, const Judgement& judgement, bool own_only,
                           bool colour) {
  const auto shown = std::ranges::count_if(
      judgement.links, [&](const LinkStatus& link) { return is_shown(link, own_only); });
  const auto up = std::ranges::count(judgement.links, LinkState::Up, &LinkStatus::state);
  const bool is_sure = judgement.tested &&
                       std::ranges::count(judgement.faults, Cause::NeverHeard, &Fault::cause) == 0;
  const Colour if_healthy = is_sure ? Colour::Green : Colour::Yellow;
  const Colour verdict = judgement.healthy ? if_healthy : Colour::Red;
  const char* const health = is_sure ? "is healthy" : "looks healthy";
  return line_in(
      colour ? verdict : Colour::None,
      fmt::format("{} {}: {} of {} up{}.", own_only ? "Seen from here, the mesh" : "The mesh",
                  judgement.healthy ? health : "is not healthy", up, count_of(shown, "link"),
                  reservation(plan, judgement)));
}

ExitStatus run_status(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  const Scope& scope = arguments.options.scope;
  const auto show = [&](const Judgement& status) {
    const bool redraws = arguments.watch && output_is_terminal();
    print_result(arguments.json
                     ? status_json(plan, status)
                     : (redraws ? kClearScreen : "") + status_text(plan, status, scope.local));
  };
  if (arguments.watch) watch_mesh(plan, scope, file_in_use(arguments.file), show);
  const Judgement status = judge(plan, Fleet{plan, scope, Purpose::Look}.survey_whole_mesh(),
                                 file_in_use(arguments.file));
  show(status);
  return status.healthy ? kDone : kFailed;
}

}  // namespace mesh
