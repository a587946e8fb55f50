// What meshd knows of the meshd at the far end of one cable, and what it has yet to tell it.
#pragma once

#include <optional>
#include <set>

#include "mesh/protocol/hello.hpp"

namespace mesh {

class Adjacency {
 public:
  void hear(const Hello& hello);

  // Once for each probe. A neighbour whose word is needed has far less time to give it.
  void await(const MeshState& state, std::uint64_t view, bool is_needed);

  // A new one counts as up, so that a restart is no news until the far end has had its chance.
  bool is_heard() const { return unheard_ < kPatience; }
  bool is_up() const { return is_heard() && hears_us_; }

  // Null unless it is up and holds that view.
  const Progress* progress_in(std::uint64_t view) const;

  void queue(Ipv4 host) { unsent_.insert(host); }
  // Whether it may be waiting for anything that has changed since it was last told.
  bool has_news(const Progress& own) const;
  // With as many of the queued states as fit in that many bytes.
  Hello next_hello(const Progress& own, const MeshState& state, std::size_t room);

 private:
  static constexpr int kPatience = 100;  // In probes, as is the count.

  std::optional<Progress> progress_;
  bool hears_us_ = true;
  int unheard_ = 0;
  int out_of_step_ = 0;  // Probes in a row after which it answered with another view.
  std::set<Ipv4> unsent_;
  Progress told_;
};

}  // namespace mesh
