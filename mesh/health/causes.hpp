// What each cause means: its code, its weight and its words. docs/troubleshooting.md lists the
// codes.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "mesh/model/fault.hpp"

namespace mesh {

// What a fault does to the mesh. With any but None, it is not healthy.
enum class Harm {
  None,
  // To a host.
  Setup,
  Traffic,
  // To a link, from the least to the worst. One that is at risk still carries all its traffic.
  AtRisk,
  Degraded,
  Down,
  Miswired,
};

// In the words, {0} and so on are the fault's details. The place gives {host}, {peer}, {link}, its
// own {end} and the {far} one. {apply}, {undrain} and {update} are those commands, for the file in
// use.
struct Meaning {
  Cause cause;
  std::string_view code;  // Scripts rely on it.
  Severity severity;      // Unless the circumstances say otherwise.
  Harm harm;
  std::string_view what;
  std::string_view fix;
};

std::span<const Meaning> meanings();  // In the order of the causes.

inline const Meaning& meaning_of(Cause cause) {
  return meanings()[static_cast<std::size_t>(cause)];
}

inline Harm harm_of(const Fault& fault) {
  return fault.severity == Severity::Info ? Harm::None : meaning_of(fault.cause).harm;
}

inline bool harms_link(const Fault& fault) {
  return fault.place.link && harm_of(fault) >= Harm::AtRisk;
}

inline bool cuts_link(const Fault& fault) {
  return fault.place.link && harm_of(fault) >= Harm::Down;
}

inline bool is_one_of(const Fault& fault, std::initializer_list<Cause> causes) {
  return std::ranges::count(causes, fault.cause) > 0;
}

inline Fault make_fault(Cause cause, Place place, Details details = {}) {
  return {cause, meaning_of(cause).severity, std::move(place), std::move(details)};
}

}  // namespace mesh
