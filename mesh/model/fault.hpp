// Something that is wrong, as a value. health/causes.cpp has each cause's code, weight and words.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace mesh {

enum class Severity { Error, Warning, Info };

// The deeper a cause lies, the earlier it stands here, and in what is printed.
enum class Cause {
  // Reaching a host.
  OneMachine,
  Unreachable,
  // Cards and ports.
  NoCard,
  CardInGuest,
  NoDriver,
  NoInfinibandDriver,
  EthernetPort,
  InfinibandPort,
  PortInUse,
  VirtualPort,
  PortGone,
  PortReplaced,
  NoPorts,
  NoSuchPort,
  PortNamedTwice,
  NoUmad,
  NoIpoib,
  NoEthernetInterface,
  // Cables. Of two that one cable's ends show, the earlier explains the later.
  Miswired,
  Switch,
  PortDisabled,
  Absent,
  Mute,
  NoLink,
  Lossy,
  Recovering,
  // Subnet managers.
  SmPortHeld,
  StuckInInit,
  NoMaster,
  SaFails,
  MasterUnknown,
  // A host's set-up.
  Bonded,
  ForeignManager,
  SharedSubnet,
  Overlap,
  PlanUnreadable,
  PlanDamaged,
  NoPlan,
  OtherTopology,
  MeshdStopped,
  MeshdBehind,
  MeshdStuck,
  BirdStopped,
  Pinned,
  DrainsDiffer,
  // IP on a cable.
  NotApplied,
  SetDown,
  NoCarrier,
  NoConnectedMode,
  WrongMode,
  WrongMtu,
  MtusDiffer,
  LosesLargePackets,
  Silent,
  Unsteady,
  // Traffic between hosts.
  Diverted,
  FirewallDrops,
  FirewallAtEitherEnd,
  ForwardingOff,
  TransitBlocked,
  NetworkUnforwarded,
  Unrouted,
  // One failed trial of traffic. It is another fault's consequence, if all hosts were asked.
  NoRoute,
  NoAnswer,
  NoFullSize,
  NoTcp,
  BrokenDetour,
  // What leaves the traffic as it is.
  SmStopped,
  Unwatched,
  AskedOverMesh,
  ApplyDue,
  LinkDrained,
  HostDrained,
  BadLane,
  SlowCable,
  SlowEthernet,
  HalfRate,
  HeldBack,
  HeldBackAfar,
  SlowDatagrams,
  LinkErrors,
  IdleTwin,
  Flaps,
  OldNumbers,
  LedgerLost,
  RecordLost,
  FileDamaged,
  NotEnabled,
  FileMissing,
  StartsAtBoot,
  StrictTracking,
  NarrowSlot,
  NoProvider,
  NoUverbs,
  NoVerbs,
  NoConnectionManager,
  DeviceMissing,
  DeviceClosed,
  LowMemlock,
  VirtualFunctions,
  SmForbidden,
  StaleGid,
  SharedPrefix,
  HidesNetwork,
  RdmaOnHostAddress,
  RdmaNameOnPlainCable,
  DropPolicy,
  UnusedPort,
  UnplannedSwitch,
  TrafficUntested,
  TcpUntested,
  NotRoot,
  Unchecked,
};

// By indexes into the plan.
struct Place {
  std::size_t host = 0;
  std::optional<std::size_t> link;  // With it, the place is the host's end of that link.
  std::optional<std::size_t> peer;  // The other host, where it takes two.
  std::string port;                 // Instead of a link, for a port that the plan lacks.

  bool operator==(const Place&) const = default;
};

using Details = std::vector<std::string>;  // Names and numbers, as the cause's words call for.

struct Fault {
  Cause cause{};
  Severity severity{};
  Place place;
  Details details;
  std::vector<Fault> consequences;  // They have none of their own.
};

}  // namespace mesh
