#include "mesh/media/ethernet/wires.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "mesh/media/ethernet/frames.hpp"

namespace mesh {
namespace {

std::vector<Tap> ethernet_taps(const std::vector<const HostFacts*>& hosts) {
  std::vector<Tap> taps;
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    if (!hosts[host]) continue;
    for (const Port& port : hosts[host]->ports) {
      if (port.ethernet()) taps.push_back({host, &port});
    }
  }
  return taps;
}

// A lossy cable may lose every link-local frame by chance, but hardly while it carries that many
// broadcasts.
bool has_switch(const std::vector<Tap>& taps) {
  std::set<std::size_t> hosts;
  std::map<std::uint64_t, std::size_t> callers;
  for (const auto& [host, port] : taps) {
    hosts.insert(host);
    if (port->ethernet()->token) callers[*port->ethernet()->token] = host;
  }
  Heard across;
  for (const auto& [host, port] : taps) {
    for (const Heard& heard : port->ethernet()->heard) {
      if (!callers.contains(heard.token) || callers.at(heard.token) == host) continue;
      across.broadcasts += std::clamp(heard.broadcasts, 0, kCallCopies);
      across.link_locals += std::clamp(heard.link_locals, 0, kCallCopies);
    }
  }
  return hosts.size() > 2 || (across.link_locals == 0 && across.broadcasts >= kCallCopies);
}

}  // namespace

bool Wire::reaches(const Port* port) const {
  return std::ranges::count(taps, port, &Tap::port) > 0;
}

std::vector<const Port*> Wire::ports_on(std::size_t host) const {
  std::vector<const Port*> ports;
  for (const Tap& tap : taps) {
    if (tap.host == host) ports.push_back(tap.port);
  }
  return ports;
}

const Tap* Wire::first_beyond(std::size_t host) const {
  const auto found = std::ranges::find_if(taps, [&](const Tap& tap) { return tap.host != host; });
  return found == taps.end() ? nullptr : &*found;
}

std::map<const Port*, Wire> trace_wires(const std::vector<const HostFacts*>& hosts) {
  const std::vector<Tap> taps = ethernet_taps(hosts);
  std::map<std::uint64_t, std::size_t> by_token;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (const auto& token = taps[i].port->ethernet()->token) by_token[*token] = i;
  }
  std::vector<std::size_t> group(taps.size());
  std::iota(group.begin(), group.end(), 0);
  for (std::size_t i = 0; i < taps.size(); ++i) {
    for (const Heard& heard : taps[i].port->ethernet()->heard) {
      if (!by_token.contains(heard.token)) continue;
      const std::size_t own = group[i];
      const std::size_t other = group[by_token.at(heard.token)];
      if (own != other) std::ranges::replace(group, own, other);
    }
  }
  std::map<std::size_t, Wire> by_group;
  for (std::size_t i = 0; i < taps.size(); ++i) by_group[group[i]].taps.push_back(taps[i]);
  std::map<const Port*, Wire> wires;
  for (auto& [number, wire] : by_group) {
    wire.has_switch = has_switch(wire.taps);
    for (const Tap& tap : wire.taps) wires[tap.port] = wire;
  }
  return wires;
}

}  // namespace mesh
