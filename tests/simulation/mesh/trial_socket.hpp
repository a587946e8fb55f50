// The socket by which an agent tries its host's traffic.
#pragma once

#include <map>

#include "mesh/os/system.hpp"
#include "tests/simulation/mesh/fabric.hpp"

namespace mesh::sim {

class TrialSocket : public WaitingSocket {
 public:
  TrialSocket(Fabric& fabric, std::size_t host, Clock& clock)
      : fabric_(fabric), host_(host), clock_(clock) {}

  Deadline now() override { return clock_.now(); }
  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override;
  std::optional<std::uint32_t> receive_by(Deadline deadline) override;

 private:
  Fabric& fabric_;
  std::size_t host_;
  Clock& clock_;
  std::multimap<Time, std::uint32_t> answers_;
};

}  // namespace mesh::sim
