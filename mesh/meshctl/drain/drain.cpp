#include "mesh/meshctl/drain/drain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/meshctl/rerouting.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {
namespace {

DrainTarget named_target(const Arguments& arguments, const Plan& plan) {
  if (arguments.link_id.has_value() == !arguments.hosts.empty()) {
    throw UsageError("name either one host or one link", "write a host's name, or --link ID");
  }
  if (arguments.link_id) return {.link = require_link(plan, *arguments.link_id)};
  return {.host =
              require_managed(plan, arguments.hosts.front(), "`meshctl status` lists the hosts")};
}

// The others learn of a drain from the host that it is of, or from either end of its cable.
DrainTarget target_of(const Arguments& arguments, const Plan& plan) {
  const ApplyOptions& options = arguments.options;
  if (!options.scope.local) return named_target(arguments, plan);
  const std::size_t self = local_host(this_workstation(), plan, options.scope);
  if (!arguments.link_id && arguments.hosts.empty()) return {.host = self};
  const DrainTarget target = named_target(arguments, plan);
  if (options.dry_run ||
      (target.host ? target.host == self : plan.links[*target.link].touches(self))) {
    return target;
  }
  throw UsageError(
      "--local can change only this host and its own links",
      fmt::format(
          "run it on {}",
          plan.hosts[target.host.value_or(plan.links[target.link.value_or(0)].ends[0].host)].name));
}

Result change_drains(Workstation& here, const Plan& plan, const DrainTarget& target,
                     const ApplyOptions& options, bool drains) {
  return gather([&](Result& result) {
    Fleet fleet{plan, options.scope, Purpose::Change, here};
    result.warnings = fleet.leave_out_drained("if that host is off, drain it first",
                                              drains ? target.host : std::nullopt);
    const HostAnswers answers =
        fleet.lock_and_survey({.try_traffic = drains, .with_states = options.scope.local});
    const auto now = here.clock().date().time_since_epoch().count();
    DrainDecision decision =
        drains ? decide_drain(plan, answers, target, now) : decide_undrain(plan, answers, target);
    std::ranges::move(decision.warnings, std::back_inserter(result.warnings));
    show_warnings(here, result);
    const std::set<std::size_t> behind = hosts_behind(answers, decision.drains);
    if (options.dry_run) {
      for (const std::size_t host : behind) result.changes[plan.hosts[host].name] = {kDrainsChange};
      return;
    }
    spread_drains(fleet, plan, behind, decision.drains, result);
    if (const auto unsettled = settle_routes(fleet); !unsettled.empty()) {
      throw Error(
          fmt::format("the routes of {} have not settled, so traffic may not all have moved",
                      fmt::join(unsettled, ", ")),
          "see `meshctl status`");
    }
  });
}

ExitStatus run(const Arguments& arguments, bool drains) {
  const Plan plan = load_plan(arguments.file);
  const DrainTarget target = target_of(arguments, plan);
  const Result result =
      (drains ? drain : undrain)(this_workstation(), plan, target, arguments.options);
  if (arguments.json) return report(result, result_json(result));
  if (!result.problems.empty()) {
    return report(result, result.committed ? "It is not finished: mend that, and run this again.\n"
                                           : "Nothing was changed.\n");
  }
  if (arguments.options.dry_run) {
    return report(
        result,
        fmt::format("The {}hosts would still reach each other without {}. Nothing was changed.\n",
                    target.host ? "other " : "", to_string(target, plan)));
  }
  const char* const outcome = !drains       ? "is in use"
                              : target.host ? "is drained: it carries no traffic but its own"
                                            : "is drained: traffic goes round it";
  return report(result, fmt::format("{} {}.{}\n", to_string(target, plan), outcome,
                                    result.changes.empty() ? " Nothing was changed." : ""));
}

}  // namespace

Result drain(Workstation& here, const Plan& plan, const DrainTarget& target,
             const ApplyOptions& options) {
  return change_drains(here, plan, target, options, true);
}

Result undrain(Workstation& here, const Plan& plan, const DrainTarget& target,
               const ApplyOptions& options) {
  return change_drains(here, plan, target, options, false);
}

ExitStatus run_drain(const Arguments& arguments) { return run(arguments, true); }
ExitStatus run_undrain(const Arguments& arguments) { return run(arguments, false); }

}  // namespace mesh
