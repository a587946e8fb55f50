// What wakes meshd before its next probe is due. Failures throw std::runtime_error.
#pragma once

#include <csignal>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "mesh/os/netlink.hpp"
#include "mesh/os/probe.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {

struct Alarm {
  int signal = 0;
  bool link_changed = false;  // Any of the host's interfaces.
  std::vector<Notice> notices;
};

class Alarms {
 public:
  // The signals must be blocked.
  explicit Alarms(const sigset_t& signals);

  // Returns an empty one at the deadline.
  Alarm wait(Deadline deadline);

 private:
  sm::Descriptor signals_;
  NetlinkSocket links_;
  sm::Descriptor notices_;
  Deadline deaf_until_;  // To all but signals.
};

}  // namespace mesh
