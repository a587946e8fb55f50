// The one judgement of a mesh. `status`, `doctor`, `metrics`, `graph` and `apply` are views of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/answer.hpp"
#include "mesh/model/fault.hpp"

namespace mesh {

enum class LinkState { Up, Degraded, Down, Miswired, Unknown };

std::string to_string(LinkState state);

// By indexes into the plan.
struct Hop {
  std::size_t link = 0;
  std::size_t host = 0;  // At its far end.
};

struct LinkStatus {
  LinkState state = LinkState::Unknown;
  std::optional<Fault> reason;   // Always given unless it is up or unknown; else it is a note.
  bool has_old_numbers = false;  // It is Active with LIDs or a prefix other than those planned.
  std::string rate;
  std::optional<Mode> mode;
  std::optional<int> mtu;
  std::optional<std::size_t> master;  // The host whose SM is master.
  std::optional<Hop> traffic;         // How the traffic between its hosts sets out, if it arrives.
  std::vector<Hop> path;              // All of that way from its first end, if it is known.
  bool is_detoured = false;           // It sets out for a third host, whatever becomes of it.
  std::optional<double> loss;         // These three as meshd has them, at the worse or later end.
  std::optional<std::int64_t> since;
  int flaps = 0;
  std::optional<int> spare_paths;  // Other ways between its hosts that are known to work.
  bool has_rdma = true;            // False for plain Ethernet.
  bool rdma_detour = false;        // Its hosts' RDMA goes by soft-RoCE.
  // In bits a second, from its first end and back. Only `status --watch` knows it.
  std::optional<std::array<double, 2>> throughput;
};

struct SegmentStatus {
  LinkState state = LinkState::Unknown;  // Or up, or degraded if any of its hosts has trouble.
  std::optional<int> mtu;
};

struct Judgement {
  std::string file = "FILE";                // The topology, as fixes name it.
  std::vector<Fault> faults;                // One for each cause, the gravest and deepest first.
  std::vector<std::optional<Fault>> hosts;  // For each of plan.hosts, the first that harms it.
  std::vector<LinkStatus> links;            // One for each of plan.links.
  bool healthy = false;                     // As far as hosts were asked.
  Drained drained;
  bool tested = false;                  // Whether all that were asked have tried their traffic.
  std::vector<SegmentStatus> segments;  // One for each of plan.segments.
};

// The more the answers hold, the more it finds: what they leave out, it takes for unknown. A plan
// with no links stands for having no file, and any port may then be meant for the mesh.
Judgement judge(const Plan& plan, const HostAnswers& answers, const std::string& file = "FILE");

// Whether a port may yet come up by itself, and so is not to be judged too soon.
bool is_coming_up(const HostAnswers& answers);

// For each host that proves to be the same machine as another.
std::vector<Fault> find_aliases(const Plan& plan, const HostAnswers& answers);

}  // namespace mesh
