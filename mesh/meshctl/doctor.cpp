#include "mesh/meshctl/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/host/platform.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/verbs.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToComeUp = 10s;

Plan plan_of_this_host_alone() {
  return {.hosts = {{.name = this_host_name(), .address = Ipv4{}}}};
}

std::string text_of(const Fault& fault, const Wording& wording) {
  return fmt::format("{} [{}]\n{}  fix: {}\n\n", printable(wording.what(fault)),
                     meaning_of(fault.cause).code, wording.consequences(fault),
                     printable(wording.fix(fault)));
}

}  // namespace

std::vector<Finding> distinct_findings(const Plan& plan, const Judgement& judgement) {
  const Wording wording{plan, judgement.file};
  std::vector<Finding> findings;
  std::map<std::string, std::size_t> indexes;  // By text.
  for (const Fault& fault : judgement.faults) {
    const std::string& host = plan.hosts[fault.place.host].name;
    const auto [known, is_new] =
        indexes.emplace(to_string(fault.severity) + text_of(fault, wording), findings.size());
    if (is_new) {
      findings.push_back({&fault, host});
    } else {
      findings[known->second].hosts += ", " + host;
    }
  }
  return findings;
}

HostAnswers examine_thoroughly(Fleet& fleet, bool with_states) {
  const request::Survey survey{.try_traffic = true, .with_states = with_states};
  HostAnswers answers = fleet.survey(survey);
  for (const Deadline deadline = deadline_in(kTimeToComeUp);
       is_coming_up(answers) && !has_passed(deadline);) {
    std::this_thread::sleep_for(500ms);
    answers = fleet.survey(survey);
  }
  fleet.examine(answers);
  return answers;
}

std::string findings_text(const Plan& plan, const Judgement& judgement) {
  const auto& faults = judgement.faults;
  std::string text;
  for (const auto& [fault, hosts] : distinct_findings(plan, judgement)) {
    text += fmt::format("{}: {}: {}", to_string(fault->severity), printable(hosts),
                        text_of(*fault, {plan, judgement.file}));
  }
  const auto count = [&](Severity severity) {
    return count_of(std::ranges::count(faults, severity, &Fault::severity), to_string(severity));
  };
  return text + fmt::format("Found {} and {}.\n", count(Severity::Error), count(Severity::Warning));
}

ExitStatus run_doctor(const Arguments& arguments) {
  const bool has_file = arguments.file || std::filesystem::exists(paths::kTopology);
  const Plan plan = has_file ? load_plan(arguments.file) : plan_of_this_host_alone();
  Fleet fleet{plan, has_file ? arguments.options.scope : Scope{.local = true}, Purpose::Look};
  const Judgement judgement =
      judge(plan, examine_thoroughly(fleet), has_file ? file_in_use(arguments.file) : "FILE");
  print_result(arguments.json ? findings_json(plan, judgement) : findings_text(plan, judgement));
  return std::ranges::count(judgement.faults, Severity::Error, &Fault::severity) > 0 ? kFailed
                                                                                     : kDone;
}

}  // namespace mesh
