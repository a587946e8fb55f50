// Failed trials, and which known fault explains each.
#pragma once

#include <vector>

#include "mesh/health/paths.hpp"

namespace mesh::health {

// One thing that one trial lacked.
struct Symptom {
  Journey journey;
  Path path;
  Cause lack;  // NoRoute, NoAnswer, NoFullSize or NoTcp.

  Trial::Path kind() const { return journey.trial->path; }
  bool is_total() const { return lack == Cause::NoRoute || lack == Cause::NoAnswer; }
};

std::vector<Symptom> find_symptoms(const Paths& paths);

bool lacks(const Reach& reach, Cause lack);

// As "TCP".
std::string what_is_stopped(const Symptom& symptom);

Fault as_fault(const Plan& plan, const Symptom& symptom);

// Null if none does.
Fault* find_explanation(Inquiry& inquiry, const Symptom& symptom);

}  // namespace mesh::health
