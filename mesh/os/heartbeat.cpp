#include "mesh/os/heartbeat.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "mesh/base/paths.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

void Heartbeat::beat() {
  if (!has_passed(next_)) return;
  next_ = deadline_in(std::chrono::milliseconds(400));
  ::utimensat(AT_FDCWD, paths::kMeshdReport, nullptr, 0);
}

bool meshd_has_heartbeat() {
  const System& system = this_system();
  const auto is_fresh = [&] { return system.disk.was_just_written(paths::kMeshdReport); };
  return comes_true(system, is_fresh, std::chrono::seconds(1));
}

}  // namespace mesh
