// How the agent knows that meshd's loop goes round: the time of its report keeps moving.
#pragma once

#include "mesh/base/deadline.hpp"

namespace mesh {

class Heartbeat {
 public:
  // In each round of the loop.
  void beat();

 private:
  Deadline next_;
};

// Of a meshd that has a report. It may wait a second to see.
bool meshd_has_heartbeat();

}  // namespace mesh
