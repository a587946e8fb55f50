#include "sm/daemon/reporter.hpp"

#include <fcntl.h>
#include <systemd/sd-daemon.h>

#include <cstdio>
#include <utility>

#include "sm/os/descriptor.hpp"
#include "sm/os/log.hpp"

namespace sm {
namespace {

std::string one_line(const Status& status) {
  return std::string(to_string(status.role)) + ": " + status.reason;
}

}  // namespace

Reporter::Reporter(std::string directory) : directory_(std::move(directory)) {
  sd_notify(0, "READY=1");
}

void Reporter::report(const Status& status, Time now) {
  watchdog_.feed();
  if (status != published_) {
    published_ = status;
    logged_ = false;
    write_file(status);
    sd_notifyf(0, "STATUS=%s", one_line(status).c_str());
  }
  if (!logged_ && log_lines_.spend(now)) {
    logged_ = true;
    if (status.is_fault) {
      log_warning("{}", one_line(status));
    } else {
      log_info("{}", one_line(status));
    }
  }
}

// A full /run must not stop the link. No file is then better than an outdated one.
void Reporter::write_file(const Status& status) const {
  if (directory_.empty()) return;
  const std::string path = directory_ + "/status";
  const std::string draft = path + ".new";
  const std::string text = "role=" + std::string(to_string(status.role)) +
                           "\nreason=" + status.reason +
                           "\nfailovers=" + std::to_string(status.failovers) + '\n';
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file || ::write(file.get(), text.data(), text.size()) != std::ssize(text) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    ::unlink(path.c_str());
  }
}

}  // namespace sm
