#include "mesh/meshctl/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/health/judge.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"

namespace mesh {
namespace {

struct Metric {
  std::string_view name;
  std::string_view help;
};

constexpr Metric kBuild{"build_info", "The version of ibmesh."};
constexpr Metric kApplied{"applied", "Whether this host holds a plan."};
constexpr Metric kInStep{"host_matches_plan",
                         "Whether meshd runs and has made this host match its plan."};
constexpr Metric kHealthy{"healthy",
                          "Whether this host, its links and its traffic to every other are sound."};
constexpr Metric kHostDrained{"host_drained", "Whether this host is drained."};
constexpr Metric kSegment{"segment_up", "Whether the segment joins this host to all its others."};
constexpr Metric kUnmanaged{"unmanaged_reachable",
                            "Whether this host reaches the address of that unmanaged host."};
constexpr Metric kLink{"link_info", "The port and interface at this end of the link."};
constexpr Metric kMedium{"link_medium", "1 for the kind of cable that the link is."};
constexpr Metric kState{"link_state", "1 for the state that the link is in, seen from this end."};
constexpr Metric kRate{"link_rate_bytes_per_second", "The signalling rate of the link."};
constexpr Metric kMtu{"link_mtu_bytes", "The MTU of the link's interface."};
constexpr Metric kDetour{"link_detour", "Whether traffic for the peer goes through another host."};
constexpr Metric kRdmaDetour{"link_rdma_detour", "Whether RDMA to the peer goes by soft-RoCE."};
constexpr Metric kSpare{"link_spare_paths",
                        "Other working ways to the peer, where the mesh is cabled to have any."};
constexpr Metric kDrained{"link_drained", "Whether the link is drained."};
constexpr Metric kDemotions{"link_demotions_total", "Times that meshd moved traffic off the link."};
constexpr Metric kLoss{"link_loss_ratio", "The share of the latest probes that went unanswered."};
constexpr Metric kFlaps{"link_flaps", "Times that the link failed or fell sick in the last hour."};
constexpr Metric kSince{"link_change_time_seconds",
                        "When the link last failed, fell sick or recovered."};
constexpr Metric kRole{"sm_role", "1 for the role of this end's subnet manager."};
constexpr Metric kFailovers{"sm_failovers_total",
                            "Times that this end's subnet manager took over from a master."};
constexpr Metric kErrors{"port_errors_total",
                         "The port's error counters, which stop at their maximum."};

constexpr double kBytesPerGigabit = 125e6;

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : printable(value)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

// The format wants all samples of a metric together.
class Exposition {
 public:
  void add(const Metric& metric, const std::string& labels, auto value) {
    std::string& text = families_[metric.name];
    if (text.empty()) {
      text = fmt::format("# HELP ibmesh_{0} {1}\n# TYPE ibmesh_{0} {2}\n", metric.name, metric.help,
                         metric.name.ends_with("_total") ? "counter" : "gauge");
    }
    // The plus makes a number of a bool.
    text += fmt::format("ibmesh_{}{} {}\n", metric.name, labels.empty() ? "" : '{' + labels + '}',
                        +value);
  }

