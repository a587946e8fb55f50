#include "mesh/os/journal.hpp"

#include <syslog.h>
#include <systemd/sd-journal.h>

#include <algorithm>
#include <memory>
#include <system_error>

#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"

namespace mesh {
namespace {

constexpr const char* kMarkId = "MESSAGE_ID=7700c1b5e0d24a6f9b3e8f21a4d6c077";

int checked(int result) {
  if (result < 0) {
    throw std::system_error(-result, std::generic_category(), "cannot read the journal");
  }
  return result;
}

// Empty if the entry lacks it. It lasts until the next call.
std::string_view field_of(sd_journal* journal, std::string_view name) {
  const void* data = nullptr;
  std::size_t size = 0;
  if (sd_journal_get_data(journal, std::string(name).c_str(), &data, &size) < 0) return {};
  return std::string_view{static_cast<const char*>(data), size}.substr(name.size() + 1);
}

}  // namespace

void write_mark(EventKind kind, int link_id, const std::string& message) {
  sd_journal_send("MESSAGE=%s", message.c_str(), "%s", kMarkId, "SYSLOG_IDENTIFIER=meshd",
                  "PRIORITY=%d", is_fault(kind) ? LOG_WARNING : LOG_INFO, "IBMESH_EVENT=%s",
                  std::string(to_string(kind)).c_str(), "IBMESH_LINK=%d", link_id, nullptr);
}

// libsystemd keeps its reader of times to itself.
std::optional<std::int64_t> parse_journal_time(const std::string& text) {
  Child analyze{{"systemd-analyze", "timestamp", "--", text}};
  std::optional<std::int64_t> seconds;
  while (const auto line = analyze.read_line(deadline_in(std::chrono::seconds(30)))) {
    const auto words = split(*line, " @.");
    if (words.size() > 2 && words[0] == "UNIX") seconds = parse_number<std::int64_t>(words[2]);
  }
  return seconds ? std::optional(*seconds * 1000) : std::nullopt;
}

void read_marks(const std::function<void(const Mark&)>& take) {
  sd_journal* journal = nullptr;
  checked(sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM));
  const std::unique_ptr<sd_journal, void (*)(sd_journal*)> closer{journal, sd_journal_close};
  // Any user may write to the journal.
  for (const char* match : {kMarkId, "_UID=0"}) checked(sd_journal_add_match(journal, match, 0));
  while (checked(sd_journal_next(journal)) > 0) {
    std::uint64_t microseconds = 0;
    checked(sd_journal_get_realtime_usec(journal, &microseconds));
    const auto time = static_cast<std::int64_t>(microseconds / 1000);
    const auto kind = parse_event_kind(field_of(journal, "IBMESH_EVENT"));
    const auto link_id = parse_number<int>(field_of(journal, "IBMESH_LINK"));
    if (kind && link_id) take({*kind, *link_id, time});
  }
}

}  // namespace mesh
