// Finds what each of many paths carries, without flooding the cables that they share.
#pragma once

#include <chrono>
#include <vector>

#include "mesh/model/traffic.hpp"
#include "mesh/os/probe.hpp"

namespace mesh {

// Tries each path again and again, until it works or has been given that much time. Only one path
// at a time gets full-size packets: all hosts do this at once, and a burst from each to every other
// would crowd out the user's traffic, and make meshd condemn sound cables.
std::vector<Reach> try_paths(WaitingSocket& socket, const std::vector<ProbePath>& paths,
                             std::chrono::milliseconds time);

}  // namespace mesh
