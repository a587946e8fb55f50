#include "mesh/meshctl/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/files.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {

Plan load_plan(const std::optional<std::string>& file) {
  if (file) return load_topology(*file);
  try {
    return load_topology(paths::kTopology);
  } catch (const InvalidTopology&) {
    if (const auto stored = surviving_plan(this_system().disk)) return stored->mesh;
    if (std::filesystem::exists(paths::kTopology)) throw;
    throw UsageError("no mesh has been applied to this machine", "name a topology file");
  }
}

Plan load_plan_to_apply(const std::optional<std::string>& file) {
  if (file || read_file(paths::kTopology).value_or("").empty()) return load_plan(file);
  try {
    return load_topology(paths::kTopology);
  } catch (const InvalidTopology& invalid) {
    throw InvalidTopology(
        fmt::format("{}\nTo go back to the running topology, run `rm {} && meshctl apply`.",
                    invalid.what(), paths::kTopology));
  }
}

std::string file_in_use(const std::optional<std::string>& file) {
  return file.value_or(paths::kTopology);
}

void print_result(std::string_view text) { write_all(STDOUT_FILENO, text, "the output"); }

void print_lines(std::string_view kind, const std::vector<std::string>& lines) {
  for (const auto& line : lines) fmt::print(stderr, "{}: {}\n", kind, printable(line));
}

bool output_is_terminal() { return ::isatty(STDOUT_FILENO) == 1; }

bool use_colour() {
  const char* const no_colour = std::getenv("NO_COLOR");
  return output_is_terminal() && (!no_colour || *no_colour == '\0');
}

}  // namespace mesh
