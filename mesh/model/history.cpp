#include "mesh/model/history.hpp"

#include <array>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

constexpr std::array<std::string_view, 14> kEventKinds{"silent",        "loses-large-packets",
                                                       "lossy",         "no-carrier",
                                                       "absent",        "recovered",
                                                       "rdma-detoured", "rdma-returned",
                                                       "drained",       "undrained",
                                                       "applied",       "stopped",
                                                       "started",       "booted"};
static_assert(kEventKinds.size() == static_cast<std::size_t>(EventKind::Booted) + 1);

}  // namespace

std::string_view to_string(EventKind kind) { return kEventKinds[static_cast<std::size_t>(kind)]; }

std::optional<EventKind> parse_event_kind(std::string_view text) {
  return parse_word<EventKind>(kEventKinds, text);
}

}  // namespace mesh
