// What wakes meshd before its next probe is due. Failures throw std::runtime_error.
#pragma once

#include <csignal>

#include "mesh/base/deadline.hpp"
#include "mesh/os/netlink.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {

struct Alarm {
  int signal = 0;
  bool link_changed = false;  // Any of the host's interfaces.
  bool has_news = false;      // An urgent echo is waiting on some cable.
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
  Deadline links_ignored_until_;
};

}  // namespace mesh
