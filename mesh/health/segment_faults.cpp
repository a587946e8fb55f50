// Faults of the segments. Those of the mesh beneath them are found first, and need no repeating.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mesh/health/inquiry.hpp"
#include "mesh/model/segments.hpp"

namespace mesh::health {
namespace {

using enum Cause;

bool is_as_planned(Inquiry& inquiry, std::size_t host) {
  return !inquiry.find([&](const Fault& fault) {
    return fault.place.host == host && harm_of(fault) == Harm::Setup;
  });
}

bool reaches(const HostFacts& facts, const Host& other) {
  return !facts.trials || std::ranges::any_of(*facts.trials, [&](const Trial& trial) {
    return trial.path == Trial::Path::Route && trial.host_id == other.id && trial.reach.works();
  });
}

// Returns whether it works on that host.
bool check_on_host(Inquiry& inquiry, std::size_t host, const Segment& segment,
                   const SegmentFacts& facts) {
  const auto name = with<"segment">(segment.name);
  const auto bridge = with<"bridge">(segment.bridge.value_or(""));
  const bool is_narrow = facts.widest_guest_mtu > facts.mtu;
  if (facts.lacks_bridge) inquiry.report(NoBridge, {host}, name, bridge);
  if (!facts.uplink.empty()) {
    inquiry.report(SegmentLoop, {host}, name, bridge, with<"uplink">(facts.uplink));
  } else if (is_narrow) {
    inquiry.report(SegmentNarrow, {host}, name, bridge, with<"mtu">(facts.mtu),
                   with<"guest_mtu">(facts.widest_guest_mtu));
  }
  if (const auto address = parse_ip_address(facts.diverted)) {
    inquiry.report(SegmentDiverted, {host}, name, with<"address">(address_text(*address)));
  }
  // A host that has just been cut off still counts as heard.
  const auto is_within_reach = [&](const Host& other) {
    return &other == &inquiry.plan.hosts[host] || !segment.spans(other) ||
           reaches(*inquiry.answers[host].facts, other);
  };
  if (!facts.blocked.empty() && std::ranges::all_of(inquiry.plan.hosts, is_within_reach)) {
    inquiry.report(SegmentBlocked, {host}, name, with<"address">(facts.blocked));
  }
  std::vector<std::string> silent;
  for (const Ipv4 address : facts.unheard) {
    const auto peer = owner_of(address, inquiry.plan);
    if (peer && is_as_planned(inquiry, *peer) &&
        reaches(*inquiry.answers[host].facts, inquiry.plan.hosts[*peer])) {
      silent.push_back(inquiry.plan.hosts[*peer].name);
    }
  }
  if (!silent.empty()) {
    inquiry.report(SegmentSilent, {host}, name, with<"peers">(fmt::join(silent, ", ")),
                   with<"port">(kSegmentPort));
  }
  return facts.uplink.empty() && !is_narrow && facts.diverted.empty() && facts.blocked.empty() &&
         facts.unheard.empty();
}

}  // namespace

SegmentStatus check_segment(Inquiry& inquiry, const Segment& segment) {
  SegmentStatus status;
  for (std::size_t host = 0; host < inquiry.answers.size(); ++host) {
    const auto& facts = inquiry.answers[host].facts;
    if (!facts || !segment.spans(inquiry.plan.hosts[host])) continue;
    const auto own = std::ranges::find(facts->segments, segment.name, &SegmentFacts::name);
    const bool is_there = own != facts->segments.end() && is_as_planned(inquiry, host);
    if (is_there) status.mtu = own->mtu;
    const bool works = is_there && check_on_host(inquiry, host, segment, *own);
    status.state =
        works && status.state != LinkState::Degraded ? LinkState::Up : LinkState::Degraded;
  }
  return status;
}

}  // namespace mesh::health
