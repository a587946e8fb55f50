// The log of all of ibmesh's programs. It is silent until main() starts it.
#pragma once

#include <fmt/core.h>

namespace sm {

enum class LogLevel { Debug, Info, Warning, Error };

// To standard error, with each line's priority if that is the journal. Only `verbose` shows Debug.
void start_log(bool verbose);
void stop_log();

// Ask this before working out a value that only the log needs.
bool is_logged(LogLevel level);

// A log that cannot be written stops nothing.
void write_log(LogLevel level, fmt::string_view format, fmt::format_args values);

template <typename... Values>
void log_debug(fmt::format_string<Values...> format, Values&&... values) {
  write_log(LogLevel::Debug, format, fmt::make_format_args(values...));
}

template <typename... Values>
void log_info(fmt::format_string<Values...> format, Values&&... values) {
  write_log(LogLevel::Info, format, fmt::make_format_args(values...));
}

template <typename... Values>
void log_warning(fmt::format_string<Values...> format, Values&&... values) {
  write_log(LogLevel::Warning, format, fmt::make_format_args(values...));
}

template <typename... Values>
void log_error(fmt::format_string<Values...> format, Values&&... values) {
  write_log(LogLevel::Error, format, fmt::make_format_args(values...));
}

}  // namespace sm
