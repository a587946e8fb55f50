#include "mesh/meshctl/destroy.hpp"

#include <fmt/format.h>

#include "mesh/base/text.hpp"
#include "mesh/host/platform.hpp"
#include "mesh/meshctl/apply/guards.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {
namespace {

constexpr request::Survey kWithUses{.list_uses = true};

// A dry run is how to see them.
bool may_cut(const ApplyOptions& options) { return options.force || options.dry_run; }

void check(const Plan& plan, const HostAnswers& answers, const ApplyOptions& options,
           Result& result) {
  auto problems = check_destroy(plan, answers);
  for (std::size_t host = 0; host < answers.size(); ++host) {
    if (const auto& facts = answers[host].facts) {
      weigh_uses(plan.hosts[host].name, facts->uses, may_cut(options), result.warnings, problems);
    }
  }
  for (const auto& name : stranded_hosts(plan, answers)) {
    const auto line = name + " is part of the running mesh, but not of this file";
    if (options.force || !options.scope.limit.empty()) {
      result.warnings.push_back(line + ", and keeps its set-up");
    } else {
      problems.push_back(line + ", and would be cut off; add it, or pass --force");
    }
  }
  refuse_if_any(std::move(problems));
}

void destroy(const Plan& plan, const ApplyOptions& options, Result& result) {
  Fleet fleet{plan, options.scope, Purpose::Change};
  check(plan, fleet.lock_and_survey(kWithUses), options, result);
  Result rehearsal;
  fleet.require_each([&](std::size_t host, Session& session) {
    destroy_host(this_workstation(), options.dry_run ? result : rehearsal, plan.hosts[host].name,
                 session, true);
  });
  if (options.dry_run) return;
  show_warnings(this_workstation(), result);
  // This machine goes last, since its copy of the topology may be the one to repeat this with.
  for (const bool is_here : {false, true}) {
    fleet.require_each([&](std::size_t host, Session& session) {
      if (fleet.is_this_machine(host) != is_here) return;
      destroy_host(this_workstation(), result, plan.hosts[host].name, session, false);
    });
  }
}

// Needs neither a file nor a plan that can be read.
void destroy_this_host(const ApplyOptions& options, Result& result) {
  const auto session = this_workstation().open_session({.purpose = Purpose::Change});
  session->ask(request::Lock{});
  std::vector<std::string> problems;
  weigh_uses(this_host_name(), session->ask(kWithUses).facts.uses, may_cut(options),
             result.warnings, problems);
  refuse_if_any(std::move(problems));
  show_warnings(this_workstation(), result);
  destroy_host(this_workstation(), result, this_host_name(), *session, options.dry_run);
}

std::string destroy_text(const Result& result, bool dry_run) {
  if (dry_run) return result.problems.empty() ? changes_foreseen(result) : "Nothing was changed.\n";
  if (result.problems.empty()) return changes_made(result, "Removed the mesh from") + '\n';
  if (result.changes.empty()) return "Nothing was changed.\n";
  return "The mesh is not all gone: mend that, and run the same command again.\n";
}

}  // namespace

void destroy_host(Workstation& here, Result& result, const std::string& host, Session& session,
                  bool dry_run) {
  const reply::Done done = session.ask(request::Destroy{.dry_run = dry_run});
  record(result, host, done.outcome);
  if (!dry_run && !done.outcome.changes.empty()) here.say(host + ": is off the mesh");
}

ExitStatus run_destroy(const Arguments& arguments) {
  const ApplyOptions& options = arguments.options;
  const auto plan = options.scope.local ? std::nullopt : std::optional(load_plan(arguments.file));
  const Result result = gather([&](Result& so_far) {
    plan ? destroy(*plan, options, so_far) : destroy_this_host(options, so_far);
  });
  return report(result,
                arguments.json ? result_json(result) : destroy_text(result, options.dry_run));
}

}  // namespace mesh
