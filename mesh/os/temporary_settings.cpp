#include "mesh/os/temporary_settings.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "mesh/base/error.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

// One port that fails, or has gone, must not keep the others from their turn.
void write_each(const std::vector<TemporarySettings::Setting>& settings) {
  for (const auto& [path, value] : settings) {
    try {
      write_attribute(path, value);
    } catch (const std::system_error&) {
      continue;
    }
  }
}

[[noreturn]] void keep(int lifeline, const std::vector<TemporarySettings::Setting>& originals) {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  char nothing = 0;
  while (::read(lifeline, &nothing, 1) < 0 && errno == EINTR) {
  }
  write_each(originals);
  ::_exit(0);
}

}  // namespace

TemporarySettings::TemporarySettings(const std::vector<Setting>& settings) {
  std::vector<Setting> originals;
  for (const auto& [path, value] : settings) {
    originals.insert(originals.begin(), {path, read_attribute(path)});
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  const sm::Descriptor far_end{ends[0]};
  lifeline_ = sm::Descriptor{ends[1]};
  keeper_ = ::fork();
  if (keeper_ < 0) throw_errno("cannot start a process");
  if (keeper_ == 0) {
    lifeline_ = {};
    keep(far_end.get(), originals);
  }
  ::setpgid(keeper_, keeper_);  // Out of the reach of a signal to this whole job.
  write_each(settings);
}

TemporarySettings::~TemporarySettings() {
  lifeline_ = {};
  ::waitpid(keeper_, nullptr, 0);
}

}  // namespace mesh
