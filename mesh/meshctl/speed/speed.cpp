#include "mesh/meshctl/speed/speed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <thread>

#include "mesh/base/text.hpp"
#include "mesh/media/advice.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/meshctl/speed/alone.hpp"
#include "mesh/meshctl/speed/paths.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/status.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr double kGigabit = 1e9;
// Headers take the rest: up to a tenth on the cable, and up to a quarter on PCIe.
constexpr double kGoodShareOfLink = 0.8;
constexpr double kGoodShareOfSlot = 0.65;
// Of the slowest cable's TCP. To forward costs a host far less than that.
constexpr double kGoodShareOnPath = 0.1;
constexpr double kBusyPercent = 85;
constexpr int kManyRetransmits = 100;

const SpeedEnd* narrower_slot(const SpeedEnds& ends) {
  const SpeedEnd* narrower = nullptr;
  for (const SpeedEnd& end : ends) {
    const double gigabits = slot_gigabits(end.slot);
    if (gigabits > 0 && (!narrower || gigabits < slot_gigabits(narrower->slot))) narrower = &end;
  }
  return narrower;
}

std::string blame_slot(const SpeedEnd& end) {
  const Card& slot = end.slot;
  const std::string runs = fmt::format("x{} {} GT/s", slot.lanes, slot.gigatransfers);
  if (slot.lanes >= slot.max_lanes && slot.gigatransfers >= slot.max_gigatransfers) {
    return fmt::format("the card in {} has only {} of PCIe, too little to fill its link", end.host,
                       runs);
  }
  return fmt::format(
      "the card in {} runs at {}, but could do x{} {} GT/s; move it to a faster slot", end.host,
      runs, slot.max_lanes, slot.max_gigatransfers);
}

std::string blame_tcp(const Port& port, const Measurement& measured) {
  if (measured.busiest_cpu >= kBusyPercent) {
    return "iperf3 used a whole CPU core, so several programs together would get more";
  }
  if (measured.retransmits >= kManyRetransmits) {
    return fmt::format(
        "TCP sent {} packets again; `meshctl doctor` shows whether the cable has errors",
        measured.retransmits);
  }
  return what_slows_tcp(port);
}

// perftest gives no sign that it listens, so a first failure is tried again with more patience.
constexpr std::array kWaitsForPerftest{500ms, 3000ms};

struct Part {
  std::size_t host = 0;
  SpeedTest test;
};

class Speedometer {
 public:
  Speedometer(const Plan& plan, const Scope& scope, const Arguments& arguments, Result& result)
      : plan_(plan),
        seconds_(arguments.seconds),
        result_(result),
        fleet_(plan, scope, Purpose::Change),
        answers_(fleet_.survey()),
        judgement_(judge(plan, answers_, file_in_use(arguments.file))),
        equipment_(plan.hosts.size()) {
    result.problems = fleet_.name_failures(fleet_.for_each([&](std::size_t host, Session& session) {
      const HostAnswer& answer = answers_[host];
      if (!answer.facts) throw Error(answer.failure, answer.fix);
      if (!answer.facts->plan || !holds_topology(*answer.facts->plan, plan)) {
        throw Error("it does not hold this topology", "run `meshctl apply` first");
      }
      equipment_[host] = session.ask(request::Equip{});
    }));
  }

  // Nothing if it cannot be tried, which is then a problem or a warning.
  std::optional<LinkSpeed> measure(std::size_t index) {
    const Link& link = plan_.links[index];
    if (!can_be_tried(index)) return std::nullopt;
    const SpeedEnds ends{end_of(index, 0), end_of(index, 1)};
    LinkSpeed speed{link.id, ceilings_of(ends)};
    for (const Transport transport : {Transport::Tcp, Transport::Rdma}) {
      const bool has_verbs = !ends[0].port.device.empty() && !ends[1].port.device.empty();
      if ((transport == Transport::Rdma && !has_verbs) || !has_tools(link, transport)) continue;
      for (const std::size_t side : {0U, 1U}) add_result(link, ends, transport, side, speed);
    }
    return speed;
  }

  // Only on a mesh whose links all work, as a path may cross any.
  std::vector<PathSpeed> measure_paths(const std::vector<LinkSpeed>& links) {
    std::vector<PathSpeed> speeds;
    if (!result_.problems.empty() || links.empty()) return speeds;
    double slowest = std::numeric_limits<double>::max();
    for (const LinkSpeed& link : links) {
      for (const SpeedResult& each : link.results) {
        slowest = std::min(slowest, each.bits_per_second);
      }
    }
    const auto asked = std::ranges::find_if(
        answers_, [](const HostAnswer& each) { return each.facts.has_value(); });
    for (const SpeedPath& path : paths_to_measure(*asked->facts->plan)) {
      if (!can_be_tried(path)) continue;
      for (const std::size_t side : {0U, 1U}) add_result(path, side, slowest, speeds);
    }
    return speeds;
  }

