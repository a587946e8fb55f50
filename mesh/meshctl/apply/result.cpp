#include "mesh/meshctl/apply/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/meshctl/console.hpp"

namespace mesh {

void record(Result& result, const std::string& host, const Outcome& outcome) {
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  const auto& [changes, problems, warnings, displaced] = outcome;
  for (const auto& change : changes) result.changes[host].push_back(change);
  for (const auto& warning : warnings) {
    std::string line = fmt::format("{}: {}", host, warning);
    // A rehearsal has told most of them.
    if (std::ranges::count(result.warnings, line) == 0) result.warnings.push_back(std::move(line));
  }
  for (const auto& what : displaced) {
    result.displaced.push_back(fmt::format("{}: taking over: {}", host, what));
  }
  refuse_if_any(problems);
}

Result gather(const std::function<void(Result&)>& command) {
  Result result;
  try {
    command(result);
  } catch (const UsageError&) {
    throw;
  } catch (const Refusal& refusal) {
    std::ranges::copy(refusal.problems, std::back_inserter(result.problems));
  } catch (const std::exception& error) {
    result.problems.emplace_back(error.what());
  }
  return result;
}

void show_warnings(Workstation& here, Result& result) {
  for (; result.warnings_shown < result.warnings.size(); ++result.warnings_shown) {
    here.say("warning: " + printable(result.warnings[result.warnings_shown]));
  }
}

ExitStatus report(Result result, const std::string& output) {
  show_warnings(this_workstation(), result);
  print_lines("error", result.problems);
  print_result(output);
  return result.problems.empty() ? kDone : kFailed;
}

std::string changes_foreseen(const Result& result) {
  std::string text;
  for (const auto& [host, changes] : result.changes) {
    for (const auto& change : changes) text += fmt::format("{}: would {}\n", host, change);
  }
  return text + (result.changes.empty() ? "Nothing would change.\n" : "Nothing was changed.\n");
}

std::string changes_made(const Result& result, std::string_view verb) {
  if (result.changes.empty()) return "Nothing was changed.";
  return fmt::format("{} {}.", verb, count_of(std::ssize(result.changes), "host"));
}

}  // namespace mesh
