// What meshd tells meshctl about its host.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mesh {

enum class LinkHealth {
  Absent,  // The port has no interface.
  NoCarrier,
  Silent,    // It has carrier, but the neighbour does not answer.
  Settling,  // The neighbour answers, but not yet for long enough to be trusted.
  Steady,
};

// What may ail a cable that answers.
enum class Sickness { None, Lossy, LosesLargePackets };

struct LinkReport {
  int id = 0;
  LinkHealth health = LinkHealth::Absent;
  int demotions = 0;  // Times that its traffic was moved away, since meshd started.
  Sickness sickness = Sickness::None;  // With one it is not Steady.
  std::optional<double> loss;          // The share of the latest probes, there and back.
  std::optional<std::int64_t> since;   // When it last failed, fell sick or recovered; Unix time.
  int flaps = 0;                       // Times that it failed or fell sick in the last hour.
  bool held = false;                   // This end keeps traffic off it, for an `apply`.
  bool rdma_detour = false;            // RDMA to its far host goes by soft-RoCE.

  bool operator==(const LinkReport&) const = default;
};

struct MeshdReport {
  std::string plan_digest;  // digest() of the plan.json text that it is following.
  std::vector<LinkReport> links;
  // What it has yet to put right, each with its cause. Empty once the host matches the plan.
  std::vector<std::string> problems;
  std::int64_t drains_serial = 0;  // Of the drains that it is following.
  // This host and all its neighbours that speak have the routes of the latest state in place.
  bool settled = false;

  const LinkReport* link(int id) const {
    const auto found = std::ranges::find(links, id, &LinkReport::id);
    return found == links.end() ? nullptr : &*found;
  }

  bool operator==(const MeshdReport&) const = default;
};

}  // namespace mesh
