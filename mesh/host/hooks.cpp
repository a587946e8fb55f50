#include "mesh/host/hooks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

constexpr int kSecondsToRun = 20;
constexpr int kTimedOut = 124;

// Not what an editor or a package manager leaves beside one.
bool is_hook(const std::filesystem::path& path) {
  const std::string name = path.filename();
  const std::string ending = path.extension();
  return !name.starts_with('.') && !name.ends_with('~') && !ending.starts_with(".dpkg-") &&
         !ending.starts_with(".rpm") && std::filesystem::is_regular_file(path) &&
         ::access(path.c_str(), X_OK) == 0;
}

// `timeout` ends the hook's children too. What it leaves running on purpose, as a mail program
// does, holds no output that is waited for.
HookResult run_hook(const std::string& path, const HookInput& input) try {
  Child hook{{"env", "IBMESH_SUBJECT=" + input.subject, "IBMESH_TEXT=" + input.text, "sh", "-c",
              fmt::format(R"(printf %s "$1" | timeout --kill-after=2 {} "$0" >&2)", kSecondsToRun),
              path, input.json}};
  hook.read_line(deadline_in(std::chrono::seconds(2 * kSecondsToRun)));
  const int status = hook.finish();
  HookResult result{.output =
                        printable(fmt::to_string(fmt::join(split(hook.errors(), "\n"), " ")))};
  if (status == kTimedOut || status == 128 + SIGKILL) {
    result.failure = fmt::format("did not end within {} s", kSecondsToRun);
  } else if (status != 0) {
    result.failure = fmt::format("ended with status {}", status);
  }
  return result;
} catch (const std::system_error& failure) {
  return {fmt::format("could not be run ({})", failure.what())};
}

}  // namespace

std::map<std::string, HookResult> run_hooks(const HookInput& input) {
  std::map<std::string, HookResult> results;
  std::vector<std::jthread> runs;
  for (const auto& path : list_folder(paths::kHooks)) {
    if (!is_hook(path)) continue;
    runs.emplace_back([&input, path, &result = results[path]] { result = run_hook(path, input); });
  }
  runs.clear();
  std::string record;
  for (const auto& [path, result] : results) {
    if (!result.failure.empty()) record += fmt::format("{}\t{}\n", printable(path), result.failure);
  }
  Draft{paths::kFailedHooks, record, Sync::No}.publish();
  return results;
}

std::map<std::string, std::string> failed_hooks() {
  std::map<std::string, std::string> failures;
  const std::string record = read_attribute(paths::kFailedHooks);
  for (const auto& path : list_folder(paths::kHooks)) {
    for (const auto line : split(record, "\n")) {
      const auto fields = split(line, "\t");
      if (fields.front() == printable(path.string())) failures[path] = fields.back();
    }
  }
  return failures;
}

}  // namespace mesh
