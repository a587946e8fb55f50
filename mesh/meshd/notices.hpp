// Which faults to tell people of, and when. Every host keeps these times, so that one can tell of
// the end of a fault whose start another has told.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "mesh/model/drains.hpp"
#include "mesh/model/notice.hpp"
#include "mesh/routing/condition.hpp"

namespace mesh {

enum class Trouble {
  Fault,
  Excused,  // It is drained, or hidden behind another's fault.
};

using Troubles = std::map<Subject, Trouble>;  // All else is sound.

// A host that is off is one fault, and its cables are none.
Troubles troubles_in(const Plan& plan, const MeshCondition& condition, const Drained& drained);

// Whether this host's meshd has run the longest of those that it hears, and so has seen the most.
bool is_notifier(const MeshState& state, Ipv4 self);

class NoticeTimer {
 public:
  std::vector<Notice> step(const Troubles& troubles, Deadline now, std::int64_t unix_time);

 private:
  // It goes on through short recoveries.
  struct Outage {
    Deadline began;
    std::int64_t since = 0;
    std::optional<Deadline> sound_since;
    bool is_told = false;
  };
  struct Record {
    std::optional<Outage> outage;
    int relapses = 0;
    Deadline last_end;
  };

  static std::optional<Notice> advance(Subject subject, Record& record,
                                       std::optional<Trouble> trouble, Deadline now);

  std::map<Subject, Record> records_;
};

}  // namespace mesh
