// Paces repairs that keep failing or keep being undone, so that meshd joins no tug of war.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace mesh {

// A repair is known by its description.
class Backoff {
 public:
  using Time = std::chrono::steady_clock::time_point;

  bool allows(const std::string& repair, Time now) const;

  // `failure` is empty if the kernel took it. A `routine` one is also made when nothing is wrong.
  void note(const std::string& repair, Time now, const std::string& failure, bool routine);

  // Why a repair that is still needed has not been made.
  std::string excuse(const std::string& repair) const;

  // Forgets the repairs that have lasted.
  void expire(Time now);

  // After a change of plan or of a cable's health, routine and failed repairs start afresh.
  void forgive();
  void forget(const std::string& repair) { histories_.erase(repair); }

 private:
  struct History {
    int tries = 0;
    Time next_try;
    std::string failure;
    bool routine = false;
  };

  std::map<std::string, History> histories_;
};

}  // namespace mesh
