#include "mesh/meshctl/apply/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "mesh/health/wording.hpp"
#include "mesh/meshctl/rerouting.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// Hosts that links expected up join must answer each other. That a firewall stops TCP or a detour
// is for their owner to mend, which `apply` only warns of.
bool must_be_mended(const Fault& fault, const std::vector<std::size_t>& parts) {
  return is_one_of(fault, {Cause::NoRoute, Cause::NoAnswer, Cause::NoFullSize}) &&
         parts[fault.place.host] == parts[*fault.place.peer];
}

void add_traffic(Shortfall& missing, const Wording& wording, const Judgement& judgement,
                 const std::vector<std::size_t>& parts) {
  for (const Fault& fault : judgement.faults) {
    const auto& effects = fault.consequences;
    const auto fatal = std::ranges::find_if(
        effects, [&](const Fault& each) { return must_be_mended(each, parts); });
    const bool is_required = fatal != effects.end() || must_be_mended(fault, parts);
    if (!is_required && harm_of(fault) != Harm::Traffic) continue;
    std::string line = wording.line(fault);
    if (!effects.empty()) {
      line.insert(0, wording.what(fatal != effects.end() ? *fatal : effects.front()) + ": ");
    }
    (is_required ? missing.required : missing.hoped).push_back(line);
  }
}

constexpr auto kPause = 250ms;
constexpr auto kHope = 5s;

void announce_links(Workstation& here, const Plan& plan, const Judgement& status,
                    std::set<std::size_t>& announced) {
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    if (status.links[i].state != LinkState::Up || !announced.insert(i).second) continue;
    const Link& link = plan.links[i];
    here.say(fmt::format("link {}: {} is up", link.id, ends_text(plan, link)));
  }
}

// Only a master acts on it, and which end that is may not be settled: so ask both, until it is
// done. Returns whether there was anything to do.
bool renumber(Fleet& fleet, const Plan& plan, const Judgement& status, Result& result) {
  std::set<std::size_t> hosts;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    if (!status.links[i].has_old_numbers) continue;
    for (const Endpoint& end : plan.links[i].ends) {
      if (!fleet.contains(end.host)) continue;
      hosts.insert(end.host);
      auto& changes = result.changes[plan.hosts[end.host].name];
      const auto change = fmt::format("renumber link {}", plan.links[i].id);
      if (std::ranges::count(changes, change) == 0) changes.push_back(change);
    }
  }
  fleet.require_each([&](std::size_t host, Session& session) {
    if (hosts.contains(host)) session.ask(request::Renumber{});
  });
  return !hosts.empty();
}

// All hosts hold the new plan by now. Had a BIRD stopped sooner, the others would have sent traffic
// round its host, against the hosts that had already changed to meshd's routes.
void finish_routing(Fleet& fleet, const Decision& decision, Result& result) {
  for (const std::string& name : settle_routes(fleet, decision.holds)) {
    result.warnings.push_back(name +
                              ": its routes have not settled; see `journalctl -u meshd` there");
  }
  fleet.require_each([&](std::size_t host, Session& session) {
    if (result.changes.contains(fleet.plan().hosts[host].name)) session.ask(request::StopBird{});
  });
}

// Traffic is tried only once the links are up, since each trial that fails takes seconds.
class Watch {
 public:
  Watch(Fleet& fleet, const Decision& decision, const ApplyOptions& options, Result& result)
      : fleet_(fleet), expectations_(decision.expectations), options_(options), result_(result) {}

  // Returns what is still only hoped for.
  std::vector<std::string> await(bool try_traffic) {
    const Deadline end_of_hope = std::min(deadline_, clock_.now() + kHope);
    while (true) {
      const Judgement& status = result_.status.emplace(
          judge(plan_, fleet_.survey({.try_traffic = try_traffic}), options_.file));
      announce_links(fleet_.workstation(), plan_, status, announced_);
      Shortfall missing = shortfall(plan_, expectations_, status, options_.renumber);
      if (clock_.now() >= deadline_) refuse_if_any(missing.required);
      const bool is_over = !try_traffic || missing.hoped.empty() || clock_.now() >= end_of_hope;
      if (missing.required.empty() && std::exchange(has_renumbered_, false)) {
        fleet_.require_each(
            [](std::size_t, Session& session) { session.ask(request::ForgetArp{}); });
      }
      if (missing.required.empty() && is_over) return std::move(missing.hoped);
      if (options_.renumber) has_renumbered_ |= renumber(fleet_, plan_, status, result_);
      clock_.sleep(kPause);
    }
  }

  // That time does not count towards the timeout.
  void pause_for(const auto& other_work) {
    const Deadline start = clock_.now();
    other_work();
    deadline_ += clock_.now() - start;
  }

 private:
  Fleet& fleet_;
  const Plan& plan_ = fleet_.plan();
  const std::vector<Expectation>& expectations_;
  const ApplyOptions& options_;
  Result& result_;
  Clock& clock_ = fleet_.workstation().clock();
  Deadline deadline_ = clock_.now() + options_.timeout;
  std::set<std::size_t> announced_;
  bool has_renumbered_ = false;
};

}  // namespace

Shortfall shortfall(const Plan& plan, const std::vector<Expectation>& expectations,
                    const Judgement& judgement, bool renumber) {
  const Wording wording{plan, judgement.file};
  Shortfall missing;
  std::set<std::size_t> with_broken_link;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const LinkStatus& found = judgement.links[i];
    if (expectations[i] == Expectation::Broken) {
      with_broken_link.insert({link.ends[0].host, link.ends[1].host});
    }
    if (found.state == LinkState::Up && !(renumber && found.has_old_numbers)) continue;
    auto line = fmt::format("link {} is {}: {}", link.id, to_string(found.state),
                            reason_text(plan, judgement, found));
    // No change of settings mends a lossy cable, and none need wait for it.
    const bool is_lossy =
        found.reason && is_one_of(*found.reason, {Cause::Lossy, Cause::Recovering});
    if (expectations[i] == Expectation::Up && !is_lossy) {
      missing.required.push_back(line);
    } else if (expectations[i] == Expectation::Up || expectations[i] == Expectation::Perhaps) {
      missing.hoped.push_back(line);
    }
  }
  for (const auto& fault : judgement.hosts) {
    if (!fault || harm_of(*fault) != Harm::Setup || fault->cause == Cause::LinksHeld) continue;
    (with_broken_link.contains(fault->place.host) ? missing.hoped : missing.required)
        .push_back(wording.line(*fault));
  }
  if (missing.required.empty()) {
    const auto is_up = [&](std::size_t link) { return expectations[link] == Expectation::Up; };
    add_traffic(missing, wording, judgement, parts_of(plan, is_up));
  }
  return missing;
}

void verify(Fleet& fleet, const Plan& plan, const Decision& decision, const ApplyOptions& options,
            Result& result) {
  Watch watch{fleet, decision, options, result};
  std::vector<std::string> unmet;
  try {
    watch.await(false);
  } catch (const Refusal& refusal) {
    unmet = refusal.problems;
  }
  try {
    watch.pause_for([&] { finish_routing(fleet, decision, result); });
  } catch (const Refusal& refusal) {
    // A host that is lost is among the unmet already.
    if (unmet.empty()) unmet = refusal.problems;
  }
  refuse_if_any(std::move(unmet));
  std::ranges::move(watch.await(true), std::back_inserter(result.warnings));
  for (const Fault& fault : result.status->faults) {
    if (fault.cause == Cause::TrafficUntested) result.warnings.push_back(Wording{plan}.line(fault));
  }
}

}  // namespace mesh
