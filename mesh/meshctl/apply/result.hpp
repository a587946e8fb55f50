#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/ssh/workstation.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/outcome.hpp"

namespace mesh {

// What `apply` or `destroy` came to. It is filled in as they go, so it holds after a failure too.
struct Result {
  std::map<std::string, std::vector<std::string>> changes;  // By host; only those with any.
  std::vector<std::string> problems;
  std::vector<std::string> warnings;
  std::vector<std::string> unmanaged_settings;
  bool committed = false;  // Hosts have been asked to change, so a failure is no mere refusal.
  std::optional<Judgement> status;
  std::vector<std::string> displaced;
  std::map<std::string, std::string> unmanaged_scripts;
  bool is_verified = false;
  bool is_partial = false;  // Some of the mesh's hosts took no part.
  std::size_t warnings_shown = 0;
};

// Notes what a host did, or would do, and throws what it refused. Safe to call from any thread.
void record(Result& result, const std::string& host, const Outcome& outcome);

// Prints the warnings so far, so that they come before the change that they are about.
void show_warnings(Workstation& here, Result& result);

// A failure is part of the result, so that what was done before it is reported too.
Result gather(const std::function<void(Result&)>& command);

ExitStatus report(Result result, const std::string& output);
std::string changes_foreseen(const Result& result);
std::string changes_made(const Result& result, std::string_view verb);

}  // namespace mesh
