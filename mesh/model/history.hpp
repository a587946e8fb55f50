// What has happened on a host, as its journal tells.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace mesh {

enum class EventKind {
  // To a link. Where its two ends differ, the later in this list is the truer cause.
  Silent,
  LosesLargePackets,
  Lossy,
  NoCarrier,
  Absent,
  Recovered,
  RdmaDetoured,
  RdmaReturned,
  // To a link or to the host.
  Drained,
  Undrained,
  // To the host.
  Applied,
  Stopped,
  Started,
  Booted,
};

inline bool is_fault(EventKind kind) { return kind < EventKind::Recovered; }

// Journals and scripts hold these words, so they never change.
std::string_view to_string(EventKind kind);
std::optional<EventKind> parse_event_kind(std::string_view text);

// One entry in the journal. Times are in milliseconds, from the Unix epoch.
struct Mark {
  EventKind kind{};
  int link_id = 0;  // 0: it is of the host.
  std::int64_t time = 0;

  bool operator==(const Mark&) const = default;
};

// Something with its beginning and its end, or a run of several such.
struct Episode {
  EventKind kind{};
  int link_id = 0;
  std::int64_t start = 0;
  std::optional<std::int64_t> end;  // None: it still lasts. What takes no time ends at its start.
  int count = 1;
  std::int64_t length = 0;  // Of all in the run that have ended, added up.
  bool is_mixed = false;    // Faults of lesser kinds were part of it.

  bool operator==(const Episode&) const = default;
};

}  // namespace mesh
