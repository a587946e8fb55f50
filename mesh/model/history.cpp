#include "mesh/model/history.hpp"

#include <algorithm>
#include <array>

namespace mesh {
namespace {

constexpr std::array<std::string_view, 12> kHappenings{
    "silent",  "loses-large-packets", "lossy",   "no-carrier", "absent",  "recovered",
    "drained", "undrained",           "applied", "stopped",    "started", "booted"};
static_assert(kHappenings.size() == static_cast<std::size_t>(Happening::Booted) + 1);

}  // namespace

std::string_view to_string(Happening kind) { return kHappenings[static_cast<std::size_t>(kind)]; }

std::optional<Happening> parse_happening(std::string_view text) {
  const auto* const found = std::ranges::find(kHappenings, text);
  if (found == kHappenings.end()) return std::nullopt;
  return static_cast<Happening>(found - kHappenings.begin());
}

}  // namespace mesh
