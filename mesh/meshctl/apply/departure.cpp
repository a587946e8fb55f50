#include "mesh/meshctl/apply/departure.hpp"

#include "mesh/meshctl/apply/guards.hpp"
#include "mesh/meshctl/destroy.hpp"

namespace mesh {

Departure::Departure(Workstation& here, std::vector<Host> hosts, Result& result)
    : plan_{.hosts = std::move(hosts)}, fleet_(plan_, {}, Purpose::Change, here), result_(result) {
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
    name_uses(result_, name, facts.uses);
    answers_[host].facts = std::move(facts);
  });
  refuse_if_any(check_destroy(plan_, answers_));
  note_failures(failures);
}

void Departure::destroy(bool dry_run) {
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

void Departure::note_failures(const HostFailures& failures) {
  std::ranges::move(fleet_.name_failures(failures), std::back_inserter(result_.problems));
  for (const auto& [host, problems] : failures) {
    result_.problems.push_back(plan_.hosts[host].name +
                               ": its set-up is not all gone; mend that, and run `meshctl destroy "
                               "--local` there");
  }
}

}  // namespace mesh