 private:
  bool can_be_tried(const SpeedPath& path) {
    return std::ranges::all_of(path.hosts, [&](std::size_t host) {
      if (equipment_[host]->binds_to_devices) return true;
      if (told_to_install_.emplace(host, Transport::Tcp).second) {
        result_.warnings.push_back(
            plan_.hosts[host].name +
            ": its paths through other hosts cannot be measured; that takes iperf3 3.11");
      }
      return false;
    });
  }

  void add_result(const SpeedPath& path, std::size_t side, double slowest,
                  std::vector<PathSpeed>& speeds) {
    const auto part = [&](std::size_t own) {
      return Part{path.hosts[own],
                  {plan_.links[path.links[own]].id, Transport::Tcp, own == side, seconds_,
                   plan_.hosts[path.hosts[1 - own]].id}};
    };
    PathSpeed speed{{plan_.hosts[path.hosts[side]].name, plan_.hosts[path.hosts[1 - side]].name},
                    plan_.hosts[plan_.links[path.links[side]].across_from(path.hosts[side])].name};
    const std::string test =
        fmt::format("tcp from {} to {} via {}", speed.result.from, speed.result.to, speed.via);
    this_workstation().say(test + " ...");
    try {
      speed.result.bits_per_second = run(part(side), part(1 - side), 0ms).bits_per_second;
    } catch (const std::runtime_error& failure) {
      return result_.problems.push_back(test + ": " + failure.what());
    }
    if (speed.result.bits_per_second < kGoodShareOnPath * slowest) {
      speed.result.cause = "a host between is busy, or drops much of what it should forward";
    }
    speeds.push_back(std::move(speed));
  }

  bool can_be_tried(std::size_t index) {
    const Link& link = plan_.links[index];
    const LinkStatus& status = judgement_.links[index];
    if (!carries_transit(plan_, link)) {
      result_.warnings.push_back(
          fmt::format("link {} leads to an unmanaged host, and is left out", link.id));
      return false;
    }
    if (!equipment_[link.ends[0].host] || !equipment_[link.ends[1].host]) return false;
    const bool carries = status.state == LinkState::Up || status.state == LinkState::Degraded;
    // Such as that it has trained at a lower rate than it could.
    if (status.reason && status.reason->cause != Cause::LinkDrained) {
      (carries ? result_.warnings : result_.problems)
          .push_back(fmt::format("link {}: {}", link.id, reason_text(plan_, judgement_, status)));
    }
    return carries;
  }

  SpeedEnd end_of(std::size_t index, std::size_t side) const {
    const std::size_t host = plan_.links[index].ends[side].host;
    const HostFacts& facts = *answers_[host].facts;
    const Port* const port = find_port(facts.ports, *facts.plan->wiring[index].ports[side]);
    if (!port || !port->interface) throw Error("a port has gone", "see `meshctl status`");
    const std::vector<Card>& slots = equipment_[host]->slots;
    const auto slot = std::ranges::find(slots, port->pci_address, &Card::address);
    return {plan_.hosts[host].name, *port, slot == slots.end() ? Card{} : *slot};
  }

  // Many never use RDMA, so only a missing iperf3 is an error.
  bool has_tools(const Link& link, Transport transport) {
    const bool is_tcp = transport == Transport::Tcp;
    return 2 == std::ranges::count_if(link.ends, [&](const Endpoint& end) {
             const reply::Equipment& has = *equipment_[end.host];
             if (is_tcp ? has.iperf3 : has.perftest) return true;
             if (!told_to_install_.emplace(end.host, transport).second) return false;
             (is_tcp ? result_.problems : result_.warnings)
                 .push_back(fmt::format("{}: {} cannot be measured; install the package {} there",
                                        plan_.hosts[end.host].name, is_tcp ? "TCP" : "RDMA",
                                        is_tcp ? "iperf3" : "perftest"));
             return false;
           });
  }

  void add_result(const Link& link, const SpeedEnds& ends, Transport transport, std::size_t side,
                  LinkSpeed& speed) {
    const std::string& from = ends[side].host;
    const std::string& to = ends[1 - side].host;
    const std::string test =
        fmt::format("link {}: {} from {} to {}", link.id, to_string(transport), from, to);
    this_workstation().say(test + " ...");
    for (const auto wait : kWaitsForPerftest) {
      try {
        const Measurement measured =
            run({link.ends[side].host, {link.id, transport, true, seconds_}},
                {link.ends[1 - side].host, {link.id, transport, false, seconds_}},
                transport == Transport::Rdma ? wait : 0ms);
        speed.results.push_back({from, to, transport, measured.bits_per_second,
                                 likely_cause(ends, transport, measured)});
        return;
      } catch (const std::runtime_error& failure) {
        if (transport == Transport::Rdma && wait != kWaitsForPerftest.back()) continue;
        return result_.problems.push_back(test + ": " + failure.what());
      }
    }
  }

