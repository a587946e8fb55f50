// The numbers of a segment, and what is there of it on a host.
#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"

namespace mesh {

inline constexpr std::string_view kSegmentPrefix = "mesh-";
inline constexpr int kSegmentOverhead = 50;
inline constexpr int kLeastIpv6Mtu = 1280;
// Not 4789 or 8472, where Proxmox's and flannel's own tunnels listen.
inline constexpr std::uint16_t kSegmentPort = 7789;
// Only root may send from these, so no local user can put a frame on a segment.
inline constexpr std::uint16_t kFirstSourcePort = 512;
inline constexpr std::uint16_t kLastSourcePort = 1023;
inline constexpr std::uint32_t kSegmentAddressMetric = 7700;  // It marks an address as ours.

std::string interface_of(const Segment& segment);
// It follows from the name alone, so that no segment depends on another.
std::uint32_t vni_of(const Segment& segment);

// Those that span the plan's own host.
std::vector<const Segment*> own_segments(const HostPlan& plan);
std::vector<IpPrefix> addresses_on(const Segment& segment, const Host& host);
bool has_ipv6(const Segment& segment);
// Whether a segment gives any host that address.
bool is_segment_address(const IpPrefix& address, const Plan& plan);

struct SegmentDevice {
  int index = 0;
  std::uint32_t vni = 0;
  Ipv4 local{};
  int mtu = 0;
  bool up = false;
  int bridge_index = 0;
  std::set<Ipv4> peers;             // Each gets a copy of every broadcast.
  std::set<Ipv4> heard;             // Those whose beacon has come lately.
  Sysctls sysctls;                  // By family and name, as "ipv6/accept_ra".
  std::map<Ipv4, Ipv4> neighbours;  // The host behind each address that needs no ARP.
};

struct Bridge {
  int index = 0;
  bool up = false;
  int mtu = 0;
  int guests = 0;      // Its ports that lead to virtual machines or containers.
  int widest_mtu = 0;  // Of those.
  std::string uplink;  // Any other port but a segment, unless the bridge runs STP.
};

struct SegmentAddress {
  int interface_index = 0;
  IpPrefix prefix;

  auto operator<=>(const SegmentAddress&) const = default;
};

struct SegmentRoute {
  int interface_index = 0;
  IpPrefix destination;
  IpPrefix source;

  auto operator<=>(const SegmentRoute&) const = default;
};

struct SegmentState {
  std::map<std::string, SegmentDevice> devices;  // Both by the interface's name.
  std::map<std::string, Bridge> bridges;
  std::set<SegmentAddress> addresses;
  std::set<SegmentRoute> routes;
  std::set<int> rdma_interfaces;  // Any that have an RDMA device; known only with `rdma_detour`.
};

namespace segment_change {

struct AddDevice {
  std::string name;
  std::uint32_t vni;
  Ipv4 local;
};
struct RemoveDevice {
  int index;
};
struct SetLink {
  int index;
  int mtu;
  int bridge_index;
};
struct SetDeviceSysctl {
  std::string interface;
  std::string name;
  int value;
};
struct Peer {
  int interface_index;
  Ipv4 address;
};
struct Neighbour {
  int interface_index;
  Ipv4 address;
  Ipv4 host;
  std::uint32_t vni;
};
struct AddSoftRoce {
  std::string interface;
  Ipv4 local;
};
template <typename Entry>
struct Set {
  Entry entry;
  bool is_wanted;
};

}  // namespace segment_change

using SegmentChange =
    std::variant<segment_change::AddDevice, segment_change::RemoveDevice, segment_change::SetLink,
                 segment_change::SetDeviceSysctl, segment_change::AddSoftRoce,
                 segment_change::Set<segment_change::Neighbour>,
                 segment_change::Set<segment_change::Peer>, segment_change::Set<SegmentAddress>,
                 segment_change::Set<SegmentRoute>>;

}  // namespace mesh
