// From faults to words. Nothing reads these words again.
#pragma once

#include <string>

#include "mesh/model/fault.hpp"
#include "mesh/model/plan.hpp"

namespace mesh {

std::string to_string(Severity severity);

// Some details are others' text: pass all of this through printable() on its way to a terminal.
struct Wording {
  const Plan& plan;
  std::string file = "FILE";  // The topology, so that a fix can be run as it stands.

  std::string apply_command() const;
  std::string what(const Fault& fault) const;
  std::string fix(const Fault& fault) const;
  std::string sentence(const Fault& fault) const { return what(fault) + "; " + fix(fault); }

  // The sentence, after "link 2: " or "node1: ".
  std::string line(const Fault& fault) const;

  // An indented line for each, up to a screenful.
  std::string consequences(const Fault& fault) const;
};

}  // namespace mesh
