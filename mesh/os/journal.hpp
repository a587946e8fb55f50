// meshd's marks in the system's journal, which is the only history that ibmesh keeps.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mesh/model/history.hpp"

namespace mesh {

// A line of meshd's log, with fields that say the same to a program. It never fails.
void write_mark(EventKind kind, int link_id, const std::string& message);

// A time as journalctl takes it, in this host's time zone. Nothing if it is none.
std::optional<std::int64_t> parse_journal_time(const std::string& text);

// Oldest first. Throws std::system_error.
void read_marks(const std::function<void(const Mark&)>& take);

}  // namespace mesh
