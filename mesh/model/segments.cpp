#include "mesh/model/segments.hpp"

#include <algorithm>

#include "mesh/base/hash.hpp"

namespace mesh {

std::string interface_of(const Segment& segment) {
  return std::string(kSegmentPrefix) + segment.name;
}

std::uint32_t vni_of(const Segment& segment) {
  std::uint64_t hash = 0;
  for (const char letter : segment.name) hash = scramble(hash ^ static_cast<std::uint8_t>(letter));
  return static_cast<std::uint32_t>(hash >> 40U);
}

std::vector<const Segment*> own_segments(const HostPlan& plan) {
  std::vector<const Segment*> own;
  for (const Segment& segment : plan.mesh.segments) {
    if (segment.spans(plan.mesh.hosts[plan.self])) own.push_back(&segment);
  }
  return own;
}

std::vector<IpPrefix> addresses_on(const Segment& segment, const Host& host) {
  const auto found = segment.addresses.find(host.name);
  return found == segment.addresses.end() ? std::vector<IpPrefix>{} : found->second;
}

bool has_ipv6(const Segment& segment) {
  return std::ranges::any_of(segment.addresses, [](const auto& host) {
    return std::ranges::any_of(host.second, &IpPrefix::is_ipv6);
  });
}

bool is_segment_address(const IpPrefix& address, const Plan& plan) {
  for (const Segment& segment : plan.segments) {
    for (const auto& [host, addresses] : segment.addresses) {
      if (std::ranges::count(addresses, address.alone(), &IpPrefix::alone) > 0) return true;
    }
  }
  return false;
}

}  // namespace mesh
