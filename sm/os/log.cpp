// The one source that includes spdlog, which is slow to compile.

// Recent clang rejects fmt 10's compile-time check of spdlog's own format strings.
#ifdef __clang__
#define FMT_CONSTEVAL
#endif

#include "sm/os/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace sm {
namespace {

std::optional<spdlog::logger> logger;

spdlog::level::level_enum spdlog_level(LogLevel level) {
  switch (level) {
    case LogLevel::Debug: return spdlog::level::debug;
    case LogLevel::Info: return spdlog::level::info;
    case LogLevel::Warning: return spdlog::level::warn;
    case LogLevel::Error: break;
  }
  return spdlog::level::err;
}

// The journal takes a line's priority from this prefix. spdlog's own sink for it sends datagrams,
// which lose their unit if the process ends before they are read, as it does after a fatal error.
class JournalPriority : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string_view prefix = prefix_for(message.level);
    line.append(prefix.begin(), prefix.end());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JournalPriority>();
  }

 private:
  static std::string_view prefix_for(spdlog::level::level_enum level) {
    if (level >= spdlog::level::err) return SD_ERR;
    if (level == spdlog::level::warn) return SD_WARNING;
    return level == spdlog::level::info ? SD_INFO : SD_DEBUG;
  }
};

// The variable alone does not tell, as a service's children inherit it.
bool stderr_is_journal() {
  const char* const journal = std::getenv("JOURNAL_STREAM");
  struct stat stream{};
  return journal != nullptr && ::fstat(STDERR_FILENO, &stream) == 0 &&
         journal == std::to_string(stream.st_dev) + ':' + std::to_string(stream.st_ino);
}

}  // namespace

void start_log(bool verbose) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>("%l: %v");
  if (stderr_is_journal()) {
    formatter->add_flag<JournalPriority>('*').set_pattern("%*%l: %v");
  } else if (verbose) {
    formatter->set_pattern("%T.%e %l: %v");
  }
  auto sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  sink->set_formatter(std::move(formatter));
  logger.emplace("", std::move(sink));
  logger->set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

void stop_log() { logger.reset(); }

bool is_logged(LogLevel level) { return logger && logger->should_log(spdlog_level(level)); }

void write_log(LogLevel level, fmt::string_view format, fmt::format_args values) {
  if (!is_logged(level)) return;
  const std::string text = fmt::vformat(format, values);
  logger->log(spdlog_level(level), spdlog::string_view_t(text));
}

}  // namespace sm
