#include "mesh/meshctl/ssh/fleet.hpp"

#include <algorithm>

#include "mesh/health/judge.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/media/ethernet/roll_call.hpp"
#include "mesh/media/ethernet/wires.hpp"

namespace mesh {
namespace {

// A mesh host need not be able to ssh to itself. An `ssh:` target is obeyed until it is known to be
// us.
std::optional<std::size_t> this_machine_in(Workstation& here, const Plan& plan) {
  if (const auto applied = here.applied_identity()) {
    const auto host = find_managed(plan, applied->name);
    if (host && plan.hosts[*host].ssh == applied->ssh) return host;
  }
  const auto host = find_managed(plan, here.host_name());
  return host && !plan.hosts[*host].ssh ? host : std::nullopt;
}

// Runs a question, and notes its failure in the answer. Returns whether ssh got through.
bool note_failure(HostAnswer& answer, const std::function<void()>& ask) {
  try {
    ask();
  } catch (const Error& error) {
    answer = {.failure = error.cause(), .fix = error.fix()};
    return dynamic_cast<const NoConnection*>(&error) == nullptr;
  } catch (const std::exception& error) {
    answer = {.failure = error.what(), .fix = "mend that, and run this again"};
  }
  return true;
}

bool reaches_by_tcp(const HostAnswer& from, const Plan& plan, const Host& to) {
  if (!from.facts || !from.facts->trials || !from.facts->plan ||
      !holds_topology(*from.facts->plan, plan)) {
    return false;
  }
  return std::ranges::any_of(*from.facts->trials, [&](const Trial& trial) {
    return trial.path == Trial::Path::Route && trial.host_id == to.id && trial.reach.works();
  });
}

// Intel's 700 series takes up to a second to let a new multicast address in, and until then its
// cable looks as if it led to a switch.
constexpr std::chrono::milliseconds kTimeToFilter{1200};

bool shows_a_switch(const HostAnswers& answers) {
  std::vector<const HostFacts*> asked;
  for (const HostAnswer& answer : answers) asked.push_back(answer.facts ? &*answer.facts : nullptr);
  return std::ranges::any_of(trace_wires(asked),
                             [](const auto& wire) { return wire.second.has_switch; });
}

}  // namespace

std::size_t local_host(Workstation& here, const Plan& plan, const Scope& scope) {
  if (!scope.as.empty()) return require_managed(plan, scope.as, "check --as");
  const auto applied = here.applied_identity();
  if (const auto host = applied ? find_managed(plan, applied->name) : std::nullopt) return *host;
  return require_managed(plan, here.host_name(), "say which one this is with --as NAME");
}

Fleet::Fleet(const Plan& plan, const Scope& scope, Purpose purpose, Workstation& here)
    : plan_(plan),
      purpose_(purpose),
      is_local_(scope.local),
      here_(here),
      self_(scope.local ? local_host(here, plan, scope) : this_machine_in(here, plan)) {
  const auto add = [&](std::size_t host) { sessions_[host] = here.open_session(login_to(host)); };
  if (scope.local) {
    add(*self_);
    return;
  }
  for (const auto& name : scope.limit) add(require_managed(plan, name, "check --limit"));
  for (std::size_t host = 0; scope.limit.empty() && host < plan.hosts.size(); ++host) {
    if (plan.hosts[host].managed()) add(host);
  }
}

Fleet::~Fleet() {
  for_each([](std::size_t, Session& session) { session.close(); });
}

Login Fleet::login_to(std::size_t host) const {
  const Host& entry = plan_.hosts[host];
  return {.destination = is_this_machine(host) ? "" : entry.ssh.value_or(entry.name),
          .purpose = purpose_};
}

HostFailures Fleet::for_each(const Job& job) {
  HostFailures failures;
  std::vector<std::function<void()>> jobs;
  jobs.reserve(sessions_.size());
  for (const auto& entry : sessions_) {
    jobs.emplace_back([&, &problems = failures[entry.first]] {
      try {
        job(entry.first, *entry.second);
      } catch (const Refusal& refusal) {
        problems = refusal.problems;
      } catch (const std::exception& error) {
        problems = {error.what()};
      }
    });
  }
  here_.run_concurrently(jobs);
  std::erase_if(failures, [](const auto& entry) { return entry.second.empty(); });
  return failures;
}

// A host that is not root only leaves it unknown where its cables lead.
std::map<std::size_t, HostAnswer> Fleet::listen(bool wake) {
  const std::uint64_t round = random_token();
  HostAnswers failures(plan_.hosts.size());
  const HostFailures unreached = for_each([&](std::size_t host, Session& session) {
    const request::Listen request{
        .round = round, .ports = ethernet_ports_of(plan_, plan_.hosts[host].name), .wake = wake};
    if (!note_failure(failures[host], [&] { session.ask(request); })) {
      throw std::runtime_error(failures[host].failure);
    }
  });
  std::map<std::size_t, HostAnswer> deaf;
  for (std::size_t host = 0; host < failures.size(); ++host) {
    if (!failures[host].failure.empty()) {
      deaf[host] = unreached.contains(host) ? failures[host] : HostAnswer{};
    }
  }
  return deaf;
}

HostAnswers Fleet::call_the_roll(const std::function<HostAnswers()>& survey,
                                 const std::set<std::size_t>& deaf) {
  const auto call = [&] {
    for_each([&](std::size_t host, Session& session) {
      if (!deaf.contains(host)) session.ask(request::Call{});
    });
    return survey();
  };
  HostAnswers answers = call();
  if (!shows_a_switch(answers)) return answers;
  here_.clock().sleep(kTimeToFilter);
  return call();
}

HostAnswers Fleet::survey(request::Survey request) {
  request.with_ethernet = has_ethernet(plan_);
  HostAnswers answers(plan_.hosts.size());
  if (!request.with_ethernet) return ask_each(request, std::move(answers));
  std::set<std::size_t> deaf;
  for (const auto& [host, answer] : listen(false)) {
    answers[host] = answer;
    deaf.insert(host);
  }
  return call_the_roll([&] { return ask_each(request, answers); }, deaf);
}

// But for those that have failed already.
HostAnswers Fleet::ask_each(const request::Survey& request, HostAnswers answers) {
  const HostFailures cut_off = for_each([&](std::size_t host, Session& session) {
    if (!answers[host].failure.empty() ||
        !note_failure(answers[host], [&] { answers[host].facts = session.ask(request).facts; })) {
      throw std::runtime_error(answers[host].failure);
    }
  });
  std::erase_if(over_mesh_, [&](const auto& entry) { return !cut_off.contains(entry.first); });
  if (purpose_ != Purpose::Look || cut_off.empty()) return answers;

  for (const auto& [host, problems] : cut_off) over_mesh_.try_emplace(host);
  // Where this fails too, the first failure is the one to tell.
  for_each([&, before = answers](std::size_t host, Session&) {
    const auto login = cut_off.contains(host) ? login_over_mesh(host, before) : std::nullopt;
    if (!login) return;
    // One that fails is dropped, since the next may need another way there.
    std::unique_ptr<Session> session = std::move(over_mesh_.at(host));
    if (!session) session = here_.open_session(*login);
    answers[host].facts = session->ask(request).facts;
    over_mesh_.at(host) = std::move(session);
  });
  return answers;
}

// From this machine if it is on the mesh, and else through a host whose traffic gets there.
std::optional<Login> Fleet::login_over_mesh(std::size_t host, const HostAnswers& answers) const {
  std::optional<Login> login;
  for (const auto& [other, session] : sessions_) {
    if ((!login || is_this_machine(other)) &&
        reaches_by_tcp(answers[other], plan_, plan_.hosts[host])) {
      login = {login_to(host).destination, purpose_, plan_.hosts[host].address,
               login_to(other).destination};
    }
  }
  return login;
}

void Fleet::examine(HostAnswers& answers) {
  for_each([&](std::size_t host, Session& usual) {
    if (!answers[host].facts) return;
    Session& session = over_mesh_.contains(host) ? *over_mesh_.at(host) : usual;
    note_failure(answers[host], [&] {
      answers[host].evidence =
          session.ask(request::Examine{.with_ethernet = has_ethernet(plan_)}).evidence;
    });
  });
}

void Fleet::require_each(const Job& job) { refuse_if_any(name_failures(for_each(job))); }

std::vector<std::string> Fleet::name_failures(const HostFailures& failures) const {
  std::vector<std::string> lines;
  for (const auto& [host, problems] : failures) {
    for (const auto& problem : problems) lines.push_back(plan_.hosts[host].name + ": " + problem);
  }
  return lines;
}

std::vector<std::string> Fleet::names() const {
  std::vector<std::string> all;
  all.reserve(sessions_.size());
  for (const auto& [host, session] : sessions_) all.push_back(plan_.hosts[host].name);
  return all;
}

HostFailures Fleet::greet() {
  std::vector<std::string> mismatches(plan_.hosts.size());
  HostFailures unreached = for_each([&](std::size_t host, Session& session) {
    try {
      session.ask(request::Hello{});
    } catch (const OtherRelease& error) {
      mismatches[host] = plan_.hosts[host].name + ": " + error.what();
    }
  });
  // Such a host is running, so it may not be left out as one that is off.
  std::erase(mismatches, "");
  refuse_if_any(std::move(mismatches));
  return unreached;
}

void Fleet::refuse_without(const HostFailures& unreached, std::string_view advice) const {
  auto problems = name_failures(unreached);
  if (!unreached.empty() && unreached.size() < sessions_.size()) {
    problems.push_back("not every host can be worked on; " + std::string(advice));
  }
  refuse_if_any(std::move(problems));
}

std::vector<std::string> Fleet::leave_out_drained(std::string_view advice,
                                                  std::optional<std::size_t> also) {
  const HostFailures unreached = greet();
  if (unreached.empty()) return {};
  HostAnswers answers(plan_.hosts.size());
  for_each([&](std::size_t host, Session& session) {
    if (!unreached.contains(host)) answers[host].facts = session.ask(request::Survey{}).facts;
  });
  const Drained drained = drained_in(plan_, latest_drains(answers));
  HostFailures needed = unreached;
  std::erase_if(needed, [&](const auto& failure) {
    return drained.hosts.contains(failure.first) || failure.first == also;
  });
  refuse_without(unreached.size() == sessions_.size() ? unreached : needed, advice);

  std::vector<std::string> warnings;
  for (const auto& [host, problems] : unreached) {
    sessions_.erase(host);
    warnings.push_back(plan_.hosts[host].name +
                       " cannot be reached, and is left out since it is drained; run `meshctl "
                       "apply` once it is back");
  }
  return warnings;
}

HostAnswers Fleet::lock_and_survey(const request::Survey& request) {
  refuse_without(greet(), "to do the others, name them in --limit");

  // Rivals all try the same host first, so that one of them wins every lock.
  const auto name_of = [&](const auto& session) { return plan_.hosts[session.first].name; };
  const std::size_t first = std::ranges::min_element(sessions_, {}, name_of)->first;
  require_each([&](std::size_t host, Session& session) {
    if (host == first) session.ask(request::Lock{});
  });

  const HostFailures failures =
      for_each([](std::size_t, Session& session) { session.ask(request::Lock{}); });
  if (!failures.empty()) {
    // The rival may be this very command.
    std::vector<std::string> aliases;
    for (const Fault& alias : find_aliases(plan_, survey())) {
      aliases.push_back(Wording{plan_}.line(alias));
    }
    refuse_if_any(aliases.empty() ? name_failures(failures) : aliases);
  }
  const auto survey_all = [&] {
    HostAnswers answers(plan_.hosts.size());
    require_each([&](std::size_t host, Session& session) {
      answers[host].facts = session.ask(request).facts;
    });
    return answers;
  };
  // This comes first even for a roll call, as the file may name a device that only a module brings.
  HostAnswers answers = survey_all();
  if (!request.with_ethernet) return answers;
  listen(true);
  return call_the_roll(survey_all);
}

}  // namespace mesh
