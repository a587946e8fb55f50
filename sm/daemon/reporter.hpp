// Tells the log, systemd and the status file how the SM is.
#pragma once

#include <string>

#include "sm/link/link_machine.hpp"
#include "sm/os/watchdog.hpp"

namespace sm {

class Reporter {
 public:
  // Takes systemd's RUNTIME_DIRECTORY, or an empty string, and says "ready".
  explicit Reporter(std::string directory);

  // To be called every second or more often, changed or not: it also feeds the watchdog.
  void report(const Status& status, Time now);

 private:
  void write_file(const Status& status) const;

  std::string directory_;
  Status published_;
  bool logged_ = true;
  // A peer can change our role many times a second. The latest is logged when there is room.
  Budget log_lines_{60, std::chrono::seconds(10)};
  Watchdog watchdog_;
};

}  // namespace sm
