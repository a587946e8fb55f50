// What the lab's small programs have in common.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <string>
#include <system_error>
#include <vector>

namespace lab {

using Arguments = std::vector<std::string>;

// Thrown to have the usage printed.
struct BadUsage : std::exception {};

// Passes on the result of a system call, or throws.
template <typename Result>
Result checked(Result result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// The same for a call that fails with a null pointer.
template <typename Object>
Object* checked(Object* result, const char* what) {
  if (result == nullptr) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

inline int run_tool(int argc, char** argv, const char* usage, int (*run)(const Arguments&)) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const BadUsage&) {
    std::fputs(usage, stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, error.what());
    return 1;
  }
}

}  // namespace lab
