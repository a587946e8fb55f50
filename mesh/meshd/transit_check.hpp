// Whether a neighbour forwards TCP. Its other neighbours send tests through it, and they are
// counted here as they arrive, so that neither a way back nor this host's firewall has a say.
#pragma once

#include <chrono>
#include <map>
#include <utility>
#include <vector>

#include "mesh/routing/paths.hpp"

namespace mesh {

inline constexpr std::chrono::milliseconds kTestInterval{200};

class TransitCheck {
 public:
  // Once every kTestInterval.
  void expect(const std::vector<TransitTest>& tests);
  void hear(Ipv4 middle, Ipv4 sender);

  bool forwards(Ipv4 middle) const;

 private:
  std::map<std::pair<Ipv4, Ipv4>, int> missed_;  // In a row, by middle host and sender.
};

}  // namespace mesh
