// Whether RDMA is to keep off one cable, as one end sees it. Each move breaks every connection, so
// it comes back far later than IP does.
#pragma once

#include <chrono>

#include "mesh/base/deadline.hpp"

namespace mesh {

inline constexpr std::chrono::seconds kRdmaHoldDown{30};

class RdmaHoldDown {
 public:
  // `has_other_way` says whether the far host can be reached without this cable. If not, it is most
  // likely off. Neither that nor a first start says anything against the cable.
  bool avoids(bool works, bool has_other_way, Deadline now) {
    has_worked_ = works || (has_worked_ && has_other_way);
    if (!works) until_ = has_worked_ ? now + kRdmaHoldDown : Deadline{};
    return !works || now < until_;
  }

 private:
  bool has_worked_ = false;
  Deadline until_;
};

}  // namespace mesh
