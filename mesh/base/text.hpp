#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mesh {

// Nothing unless the whole text is one number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// The words are in the order of the enumerators.
template <typename Enum>
std::optional<Enum> parse_word(const auto& words, std::string_view text) {
  const auto found = std::find(words.begin(), words.end(), text);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

std::string lower_case(std::string_view text);

// The non-empty runs between separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// The rest of the first line that starts with `key=`; empty if none does.
std::string_view value_of(std::string_view lines, std::string_view key);

// As "1 host" or "3 hosts".
std::string count_of(std::ptrdiff_t count, std::string_view noun);

// In UTC, as RFC 3339 has it; or for a person, once `use_local_times` has been called.
std::string time_text(std::int64_t unix_time);
void use_local_times();

// Writes each byte outside printable ASCII as \xNN, so that others' text cannot steer a terminal.
std::string printable(std::string_view text);

// As one word of a shell's command. The second leaves out quotes that are not needed.
std::string shell_quoted(std::string_view text);
std::string shell_word(std::string_view text);

// Tells versions of a text apart; it is no defence against forgery. Stored, so it never changes.
std::string digest(std::string_view text);

// One line for each row, with columns two spaces apart and no space at its end. Cells are ASCII.
// A row's last cell widens no column, so a short row may end in a long remark.
std::string align(const std::vector<std::vector<std::string>>& rows);

}  // namespace mesh
