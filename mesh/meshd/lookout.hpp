// Watches the detour round a drained cable. Its far leg is another host's cable, whose failure
// nothing else would tell this one.
#pragma once

#include <memory>

#include "mesh/os/system.hpp"

namespace mesh {

class Lookout {
 public:
  explicit Lookout(Kernel& kernel) : kernel_(kernel), echoes_(kernel.open_probe_socket()) {}

  // Once every kProbeInterval.
  bool finds_a_way(const ProbePath& detour);

 private:
  Kernel& kernel_;
  std::unique_ptr<ProbeSocket> echoes_;
  std::unique_ptr<ProbeSocket> knocks_;  // Only while echoes go unanswered, as it costs more.
  int contrary_ticks_ = 0;               // In a row, that speak against the verdict.
  bool is_first_tick_ = true;
  bool finds_a_way_ = true;
};

}  // namespace mesh
