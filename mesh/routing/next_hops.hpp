// When a host may take up the cheapest way to another.
//
// Hosts hear news at different moments, and two that acted on different news could send a packet in
// circles. So a host forwards by a new way only once the neighbour on it has said that it forwards
// by the same view of the mesh. That neighbour has waited in its turn, so those nearest to the
// destination change first. Views only grow newer, and so along any path each host's next hop has a
// newer view than its own, or the same view and a cheaper way: no such path can close.
//
// A neighbour whose meshd says nothing is taken only where the mesh has no loop that it could
// close. A host's own packets cannot circle, since the kernel drops them if they come back.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "mesh/routing/paths.hpp"

namespace mesh {

struct Exit {
  Ipv4 cable{};               // This host's address on it.
  int mtu = 0;                // Of the whole path.
  bool equals_first = false;  // It is as sound as the first, so the two could share the load.

  bool operator==(const Exit&) const = default;
};

using Exits = std::vector<Exit>;  // The cables to one neighbour, the best first.

// How a host sends packets to one other.
struct NextHops {
  Exits own;
  // By the neighbour that they come from, to which they never go back. Nothing until it is first
  // safe to say, and meanwhile the routes stay as an earlier meshd left them.
  std::optional<std::map<Ipv4, Exits>> forwarded;

  bool operator==(const NextHops&) const = default;
};

// What a neighbour has said of its route to a destination.
enum class Word {
  Ready,    // It forwards by this host's view.
  Pending,  // Not yet.
  Silent,   // Its meshd says nothing.
};

using AskNeighbour = std::function<Word(Ipv4 neighbour)>;

// Moves `hops` on as far as is safe, and says whether they are now as the ways ask.
bool advance(NextHops& hops, Ipv4 destination, const std::vector<Way>& ways,
             const std::vector<Ipv4>& neighbours, const Graph& graph, const AskNeighbour& ask);

}  // namespace mesh
