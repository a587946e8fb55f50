#include "mesh/meshctl/apply/apply.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/meshctl/apply/decide.hpp"
#include "mesh/meshctl/apply/guards.hpp"
#include "mesh/meshctl/apply/unmanaged.hpp"
#include "mesh/meshctl/apply/verify.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/destroy.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/rerouting.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

// The hosts named by --remove. One that fails must not keep the others from changing.
class Departure {
 public:
  // Locks and surveys them. Throws Refusal if one is reached over the mesh, or is using it.
  Departure(Workstation& here, std::vector<Host> hosts, bool force, Result& result)
      : plan_{.hosts = std::move(hosts)},
        fleet_(plan_, {}, Purpose::Change, here),
        result_(result) {
    const auto failures = fleet_.for_each([&](std::size_t host, Session& session) {
      const std::string& name = plan_.hosts[host].name;
      try {
        session.ask(request::Lock{});
      } catch (const NoLogin& error) {
        record(result_, name,
               {.warnings = {error.cause() + ", so it keeps its set-up until you run `meshctl "
                                             "destroy --local` there"}});
        return;
      }
      HostFacts facts = session.ask(request::Survey{.list_uses = true}).facts;
      // Its name may have passed to another machine since.
      if (facts.plan && facts.plan->mesh.hosts[facts.plan->self].name != name) return;
      answers_[host].facts = std::move(facts);
    });
    std::vector<std::string> problems = check_destroy(plan_, answers_);
    for (std::size_t host = 0; host < answers_.size(); ++host) {
      const auto& facts = answers_[host].facts;
      if (facts) weigh_uses(plan_.hosts[host].name, facts->uses, force, result_.warnings, problems);
    }
    refuse_if_any(std::move(problems));
    note_failures(failures);
  }

  // Each first has the others' traffic go round it.
  void destroy(bool dry_run) {
    note_failures(fleet_.for_each([&](std::size_t host, Session& session) {
      const auto& facts = answers_[host].facts;
      if (!facts) return;
      if (!dry_run && facts->plan && facts->meshd) {
        request::Hold hold;
        for (const Attachment& cable : attachments(*facts->plan)) hold.ports.insert(cable.port);
        session.ask(hold);
      }
      destroy_host(fleet_.workstation(), result_, plan_.hosts[host].name, session, dry_run);
    }));
  }

 private:
  void note_failures(const HostFailures& failures) {
    std::ranges::move(fleet_.name_failures(failures), std::back_inserter(result_.problems));
    for (const auto& [host, problems] : failures) {
      result_.problems.push_back(
          plan_.hosts[host].name +
          ": its set-up is not all gone; mend that, and run `meshctl destroy "
          "--local` there");
    }
  }

  Plan plan_;
  Fleet fleet_;
  Result& result_;
  HostAnswers answers_{plan_.hosts.size()};
};

void announce_hosts(Workstation& here, const Plan& plan, const HostAnswers& answers) {
  for (std::size_t host = 0; host < answers.size(); ++host) {
    const auto& facts = answers[host].facts;
    if (!facts) continue;
    here.say(fmt::format("{}: found ibmesh {}{}", plan.hosts[host].name, facts->version,
                         count_ports(facts->ports)));
  }
}

