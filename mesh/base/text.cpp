#include "mesh/base/text.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>

namespace mesh {

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const auto length = std::min(text.find_first_of(separators), text.size());
    if (length > 0) parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::string_view value_of(std::string_view lines, std::string_view key) {
  for (const auto line : split(lines, "\n")) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) {
      return line.substr(key.size() + 1);
    }
  }
  return {};
}

std::string count_of(std::ptrdiff_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Not fmt/chrono.h: recent clang rejects that of fmt 10, which Debian 13 has.
namespace {
bool times_are_local = false;  // NOLINT(*-non-const-global-variables): one program has one reader.
}  // namespace

void use_local_times() {
  ::tzset();
  times_are_local = true;
}

std::string time_text(std::int64_t unix_time) {
  constexpr std::int64_t kEndOf9999 = 253'402'300'799;
  const std::time_t time = std::clamp<std::int64_t>(unix_time, 0, kEndOf9999);
  std::tm parts{};
  std::array<char, sizeof "9999-12-31T23:59:59Z"> text{};
  if (times_are_local) {
    std::strftime(text.data(), text.size(), "%F %T", ::localtime_r(&time, &parts));
  } else {
    std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&time, &parts));
  }
  return text.data();
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c >= ' ' && c <= '~') {
      safe += c;
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return safe;
}

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + '\'';
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789+,-./:@_";
  const bool is_plain = lower_case(text).find_first_not_of(kPlain) == std::string::npos;
  return is_plain && !text.empty() ? std::string(text) : shell_quoted(text);
}

std::string digest(std::string_view text) {
  std::uint64_t fnv1a = 0xcbf29ce484222325;
  for (const char c : text) fnv1a = (fnv1a ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", fnv1a);
}

std::string align(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - row[i].size() + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace mesh
