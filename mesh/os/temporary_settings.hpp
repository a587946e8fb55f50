// Changes values in sysfs or procfs for a while.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "sm/os/descriptor.hpp"

namespace mesh {

// A process of its own puts them back, in reverse order, so that happens even if this one is
// killed. Only for a program with one thread. A value that the kernel refuses stays as it is.
class TemporarySettings {
 public:
  struct Setting {
    std::string path;
    std::string value;
  };

  explicit TemporarySettings(const std::vector<Setting>& settings);
  TemporarySettings(const TemporarySettings&) = delete;
  TemporarySettings& operator=(const TemporarySettings&) = delete;
  ~TemporarySettings();

 private:
  sm::Descriptor lifeline_;  // The keeper acts when this is closed.
  pid_t keeper_ = 0;
};

}  // namespace mesh
