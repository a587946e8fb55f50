// The user's programs that are told of faults.
#pragma once

#include <map>
#include <string>

namespace mesh {

struct HookInput {
  std::string json;     // On standard input.
  std::string subject;  // These two in the environment, for a script that has no reader of JSON.
  std::string text;
};

struct HookResult {
  std::string failure;  // Empty if it succeeded.
  std::string output;   // The end of it, on one line.
};

// Runs all at once, each for a bounded time, and records those that fail. By path.
std::map<std::string, HookResult> run_hooks(const HookInput& input);

// Why each failed the last time, by path.
std::map<std::string, std::string> failed_hooks();

}  // namespace mesh
