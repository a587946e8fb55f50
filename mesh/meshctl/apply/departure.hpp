// The hosts named by --remove. One that fails must not keep the others from changing.
#pragma once

#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"

namespace mesh {

class Departure {
 public:
  // Locks and surveys them. Throws Refusal if one is reached over the mesh itself.
  Departure(Workstation& here, std::vector<Host> hosts, Result& result);

  // Each first has the others' traffic go round it.
  void destroy(bool dry_run);

 private:
  void note_failures(const HostFailures& failures);

  Plan plan_;
  Fleet fleet_;
  Result& result_;
  HostAnswers answers_{plan_.hosts.size()};
};

}  // namespace mesh
