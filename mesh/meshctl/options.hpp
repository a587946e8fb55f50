// What was typed on the command line, and what that names in the plan.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// The flags that choose hosts. With none, a command works on every managed host.
struct Scope {
  bool local = false;
  std::string as;
  std::vector<std::string> limit;
};

struct ApplyOptions {
  std::string file = "FILE";  // As advice names it.
  Scope scope;
  bool dry_run = false;
  bool renumber = false;
  bool force = false;
  bool take_over = false;
  std::vector<std::string> remove;
  std::chrono::seconds timeout{60};
};

std::optional<std::size_t> find_managed(const Plan& plan, const std::string& name);

// These throw UsageError.
std::size_t require_managed(const Plan& plan, const std::string& name, const std::string& fix);
std::size_t require_link(const Plan& plan, int id);

}  // namespace mesh
