// What the commands share: their input file and their two output streams.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/model/plan.hpp"

namespace mesh {

// The file named, or else the copy that `apply` left on this host.
Plan load_plan(const std::optional<std::string>& file);

// The same, but a stored copy that is invalid may hold someone's edit, and is not passed over.
Plan load_plan_to_apply(const std::optional<std::string>& file);

// Its name, for a command that is to be run as it is printed.
std::string file_in_use(const std::optional<std::string>& file);

// To standard output. Throws if that fails, so that a full disk cannot pass for success.
void print_result(std::string_view text);

// To standard error, each as "error: ..." or "warning: ...".
void print_lines(std::string_view kind, const std::vector<std::string>& lines);

bool output_is_terminal();
bool use_colour();

}  // namespace mesh
