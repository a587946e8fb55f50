// How the hosts of any shape get round a failure by themselves, before OSPF has spread the news.
//
// The shortest paths to a destination form a tree. A host whose parent is out of reach turns the
// packet down its own branch of that tree, to the cable that leaves the branch and rejoins the tree
// nearest the root. The hosts on the way down know such a packet because it comes from their
// parent, and the best way out of their branch is the same cable. Beyond it, the usual routes take
// over.
//
// If the parent itself is dead, a branch may have no way out but into another of that parent's
// branches. Those are ranked by how many such steps they are from a real way out, and a packet only
// moves to a better rank.
//
// A host turns only packets that began in its branch, or in one that hands on to it. Each turn of a
// packet is therefore nearer the root than the last, or at a better rank, and so no packet circles,
// however many cables or hosts have failed.
#pragma once

#include <cstddef>
#include <vector>

#include "mesh/routing/shortest_paths.hpp"

namespace mesh {

// What one host does with the packets for one destination. All are indexes of hosts.
struct Escape {
  std::size_t destination = 0;
  std::size_t parent = 0;            // The neighbour on the shortest path.
  std::size_t instead = 0;           // The neighbour on the way out.
  std::vector<std::size_t> sources;  // The other hosts whose packets it may turn.
};

// For each destination to which that host has a way out.
std::vector<Escape> escapes_of(std::size_t self, const ShortestPaths& paths, const Plan& plan);

}  // namespace mesh
