#include "mesh/health/judge.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "mesh/health/paths.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/media/cabling.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"

namespace mesh {
namespace health {
namespace {

// Runs the checks from the hardware upwards, since each takes those before it as settled.
class Diagnosis {
 public:
  Diagnosis(const Plan& plan, const HostAnswers& answers, const std::string& file)
      : inquiry_{plan, answers, Wording{plan, file}.apply_command()},
        plan_(plan),
        answers_(answers),
        found_(locate_links(plan, answers)),
        found_on_(answers.size()) {
    for (const HostAnswer& answer : answers) {
      inquiry_.in_step.push_back(answer.facts && answer.facts->plan &&
                                 holds_topology(*answer.facts->plan, plan));
    }
    if (plan.links.empty()) take_every_port();
    for (std::size_t i = 0; i < plan.links.size(); ++i) take_planned_ports(i);
  }

  Judgement conclude(const std::vector<Fault>& aliases) && {
    for (const Fault& fault : aliases) inquiry_.report(fault);
    for (std::size_t host = 0; host < answers_.size(); ++host) {
      check_setup(inquiry_, host);
      if (answers_[host].facts) check_hardware(host);
    }
    check_cables_and_links();
    check_examined_hosts();
    check_shared_state(inquiry_);
    check_traffic(inquiry_);
    for (std::size_t host = 0; host < answers_.size(); ++host) check_networks(inquiry_, host);
    check_drains(inquiry_);
    check_rdma(inquiry_);
    std::vector<SegmentStatus> segments;
    segments.reserve(plan_.segments.size());
    for (const Segment& segment : plan_.segments) {
      segments.push_back(check_segment(inquiry_, segment));
    }

    if (const auto& shared = inquiry_.shared) {
      inquiry_.drains = with_shared_drains(inquiry_.drains, plan_, shared->condition);
    }
    Judgement judgement{.faults = gather_consequences(plan_, inquiry_.faults),
                        .drained = drained_in(plan_, inquiry_.drains),
                        .segments = std::move(segments)};
    judgement.hosts.resize(answers_.size());
    for (const Fault& fault : inquiry_.faults) {
      auto& first = judgement.hosts[fault.place.host];
      if (!first && (harm_of(fault) == Harm::Setup || harm_of(fault) == Harm::Traffic)) {
        first = fault;
      }
    }
    const Paths paths{inquiry_};
    for (std::size_t i = 0; i < plan_.links.size(); ++i) {
      judgement.links.push_back(describe_link(inquiry_, paths, i, cables_[i]));
    }
    judgement.healthy =
        !inquiry_.find([](const Fault& each) { return harm_of(each) != Harm::None; });
    judgement.tested =
        !inquiry_.find([](const Fault& each) { return each.cause == Cause::TrafficUntested; });
    return judgement;
  }

 private:
  void add(const End& end) {
    if (end.link && !suits(end.port, end.link->medium)) return;
    cables_.back().push_back(end);
    inquiry_.ends_on[end.place.host].push_back(end);
  }

  void take_every_port() {
    for (std::size_t host = 0; host < answers_.size(); ++host) {
      if (!answers_[host].facts) continue;
      for (const Port* port : default_ports(answers_[host].facts->ports)) {
        cables_.emplace_back();
        add({{.host = host, .port = device_port(*port)}, answers_[host], *port});
      }
    }
  }

  void take_planned_ports(std::size_t index) {
    const Link& link = plan_.links[index];
    cables_.emplace_back();
    for (std::size_t side = 0; side < 2; ++side) {
      const FoundEnd& end = found_[index].ends[side];
      const std::size_t host = link.ends[side].host;
      found_on_[host].push_back(&end);
      if (!end.seen) continue;
      add({{host, index},
           answers_[host],
           *end.seen,
           &link,
           side,
           end.applied,
           inquiry_.in_step[host]});
      if (end.fault) inquiry_.report(*end.fault);
    }
  }

  void check_hardware(std::size_t host) {
    const bool has_all =
        !plan_.links.empty() && std::ranges::none_of(found_on_[host], &FoundEnd::is_missing);
    if (answers_[host].evidence) check_cards(inquiry_, host, has_all);
    for (const Fault& fault : explain_missing_ports(plan_, host, answers_[host], found_on_[host])) {
      inquiry_.report(fault);
    }
  }

