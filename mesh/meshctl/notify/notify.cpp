// Hands meshd's notices, or a test, to the hooks.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/hooks.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/notify/message.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/report.hpp"

namespace mesh {
namespace {

// Returns whether there are hooks, and all have succeeded.
bool send(const Message& message) {
  const std::string sender = this_host_name();
  const std::string text = text_of(message, sender);
  const auto results =
      run_hooks({message_json(message, sender, text), "ibmesh: " + message.subject, text});
  if (results.empty()) print_lines("warning", {fmt::format("{} holds no hook", paths::kHooks)});
  for (const auto& [path, result] : results) {
    print_result(fmt::format("{} {}{}{}\n", printable(path),
                             result.failure.empty() ? "succeeded" : result.failure,
                             result.output.empty() ? "" : ": ", result.output));
  }
  return !results.empty() &&
         std::ranges::all_of(results, [](const auto& each) { return each.second.failure.empty(); });
}

Message word(const Notice& notice) {
  HostFacts facts = survey_host(this_system(), *this_platform());
  if (!facts.plan) throw Error("this host holds no plan", "run `meshctl apply`");
  facts.states = read_shared_states(this_system().disk);
  const Plan plan = facts.plan->mesh;
  HostAnswers answers(plan.hosts.size());
  answers[facts.plan->self].facts = facts;
  return message_for(notice, plan, judge(plan, answers, paths::kTopology));
}

}  // namespace

ExitStatus run_notify(const Arguments&) {
  if (::geteuid() != 0) throw Error("the hooks run as root", "run it with sudo");
  return send({.kind = "test",
               .since = this_system().clock.date().time_since_epoch().count(),
               .subject = "this is a test"})
             ? kDone
             : kFailed;
}

// A notice goes before it is sent, or systemd would start this again for ever. A hook's failure is
// for `doctor` to tell, and must not make a failed unit of it.
ExitStatus run_send_notices(const Arguments&) {
  for (const auto& file : list_folder(paths::kNotices)) {
    if (file.filename().string().starts_with('.')) continue;  // It is still a draft.
    const auto text = read_file(file);
    std::filesystem::remove(file);
    if (text) send(word(decode_notice(*text)));
  }
  return kDone;
}

}  // namespace mesh