  // No request lasts as long as the test, so each agent notices at once if this program is ended.
  Measurement run(const Part& sending, const Part& receiving, std::chrono::milliseconds wait) {
    Session& sender = fleet_.session(sending.host);
    Session& receiver = fleet_.session(receiving.host);
    receiver.ask(request::StartTest{receiving.test});
    std::this_thread::sleep_for(wait);
    sender.ask(request::StartTest{sending.test});
    std::this_thread::sleep_for(std::chrono::seconds(seconds_));
    const Measurement measured = sender.ask(request::EndTest{}).measurement;
    receiver.ask(request::Hello{});  // Any request ends its part.
    return measured;
  }

  const Plan& plan_;
  int seconds_;
  Result& result_;
  Fleet fleet_;
  HostAnswers answers_;
  Judgement judgement_;
  std::vector<std::optional<reply::Equipment>> equipment_;  // By host.
  std::set<std::pair<std::size_t, Transport>> told_to_install_;
};

}  // namespace

Ceilings ceilings_of(const SpeedEnds& ends) {
  Ceilings ceilings;
  const double link = std::min(payload_gigabits(ends[0].port), payload_gigabits(ends[1].port));
  if (link > 0) ceilings.link = link * kGigabit;
  if (const SpeedEnd* end = narrower_slot(ends)) {
    ceilings.slot = slot_gigabits(end->slot) * kGigabit;
  }
  return ceilings;
}

std::string likely_cause(const SpeedEnds& ends, Transport transport, const Measurement& measured) {
  const auto [link, slot] = ceilings_of(ends);
  if (!link || measured.bits_per_second >= kGoodShareOfLink * *link) return {};
  const bool slot_is_narrower = slot && kGoodShareOfSlot * *slot < kGoodShareOfLink * *link;
  if (slot_is_narrower && measured.bits_per_second >= kGoodShareOfSlot * *slot) {
    return blame_slot(*narrower_slot(ends));
  }
  if (transport == Transport::Tcp) return blame_tcp(ends[0].port, measured);
  return "other traffic on the link, a CPU that saves power, or a card that is far from its memory";
}

std::string speed_text(double bits_per_second) {
  if (bits_per_second < kGigabit) return fmt::format("{:.0f} Mb/s", bits_per_second / 1e6);
  return fmt::format("{:.1f} Gb/s", bits_per_second / kGigabit);
}

std::string speeds_text(const std::vector<LinkSpeed>& links, const std::vector<PathSpeed>& paths) {
  const auto or_dash = [](std::optional<double> bits) { return bits ? speed_text(*bits) : "-"; };
  std::vector<std::vector<std::string>> rows{
      {"LINK", "FROM", "TO", "BY", "MEASURED", "LINK ALLOWS", "SLOT ALLOWS"}};
  std::vector<std::string> causes;
  for (const auto& [id, ceilings, results] : links) {
    for (const SpeedResult& result : results) {
      rows.push_back({std::to_string(id), result.from, result.to, to_string(result.transport),
                      speed_text(result.bits_per_second), or_dash(ceilings.link),
                      or_dash(ceilings.slot)});
      const std::string cause = fmt::format("link {}: {} falls short; the likely cause: {}\n", id,
                                            to_string(result.transport), printable(result.cause));
      if (!result.cause.empty() && std::ranges::count(causes, cause) == 0) causes.push_back(cause);
    }
  }
  for (const auto& [result, via] : paths) {
    rows.push_back({"via " + via, result.from, result.to, "tcp", speed_text(result.bits_per_second),
                    "-", "-"});
    if (result.cause.empty()) continue;
    causes.push_back(
        fmt::format("{} to {} via {} falls far short of the cables; the likely cause: {}\n",
                    result.from, result.to, via, result.cause));
  }
  if (rows.size() == 1) return "Nothing was measured.\n";
  std::string text = align(rows) + (causes.empty() ? "" : "\n");
  for (const std::string& cause : causes) text += cause;
  return text;
}

ExitStatus run_speed(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  std::optional<std::size_t> only;
  Scope scope;
  if (arguments.link_id) {
    only = require_link(plan, *arguments.link_id);
    for (const Endpoint& end : plan.links[*only].ends) {
      if (plan.hosts[end.host].managed()) scope.limit.push_back(plan.hosts[end.host].name);
    }
  }
  this_workstation().say(fmt::format(
      "This loads one link or path at a time to the full, for {} s in each test. Other traffic "
      "on it will slow down.",
      arguments.seconds));
  std::vector<LinkSpeed> links;
  std::vector<PathSpeed> paths;
  const Result result = gather([&](Result& so_far) {
    if (arguments.options.scope.local) {
      links = measure_alone(arguments.link_id, arguments.seconds, so_far);
      return;
    }
    Speedometer meter{plan, scope, arguments, so_far};
    for (std::size_t index = 0; index < plan.links.size(); ++index) {
      if (only && index != only) continue;
      if (auto speed = meter.measure(index)) links.push_back(std::move(*speed));
    }
    if (!only) paths = meter.measure_paths(links);
    if (links.empty() && so_far.problems.empty()) {
      so_far.problems.emplace_back("only a link between two managed hosts can be measured");
    }
  });
  return report(result,
                arguments.json ? speeds_json(links, paths, result) : speeds_text(links, paths));
}

}  // namespace mesh
