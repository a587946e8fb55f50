#include "mesh/network/holds.hpp"

#include <fmt/format.h>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// Nobody can set this clock, and the file does not outlast a boot.
std::chrono::seconds uptime(Clock& clock) {
  return std::chrono::floor<std::chrono::seconds>(clock.now().time_since_epoch());
}

}  // namespace

// The first line is the expiry, and each of the others a port.
std::set<PortId> read_held_ports(const System& system) {
  const std::string text = system.disk.read(paths::kHolds).value_or("");
  const auto lines = split(text, "\n");
  if (lines.empty()) return {};
  const std::int64_t expiry = parse_number<std::int64_t>(lines.front()).value_or(0);
  const auto now = uptime(system.clock);
  if (expiry <= now.count() || expiry > (now + kHoldTime).count()) return {};
  std::set<PortId> ports;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const auto port = parse_port_id(lines[i]);
    if (!port) return {};
    ports.insert(*port);
  }
  return ports;
}

void write_held_ports(const System& system, const std::set<PortId>& ports) {
  if (ports.empty()) {
    system.disk.remove(paths::kHolds);
    return;
  }
  std::string text = fmt::format("{}\n", (uptime(system.clock) + kHoldTime).count());
  for (const PortId& port : ports) text += to_string(port) + '\n';
  system.disk.replace_unsynced(paths::kHolds, text);
}

}  // namespace mesh
