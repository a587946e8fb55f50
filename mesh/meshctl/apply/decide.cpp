#include "mesh/meshctl/apply/decide.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/base/error.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/media/cabling.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/settle.hpp"
#include "mesh/meshctl/apply/guards.hpp"
#include "mesh/model/fault.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

Expectation expectation_of(const FoundLink& link, bool faulty) {
  if (faulty) return Expectation::Broken;
  if (link.ends[0].host && link.ends[1].host) return Expectation::Up;
  return link.ends[0].host || link.ends[1].host ? Expectation::Perhaps : Expectation::Nothing;
}

bool is_out(const Fault& fault) { return is_one_of(fault, {Cause::NoLink, Cause::Absent}); }

// A host that is not part of this run may simply be off.
bool may_pass(const Fault& fault, const FoundLink& link) {
  return is_out(fault) && !(link.ends[0].host && link.ends[1].host);
}

std::vector<std::string> unusable_hosts_and_ports(const Wording& wording,
                                                  const HostAnswers& answers,
                                                  const std::vector<FoundLink>& links) {
  const Plan& plan = wording.plan;
  std::vector<std::string> problems;
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (facts && !facts->plan_problem.empty() && !facts->plan_is_damaged) {
      problems.push_back(wording.line(
          make_fault(Cause::PlanUnreadable, {host}, with<"problem">(facts->plan_problem))));
    }
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (const FoundEnd& end : links[i].ends) {
      if (end.fault) problems.push_back(wording.sentence(*end.fault));
      const std::string why = end.port ? why_not_asked(*end.port, plan.links[i]) : "";
      if (!why.empty()) problems.push_back(end.name + ' ' + why);
    }
  }
  return problems;
}

// One of its own if it has any, and else any of its medium. Thunderbolt's are the least usual.
const Port* port_like_that_of(const Link& link, const FoundLink& own,
                              const std::vector<FoundLink>& all) {
  for (const FoundEnd& end : own.ends) {
    if (end.port) return end.port;
  }
  const Port* like = nullptr;
  for (const FoundLink& other : all) {
    for (const FoundEnd& end : other.ends) {
      if (!end.port || !suits(*end.port, link.medium)) continue;
      if (!like || like->id().is_thunderbolt()) like = end.port;
    }
  }
  return like;
}

// Returns a warning for each value that it had to assume.
std::vector<std::string> assume_like_cards(const Plan& plan, const std::vector<FoundLink>& links,
                                           std::vector<Wiring>& wiring) {
  std::map<std::string, std::vector<int>> assumed;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Link& link = plan.links[i];
    if (!carries_transit(plan, link) || links[i].applied) continue;
    if (links[i].ends[0].host && links[i].ends[1].host) continue;
    const Wiring settled =
        settle_as_if_like(link, links[i], port_like_that_of(link, links[i], links));
    std::tie(wiring[i].mode, wiring[i].mtu) = std::tie(settled.mode, settled.mtu);
    std::vector<std::string> keys;
    if (wiring[i].mode && !link.mode() && link.mtu <= kMaxDatagramMtu) {
      keys.push_back(fmt::format("mode: {}", to_string(*wiring[i].mode)));
    }
    if (!link.mtu) keys.push_back(fmt::format("mtu: {}", wiring[i].mtu));
    if (!keys.empty()) assumed[fmt::to_string(fmt::join(keys, " and "))].push_back(link.id);
  }
  std::vector<std::string> warnings;
  warnings.reserve(assumed.size());
  for (const auto& [keys, ids] : assumed) {
    warnings.push_back(fmt::format(
        "not every card on link {} could be asked, so {} is assumed; if the cards differ, set that "
        "in the file",
        fmt::join(ids, ", "), keys));
  }
  return warnings;
}

}  // namespace

Decision decide(const Plan& plan, const HostAnswers& answers, const ApplyOptions& options) {
  const auto links = locate_links(plan, answers);
  const Wording wording{plan, options.file};
  refuse_if_any(unusable_hosts_and_ports(wording, answers, links));

  Decision decision;
  std::vector<std::string> problems;
  const auto faults = check_cables(plan, answers, links);
  std::set<std::string> told;
  for (std::size_t i = 0; i < links.size(); ++i) {
    // Swapped plugs spoil two links.
    const auto& fault = faults[i];
    if (fault && told.insert(wording.what(*fault)).second) {
      const bool passes = options.force || may_pass(*fault, links[i]);
      const bool may_be_out = !passes && is_out(*fault);
      (passes ? decision.warnings : problems)
          .push_back(wording.line(*fault) + (may_be_out ? "; to do without it, add --force" : ""));
    }
    decision.expectations.push_back(expectation_of(links[i], faults[i].has_value()));
    try {
      decision.wiring.push_back(settle_wiring(plan.links[i], links[i], !faults[i]));
    } catch (const Error& impossible) {
      problems.emplace_back(impossible.what());
      decision.wiring.emplace_back();
    }
  }
  if (problems.empty()) {
    std::ranges::move(assume_like_cards(plan, links, decision.wiring),
                      std::back_inserter(decision.warnings));
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (const auto flaw = segment_mtu_flaw(plan, i, decision.wiring[i].mtu)) {
      problems.push_back(flaw->cause + "; " + flaw->fix);
    }
  }

  Transition transition = check_transition(plan, decision.wiring, answers, options);
  std::ranges::move(transition.problems, std::back_inserter(problems));
  refuse_if_any(std::move(problems));
  std::ranges::move(transition.warnings, std::back_inserter(decision.warnings));
  decision.leaving = std::move(transition.leaving);

  ChangeImpact impact = assess_impact(plan, decision.wiring, answers);
  std::ranges::move(impact.warnings, std::back_inserter(decision.warnings));
  decision.holds = std::move(impact.holds);
  const Drains drains = latest_drains(answers);
  decision.drains = within(plan, drains);
  if (decision.drains != drains) ++decision.drains.serial;
  for (const Drain& drain : drains.list) {
    if (find_drain(decision.drains, drain)) continue;
    decision.warnings.push_back(
        fmt::format("the drain of {} ends, since this file drops or changes it",
                    drain.link_id == 0 ? fmt::format("{}", fmt::join(drain.hosts, ""))
                                       : fmt::format("link {}", drain.link_id)));
  }
  return decision;
}

}  // namespace mesh
