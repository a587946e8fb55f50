// The hosts that one command works on, all at once.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "mesh/meshctl/options.hpp"
#include "mesh/meshctl/ssh/workstation.hpp"
#include "mesh/model/answer.hpp"

namespace mesh {

using HostFailures = std::map<std::size_t, std::vector<std::string>>;  // By index of the host.

// The host that --local means. Throws UsageError if the plan has none.
std::size_t local_host(Workstation& here, const Plan& plan, const Scope& scope);

class Fleet {
 public:
  using Job = std::function<void(std::size_t host, Session&)>;

  // Connects to nothing yet. Throws UsageError if the scope names no managed host of the plan.
  Fleet(const Plan& plan, const Scope& scope, Purpose purpose,
        Workstation& here = this_workstation());
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  bool contains(std::size_t host) const { return sessions_.contains(host); }
  bool is_this_machine(std::size_t host) const { return host == self_; }

  const Plan& plan() const { return plan_; }
  Workstation& workstation() const { return here_; }
  Session& session(std::size_t host) { return *sessions_.at(host); }
  std::vector<std::string> names() const;

  // Goes on without the hosts that cannot be reached, if all of those are drained or are `also`.
  // Returns a warning for each. Throws Refusal, with that advice, if any other cannot be reached.
  std::vector<std::string> leave_out_drained(std::string_view advice,
                                             std::optional<std::size_t> also = {});

  // Runs the job for every host, all at once. Returns what the jobs threw.
  HostFailures for_each(const Job& job);

  // The same, but throws Refusal, naming each host whose job failed.
  void require_each(const Job& job);

  // A command that only looks also asks, over the mesh, each host that ssh cannot reach otherwise.
  // If the plan has Ethernet links, a roll call comes first.
  HostAnswers survey(request::Survey request = {});

  // With trials. Under --local, what this host has heard stands in for the others' answers.
  HostAnswers survey_whole_mesh() {
    return survey({.try_traffic = true, .with_states = is_local_});
  }

  // Adds the evidence of each host that has given its facts.
  void examine(HostAnswers& answers);

  // Locks and surveys every host. Throws Refusal unless all can be. With `with_ethernet`, the
  // plan's Ethernet ports are set up for a roll call, and put back.
  HostAnswers lock_and_survey(const request::Survey& request);

  // Once all hosts listen, has them call the roll of their Ethernet ports, and then runs `survey`.
  HostAnswers call_the_roll(const std::function<HostAnswers()>& survey,
                            const std::set<std::size_t>& deaf = {});

  // Each as "node1: cause; fix".
  std::vector<std::string> name_failures(const HostFailures& failures) const;

 private:
  HostFailures greet();
  void refuse_without(const HostFailures& unreached, std::string_view advice) const;
  // Returns the hosts that do not, each with an answer if ssh could not reach it.
  std::map<std::size_t, HostAnswer> listen(bool wake);
  HostAnswers ask_each(const request::Survey& request, HostAnswers answers);
  Login login_to(std::size_t host) const;
  std::optional<Login> login_over_mesh(std::size_t host, const HostAnswers& answers) const;

  const Plan& plan_;
  Purpose purpose_;
  bool is_local_;
  Workstation& here_;
  std::optional<std::size_t> self_;
  std::map<std::size_t, std::unique_ptr<Session>> sessions_;
  std::map<std::size_t, std::unique_ptr<Session>> over_mesh_;  // As of the last survey.
};

}  // namespace mesh