void carry_out(Workstation& here, const Plan& plan, ApplyOptions options, Result& result) {
  Fleet fleet{plan, options.scope, Purpose::Change, here};
  result.warnings = fleet.leave_out_drained(
      "to do the others, name them in --limit, or first drain the host that is off");
  // From here on, a host that is left out is as if --limit had not named it.
  if (!result.warnings.empty()) options.scope.limit = fleet.names();
  result.is_partial = options.scope.local || !options.scope.limit.empty();
  const HostAnswers answers = fleet.lock_and_survey(
      {.load_modules = true, .list_uses = true, .with_ethernet = has_ethernet(plan)});
  announce_hosts(here, plan, answers);

  const Decision decision = decide(plan, answers, options);
  std::ranges::copy(decision.warnings, std::back_inserter(result.warnings));
  result.unmanaged_settings = unmanaged_settings(plan, decision.wiring);
  result.unmanaged_scripts = unmanaged_scripts(plan, decision.wiring);
  Departure departure{here, options.scope.local ? std::vector<Host>{} : decision.leaving,
                      options.force, result};

  const std::string topology_digest = digest(write_topology(plan));
  const auto commit = [&](std::size_t host, bool dry_run) {
    return request::Commit{.plan = {plan, decision.wiring, host, topology_digest},
                           .take_over = options.take_over,
                           .dry_run = dry_run};
  };
  Result rehearsal;
  fleet.require_each([&](std::size_t host, Session& session) {
    record(rehearsal, plan.hosts[host].name, session.ask(commit(host, true)).outcome);
  });
  std::ranges::move(rehearsal.warnings, std::back_inserter(result.warnings));
  show_warnings(here, result);
  const std::set<std::size_t> behind = hosts_behind(answers, decision.drains);
  if (options.dry_run) {
    result.changes = rehearsal.changes;
    for (const std::size_t host : behind) {
      result.changes[plan.hosts[host].name].emplace_back(kDrainsChange);
    }
    departure.destroy(true);
    return;
  }
  for (const std::string& line : rehearsal.displaced) here.say(line);
  for (const std::string& name : place_holds(fleet, decision.holds)) {
    result.warnings.push_back(name +
                              ": traffic has not all left the cables that change, and may pause");
  }
  show_warnings(here, result);

  // First, because once the others have committed, nobody knows how to reach these.
  departure.destroy(false);

  result.committed = !rehearsal.changes.empty();
  fleet.require_each([&](std::size_t host, Session& session) {
    const std::string& name = plan.hosts[host].name;
    if (!rehearsal.changes.contains(name)) return;
    const reply::Done done = session.ask(commit(host, false));
    record(result, name, done.outcome);
    here.say(
        fmt::format("{}: made {}", name, count_of(std::ssize(done.outcome.changes), "change")));
  });
  spread_drains(fleet, plan, behind, decision.drains, result);
  verify(fleet, plan, decision, options, result);
  result.is_verified = true;
}

std::string apply_text(const Plan& plan, const ApplyOptions& options, const Result& result) {
  std::string text;
  if (result.status) {
    text += '\n' + status_table(plan, *result.status, result.is_partial, use_colour()) + '\n';
  }
  if (!result.problems.empty()) {
    if (result.is_verified) {
      return text + "The mesh is finished, but a removed host is not clean.\n";
    }
    if (result.committed) return text + "The mesh is not finished: mend that, and apply again.\n";
    return text + changes_made(options.dry_run ? Result{} : result, "Changed") + '\n';
  }
  for (const auto& line : result.unmanaged_settings) text += line + '\n';
  for (const auto& [host, script] : result.unmanaged_scripts) {
    text += fmt::format("\nThe script for {}:\n\n{}\n", host, script);
  }
  if (!options.dry_run) {
    const bool whole = result.status->healthy && result.status->tested && !result.is_partial;
    return text + changes_made(result, "Changed") + (whole ? " The mesh answers.\n" : "\n");
  }
  return text + changes_foreseen(result);
}

}  // namespace

Result apply_plan(Workstation& here, const Plan& plan, const ApplyOptions& options) {
  return gather([&](Result& result) { carry_out(here, plan, options, result); });
}

ExitStatus run_apply(const Arguments& arguments) {
  const Plan plan = load_plan_to_apply(arguments.file);
  ApplyOptions options = arguments.options;
  options.file = file_in_use(arguments.file);
  const Result result = apply_plan(this_workstation(), plan, options);
  return report(result, arguments.json ? result_json(result) : apply_text(plan, options, result));
}

}  // namespace mesh
