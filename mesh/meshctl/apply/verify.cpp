#include "mesh/meshctl/apply/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mesh/health/wording.hpp"
#include "mesh/meshctl/apply/expect.hpp"
#include "mesh/meshctl/apply/holds.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kPause = 250ms;
constexpr auto kHope = 5s;

void announce_links(Workstation& here, const Plan& plan, const Judgement& status,
                    std::set<std::size_t>& announced) {
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    if (status.links[i].state != LinkState::Up || !announced.insert(i).second) continue;
    const Link& link = plan.links[i];
    here.say(fmt::format("link {}: {} - {} is up", link.id, to_string(plan, link.ends[0]),
                         to_string(plan, link.ends[1])));
  }
}

// Only a master acts on it, and which end that is may not be settled: so ask both, until it is
// done.
void renumber(Fleet& fleet, const Plan& plan, const Judgement& status, Result& result) {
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
  Watch(Fleet& fleet, const Plan& plan, const std::vector<Expectation>& expectations,
        const ApplyOptions& options, Result& result)
      : fleet_(fleet),
        plan_(plan),
        expectations_(expectations),
        options_(options),
        result_(result) {}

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
      if (missing.required.empty() && is_over) return std::move(missing.hoped);
      if (options_.renumber) renumber(fleet_, plan_, status, result_);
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
  const Plan& plan_;
  const std::vector<Expectation>& expectations_;
  const ApplyOptions& options_;
  Result& result_;
  Clock& clock_ = fleet_.workstation().clock();
  Deadline deadline_ = clock_.now() + options_.timeout;
  std::set<std::size_t> announced_;
};

}  // namespace

void verify(Fleet& fleet, const Plan& plan, const Decision& decision, const ApplyOptions& options,
            Result& result) {
  Watch watch{fleet, plan, decision.expectations, options, result};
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
