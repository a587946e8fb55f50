// Where the packets of each trial went, as far as the hosts' answers tell.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "mesh/health/inquiry.hpp"

namespace mesh::health {

// One trial, by indexes into the plan.
struct Journey {
  std::size_t from = 0;
  std::size_t to = 0;
  const Trial* trial = nullptr;
  std::optional<std::size_t> first_link;  // None if it had no route on the mesh.
};

// A host's part in forwarding a packet.
struct Turn {
  std::size_t host = 0;
  std::size_t from = 0;  // The neighbour that it came from.
  std::size_t to = 0;    // Where it ends.

  auto operator<=>(const Turn&) const = default;
};

// There and back.
struct Path {
  std::set<std::size_t> links;
  std::set<Turn> turns;
  std::optional<Journey> dead_end;  // A route on the way that leads off the mesh, or nowhere.
  bool is_known = true;             // False if it crosses a host that did not tell its routes.
  bool may_meet_sender = false;     // Whose kernel drops what comes in from its own address.

  bool passes(std::size_t host) const { return std::ranges::count(turns, host, &Turn::host) > 0; }
};

class Paths {
 public:
  explicit Paths(const Inquiry& inquiry);

  const std::vector<Journey>& journeys() const { return journeys_; }
  Path trace(const Journey& journey) const;

  // The way that the routes lead. Empty if a host on it did not tell its own.
  std::vector<Hop> hops(std::size_t from, std::size_t to) const;

  // The same kind of trial from the other end, or null.
  const Trial* way_back(const Journey& journey) const;

 private:
  void follow(std::size_t from, std::size_t to, std::optional<std::size_t> previous,
              Path& path) const;
  bool may_lead_back(std::size_t sender, std::size_t middle, std::size_t to) const;

  const Plan& plan_;
  std::vector<Journey> journeys_;
  std::map<std::pair<std::size_t, std::size_t>, Journey> routes_;  // By its two hosts.
};

}  // namespace mesh::health
