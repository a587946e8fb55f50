// What each cause means. docs/troubleshooting.md lists the codes.
#pragma once

#include <string_view>

namespace mesh {

enum class Cause {
#define CAUSE(name, ...) name,
#include "mesh/model/causes.def"
#undef CAUSE
};

enum class Severity { Error, Warning, Info };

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

// From the deepest. A fault can explain only those of its own cause, and those that lie above it.
enum class Depth {
  AtHost,
  AtCard,
  AtPort,
  AtInterface,
  AtCable,
  AtSmPort,
  AtSm,
  AtSetup,
  AtIp,
  AtTraffic,
  AtQuality,
  AtSurface,  // It may be no more than a sign of any other.
};

// The words name what is filled in. The place gives {host}, {peer}, {link}, its own {end} and the
// {far} one. {apply}, {undrain} and {update} are those commands, for the file in use. Any other
// name is a detail, which whoever makes the fault must give.
struct Meaning {
  std::string_view code;  // Scripts rely on it.
  Severity severity;      // Unless the circumstances say otherwise.
  Harm harm;
  Depth depth;
  std::string_view what;
  std::string_view fix;
};

namespace causes {

using enum Severity;
using enum Depth;

// A failed trial stands alone only where a host on its path was not asked.
inline constexpr std::string_view kAskAll = "run `meshctl doctor` for all hosts, which tells why";

inline constexpr Meaning kMeanings[] = {
#define CAUSE(name, ...) {__VA_ARGS__},
#include "mesh/model/causes.def"
#undef CAUSE
};

}  // namespace causes

constexpr const Meaning& meaning_of(Cause cause) {
  return causes::kMeanings[static_cast<int>(cause)];
}

}  // namespace mesh