  void check_cables_and_links() {
    const auto wiring = check_cables(plan_, answers_, found_);
    for (std::size_t i = 0; i < cables_.size(); ++i) {
      const Ends& ends = cables_[i];
      if (plan_.links.empty()) {
        check_cable(inquiry_, ends, std::nullopt);
        continue;
      }
      // The cable can come up without IPoIB, so the search goes on that far.
      const auto is_unusable = [](const FoundEnd& end) { return end.fault.has_value(); };
      const auto ends_search = [](const FoundEnd& end) {
        return end.fault && end.fault->cause != Cause::NoIpoib;
      };
      if (std::ranges::any_of(found_[i].ends, ends_search)) continue;
      if (ends.empty()) {
        if (wiring[i]) inquiry_.report(*wiring[i]);
        continue;
      }
      for (const End& end : ends) check_idle_twins(inquiry_, end, found_[i].ends[end.side].wire);
      if (check_cable(inquiry_, ends, wiring[i]) &&
          std::ranges::none_of(found_[i].ends, is_unusable)) {
        check_link(inquiry_, ends);
      }
    }
  }

  void check_examined_hosts() {
    HostPlan intended{.mesh = plan_};
    const auto id_of = [](const FoundEnd& end) {
      return end.seen ? end.seen->id() : end.id.value_or(PortId{});
    };
    for (const auto& [ends, applied] : found_) {
      intended.wiring.push_back({{id_of(ends[0]), id_of(ends[1])}});
    }
    for (std::size_t host = 0; host < answers_.size(); ++host) {
      if (!answers_[host].facts || !answers_[host].evidence) continue;
      intended.self = host;
      check_software(inquiry_, host);
      check_addresses(inquiry_, host, plan_.links.empty() ? nullptr : &intended);
      check_forwarding(inquiry_, host);
      for (const auto& [path, failure] : answers_[host].evidence->failed_hooks) {
        inquiry_.report(Cause::HookFailed, {host}, with<"hook">(path), with<"failure">(failure));
      }
    }
  }

  Inquiry inquiry_;
  const Plan& plan_;
  const HostAnswers& answers_;
  const std::vector<FoundLink> found_;
  std::vector<Ends> cables_;  // One for each link or, with no file, for each port.
  std::vector<std::vector<const FoundEnd*>> found_on_;  // By host.
};

bool knows_itself_as(const HostFacts& facts, const Host& host) {
  return (facts.plan ? facts.plan->mesh.hosts[facts.plan->self].name : facts.host_name) ==
         host.name;
}

}  // namespace
}  // namespace health

std::string to_string(LinkState state) {
  constexpr std::array kWords{"up", "degraded", "down", "miswired", "unknown"};
  return kWords[static_cast<std::size_t>(state)];
}

Judgement judge(const Plan& plan, const HostAnswers& answers, const std::string& file) {
  const std::vector<Fault> aliases = find_aliases(plan, answers);
  // What an alias says is not about the host that was meant.
  HostAnswers believed = aliases.empty() ? HostAnswers{} : answers;
  for (const Fault& alias : aliases) believed[alias.place.host] = {};
  Judgement judgement =
      health::Diagnosis{plan, aliases.empty() ? answers : believed, file}.conclude(aliases);
  judgement.file = file;
  return judgement;
}

bool is_coming_up(const HostAnswers& answers) {
  const auto may_change = [](const Port& port) { return is_coming_up(port); };
  return std::ranges::any_of(answers, [&](const HostAnswer& answer) {
    return answer.facts && std::ranges::any_of(answer.facts->ports, may_change);
  });
}

std::vector<Fault> find_aliases(const Plan& plan, const HostAnswers& answers) {
  std::vector<Fault> aliases;
  std::map<std::string, std::size_t> owners;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    const std::string mark = facts ? mark_of_machine(facts->ports) : "";
    if (mark.empty()) continue;
    const auto [owner, is_new] = owners.emplace(mark, host);
    if (is_new) continue;
    std::size_t alias = host;
    if (health::knows_itself_as(*facts, plan.hosts[host])) std::swap(alias, owner->second);
    aliases.push_back(make_fault(Cause::OneMachine, {.host = alias, .peer = owner->second}));
  }
  return aliases;
}

}  // namespace mesh
