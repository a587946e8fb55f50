// What a host says of itself. Every command decides from these values alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/drains.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/model/link_state.hpp"
#include "mesh/model/report.hpp"
#include "mesh/model/traffic.hpp"
#include "sm/wire/ids.hpp"

namespace mesh {

inline constexpr unsigned kIsSm = 0x2;  // In a port's capability mask.

enum class PortState { Down, Init, Armed, Active };

// What a port's firmware answers to directed-route queries, which need no subnet manager.
struct Firmware {
  sm::Guid guid{};
  bool is_switch = false;
  std::string description;  // The node's; whatever its owner chose.
  int number = 0;
  int lid = 0;
  sm::SubnetPrefix prefix{};
  int mtu_cap = 0;  // In bytes.
  bool has_sm = false;
  bool has_master = false;
  bool sm_is_mute = false;  // It has one, which did not say in time whether it is master.
  // Sets of bits. Widths: 1X, 4X, 8X, 12X, 2X. Speeds: SDR, DDR, QDR, FDR, EDR, HDR, NDR.
  unsigned supported_widths = 0;
  unsigned supported_speeds = 0;
  unsigned active_width = 0;
  unsigned active_speed = 0;
  unsigned disabled_widths = 0;  // Of those that it supports.
  unsigned disabled_speeds = 0;
};

using ErrorCounters = std::map<std::string, std::uint64_t>;  // By their names in sysfs.

struct PortInterface {
  std::string name;
  bool carrier = false;
  bool can_connect = false;  // These two are IPoIB's.
  std::optional<Mode> mode;
  int mtu = 0;
};

// What a running mesh-sm says of itself.
struct SmReport {
  std::string role;
  std::string reason;
  int failovers = 0;
};

struct InfinibandFacts {
  std::optional<SmReport> mesh_sm;
  std::optional<Firmware> near;  // None without root or ib_umad.
  std::optional<Firmware> far;   // None, too, if nothing answers on the cable.

  bool faces_switch() const { return far && far->is_switch; }
};

// How many frames of another port came in a roll call, by the kind of their address.
struct Heard {
  std::uint64_t token = 0;
  int broadcasts = 0;
  int link_locals = 0;
};

// Its port always has an interface.
struct EthernetFacts {
  PortId id;
  MacAddress mac;  // The one in use.
  bool up = false;
  int max_mtu = 0;  // 0: it states no limit.
  int speed = 0;    // In Mb/s, or 0 if unknown.
  std::set<int> supported_speeds;
  bool answers_any_arp = false;  // For the addresses of other interfaces too.
  // The rest is known only after a roll call.
  std::string duty;         // Why the mesh may not take it, as "is part of vmbr0".
  bool has_routes = false;  // Of someone else's. Known only of a port that is new to the mesh.
  std::optional<std::uint64_t> token;  // None if it sent nothing.
  std::vector<Heard> heard;
};

// An RDMA port that is in Ethernet mode, and whose interface is missing or was not looked for.
struct EthernetMode {};

struct Port {
  std::string device;  // The RDMA device; empty for Ethernet without RoCE.
  int number = 0;
  std::string pci_address;  // Empty if the device has none.
  bool virtual_function = false;
  sm::Guid guid{};  // Of that device.
  PortState state = PortState::Down;
  std::string rate;  // As "100 Gb/sec (4X EDR)".
  std::optional<PortInterface> interface;
  std::variant<EthernetMode, InfinibandFacts, EthernetFacts> medium;

  // For a medium's own code. Null for a port of another.
  const InfinibandFacts* infiniband() const { return std::get_if<InfinibandFacts>(&medium); }
  InfinibandFacts* infiniband() { return std::get_if<InfinibandFacts>(&medium); }
  const EthernetFacts* ethernet() const { return std::get_if<EthernetFacts>(&medium); }
  EthernetFacts* ethernet() { return std::get_if<EthernetFacts>(&medium); }

  PortId id() const { return ethernet() ? ethernet()->id : guid; }
};

// A mount, a block device or some connections.
struct Use {
  std::string what;             // As "/mnt is mounted from b-ib:/srv".
  std::vector<Ipv4> addresses;  // That it needs.
  std::string segment;          // Instead, the name of one that it needs,
  std::string segment_address;  // and of an address there, unless it is a guest's use.
};

struct SegmentFacts {
  std::string name;
  bool lacks_bridge = false;
  std::string uplink;  // Of its bridge, which it therefore has not joined.
  int mtu = 0;
  int widest_guest_mtu = 0;   // The host counts as one if it has an address on the bridge.
  std::vector<Ipv4> unheard;  // Hosts whose beacons do not come.
  std::string diverted;       // Another host's address, which a route leads off the segment.
  std::string blocked;        // One that neither accepts nor refuses a TCP connection.
};

// A name of the mesh that the host looks up wrongly.
struct Misnaming {
  std::string name;
  Ipv4 wanted{};
  std::optional<Ipv4> found;
};

struct HostFacts {
  std::string version;
  std::string host_name;
  std::vector<Port> ports;
  std::optional<HostPlan> plan;
  std::string plan_problem;           // Why a stored plan cannot be read.
  std::optional<MeshdReport> meshd;   // None if it is not running.
  bool meshd_follows_plan = false;    // The stored one, not an earlier one.
  std::map<int, std::string> egress;  // By link id: the interface now used towards its far host.
  std::vector<Ipv4> ssh_addresses;    // Both ends of the connection that asks; none if local.
  bool bird_is_stopped = false;       // Though the plan needs it.
  std::optional<std::vector<Trial>> trials;  // None if its traffic was not tried.
  std::vector<Use> uses;                     // Only if they were asked for.
  std::vector<Misnaming> misnamed;           // Known only with the trials.
  bool meshd_is_stuck = false;
  bool plan_is_damaged = false;            // Rather than newer, so that `apply` may write over it.
  std::vector<std::string> damaged_files;  // Of a host that has a plan all the same.
  Drains drains;
  std::vector<std::string> unforwarded;  // Interfaces in its own networks that do not forward.
  std::vector<SegmentFacts> segments;
  std::vector<HostState> states;  // All that its meshd has heard; only if they were asked for.
};

}  // namespace mesh