  void add_choice(const Metric& metric, const std::string& labels, std::string_view name,
                  const std::vector<std::string_view>& choices, std::string_view chosen) {
    for (const auto choice : choices) {
      add(metric, labels + ',' + label(name, choice), choice == chosen);
    }
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

void add_port(Exposition& out, const std::string& link, const Port& port, bool has_own_sm) {
  out.add(kLink,
          fmt::format("{},{},{},{}", link, label("port", device_port(port)),
                      label("interface", port.interface ? port.interface->name : ""),
                      label("guid", to_string(port.id()))),
          1);
  out.add(kRate, link, static_cast<std::uint64_t>(gigabits_of(port) * kBytesPerGigabit));
  if (port.interface) out.add(kMtu, link, port.interface->mtu);
  if (!has_own_sm) return;
  const auto mesh_sm = sm_report(port);
  out.add_choice(kRole, link, "role", {"master", "standby", "discovering", "stopped"},
                 mesh_sm ? mesh_sm->role : "stopped");
  if (mesh_sm) out.add(kFailovers, link, mesh_sm->failovers);
}

void add_unmanaged_hosts(Exposition& out, const HostFacts& facts) {
  if (!facts.trials) return;
  for (const Host& host : facts.plan->mesh.hosts) {
    if (host.managed() || !host.address) continue;
    const auto reaches_it = [&](const Trial& trial) {
      return trial.path == Trial::Path::Route && trial.host_id == host.id && trial.reach.full_size;
    };
    out.add(kUnmanaged, label("peer", host.name), std::ranges::any_of(*facts.trials, reaches_it));
  }
}

void add_segments(Exposition& out, const Plan& mesh, const Judgement& status) {
  for (std::size_t i = 0; i < mesh.segments.size(); ++i) {
    const LinkState state = status.segments[i].state;
    if (state == LinkState::Unknown) continue;
    out.add(kSegment, label("segment", mesh.segments[i].name), state == LinkState::Up);
  }
}

}  // namespace

std::string write_metrics(const HostFacts& facts, const std::map<PortId, ErrorCounters>& counters) {
  Exposition out;
  out.add(kBuild, label("version", facts.version), 1);
  out.add(kApplied, "", facts.plan || !facts.plan_problem.empty());
  if (!facts.plan_problem.empty()) {
    out.add(kInStep, "", 0);
    out.add(kHealthy, "", 0);
  }
  if (!facts.plan) return out.text();

  const Plan& mesh = facts.plan->mesh;
  HostAnswers answers(mesh.hosts.size());
  answers[facts.plan->self].facts = facts;
  const Judgement status = judge(mesh, answers);
  const auto& fault = status.hosts[facts.plan->self];
  out.add(kInStep, "", !fault || harm_of(*fault) != Harm::Setup);
  if (status.tested || !status.healthy) out.add(kHealthy, "", status.healthy);
  out.add(kHostDrained, "", status.drained.hosts.contains(facts.plan->self));
  add_segments(out, mesh, status);
  add_unmanaged_hosts(out, facts);
  const std::vector<std::size_t> only_paths = single_points_of_failure(mesh).links;

  for (const Attachment& cable : attachments(*facts.plan)) {
    const int id = cable.link.id;
    const auto index = static_cast<std::size_t>(&cable.link - mesh.links.data());
    const LinkStatus& found = status.links[index];
    const std::string link =
        label("link", std::to_string(id)) + ',' + label("peer", mesh.hosts[cable.far.host].name);
    out.add_choice(kState, link, "state", {"up", "degraded", "down", "miswired"},
                   to_string(found.state));
    out.add_choice(kMedium, link, "medium", {"infiniband", "ethernet"},
                   to_string(cable.link.medium));
    out.add(kDetour, link, found.is_detoured);
    if (has_rdma_detour(mesh)) out.add(kRdmaDetour, link, found.rdma_detour);
    out.add(kDrained, link, status.drained.link_ids.contains(id));
    if (found.spare_paths && mesh.routing != Routing::None && is_routed(mesh, cable.link) &&
        !std::ranges::binary_search(only_paths, index)) {
      out.add(kSpare, link, *found.spare_paths);
    }
    out.add(kFlaps, link, found.flaps);
    if (found.loss) out.add(kLoss, link, *found.loss);
    if (found.since) out.add(kSince, link, *found.since);
    if (const LinkReport* report = facts.meshd ? facts.meshd->link(id) : nullptr) {
      out.add(kDemotions, link, report->demotions);
    }
    if (const Port* port = find_port(facts.ports, cable.port)) {
      add_port(out, link, *port, cable.link.has_own_sm());
    }
    if (!counters.contains(cable.port)) continue;
    for (const auto& [name, count] : counters.at(cable.port)) {
      out.add(kErrors, link + ',' + label("counter", name), count);
    }
  }
  return out.text();
}

ExitStatus run_metrics(const Arguments&) {
  const HostFacts facts = try_and_survey_host(this_system(), *this_platform());
  std::map<PortId, ErrorCounters> counters;
  for (const Port& port : facts.ports) counters[port.id()] = read_error_counters(port);
  print_result(write_metrics(facts, counters));
  return kDone;
}

}  // namespace mesh
