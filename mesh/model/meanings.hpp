// What each cause means. docs/troubleshooting.md lists the codes.
#pragma once

#include <string_view>

#include "mesh/model/cause.hpp"

namespace mesh {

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
  Cause cause;
  std::string_view code;  // Scripts rely on it.
  Severity severity;      // Unless the circumstances say otherwise.
  Harm harm;
  Depth depth;
  std::string_view what;
  std::string_view fix;
};

namespace causes {

using enum Cause;
using enum Severity;
using enum Depth;

// A failed trial stands alone only where a host on its path was not asked.
inline constexpr std::string_view kAskAll = "run `meshctl doctor` for all hosts, which tells why";

// clang-format off
inline constexpr Meaning kMeanings[] = {
    {OneMachine, "same-machine", Error, Harm::Setup, AtHost, "is the same machine as {peer}",
     "correct its `ssh:` in the file, or what its name resolves to"},
    {Unreachable, "host-unreachable", Error, Harm::Setup, AtHost, "{failure}", "{fix}"},

    {NoCard, "no-card", Error, Harm::None, AtCard, "there is no InfiniBand card on the PCI bus",
     "reseat the card or try another slot; in a virtual machine, pass it through. To check other "
     "hosts from here, name a topology file"},
    {CardInGuest, "driver-not-loaded", Error, Harm::None, AtCard,
     "the card at {card} is held for a virtual machine, by {driver}",
     "take it out of that guest's devices, or run ibmesh in the guest"},
    {NoDriver, "driver-not-loaded", Error, Harm::None, AtCard,
     "the card at {card} has no driver", "{fix}"},
    {NoInfinibandDriver, "driver-not-loaded", Error, Harm::None, AtCard,
     "the card at {card} has {driver}, but no InfiniBand driver on top", "{fix}"},
    {EthernetPort, "port-ethernet", Error, Harm::Down, AtCard,
     "{end} is in Ethernet mode, not InfiniBand", "{fix}"},
    {InfinibandPort, "port-infiniband", Error, Harm::Down, AtCard,
     "{end} is in InfiniBand mode, not Ethernet", "{fix}"},
    {PortInUse, "port-in-use", Error, Harm::Down, AtCard,
     "{end} {duty}, so ibmesh will not take it", "name another port, or first move that elsewhere"},
    {VirtualPort, "sriov-unsupported", Warning, Harm::Down, AtCard,
     "{end} is a virtual function, which cannot run a subnet manager",
     "run OpenSM for mlx4, or else the vendor's subnet manager, on the machine that has the card, "
     "and give the link `sm: external`"},

    {PortGone, "card-replaced", Error, Harm::Down, AtPort,
     "{end} is gone, and {spare} is not in the file", "run `{update} && {apply}`"},
    {PortReplaced, "card-replaced", Error, Harm::Down, AtPort,
     "the card of {end} was replaced, and the port is now {port}", "run `{apply}`"},
    {NoPorts, "not-as-planned", Error, Harm::Down, AtPort,
     "{end} is on a host with no {medium} port", "`meshctl doctor` there tells why{hint}"},
    {NoSuchPort, "not-as-planned", Error, Harm::Down, AtPort,
     "{end} does not exist", "use one of that host's ports: {ports}{hint}"},
    {PortNamedTwice, "not-as-planned", Error, Harm::Down, AtPort,
     "{end} is the same port as {other}", "a port takes one cable"},
    {NoUmad, "umad-missing", Error, Harm::Down, AtPort,
     "{end} has no umad device, so no subnet manager can run on it to take it out of Initializing",
     "{fix}"},

    {NoIpoib, "ipoib-missing", Error, Harm::Down, AtInterface,
     "{end} has no IPoIB interface", "{fix}"},
    {NoEthernetInterface, "driver-not-loaded", Error, Harm::Down, AtInterface,
     "{end} has no Ethernet interface",
     "load the card's Ethernet driver; for mlx4, `modprobe mlx4_en`"},

    {Miswired, "miswired", Error, Harm::Miswired, AtCable,
     "{end} is cabled to {other}, not to {far}",
     "move the plug; or to keep it there, run `{update} && {apply}`"},
    {Switch, "switch-on-cable", Error, Harm::Miswired, AtCable,
     "{end} is cabled to a switch", "cable it straight to {far}{otherwise}"},
    {PortDisabled, "no-cable", Error, Harm::Down, AtCable, "{end} has been disabled",
     "if a cable is in, run `ibportstate -C {device} -P {number} -D 0 {number} enable`"},
    {Absent, "no-cable", Error, Harm::Down, AtCable, "{end} has no interface just now", "{fix}"},
    {Mute, "no-cable", Error, Harm::Down, AtCable,
     "{end} has a link, but its far end does not answer", "reseat or replace the cable to {far}"},
    {NoLink, "no-cable", Error, Harm::Down, AtCable, "{end} has no link",
     "check the cable to {far} and both its plugs, that host's power, driver and port mode, and "
     "that the cable is rated for {rating}"},
    {Lossy, "lossy-link", Error, Harm::Degraded, AtCable,
     "the cable from {end} to {far} loses packets: {percent}% of the latest probes went "
     "unanswered",
     "reseat both plugs, then replace the cable"},
    {Recovering, "lossy-link", Warning, Harm::Degraded, AtCable,
     "the cable from {end} to {far} lost packets, and has yet to prove clean",
     "wait: that takes 10 s, and twice as long after each relapse"},

    {SmPortHeld, "sm-port-held", Error, Harm::AtRisk, AtSmPort,
     "{holder} holds {end} as its subnet manager, so mesh-sm cannot", "{fix}"},

    {StuckInInit, "no-sm", Error, Harm::Down, AtSm,
     "{end} is stuck in Initializing: {reason}", "{fix}"},
    {NoMaster, "no-sm", Error, Harm::Degraded, AtSm,
     "{end} is Active, but no subnet manager answers as master on its cable, so new connections "
     "fail",
     "{fix}"},
    {SaFails, "no-sm", Error, Harm::Degraded, AtSm,
     "the subnet administrator of {end} {problem}, so new connections fail", "{fix}"},
    {MasterUnknown, "not-checked", Warning, Harm::AtRisk, AtSm,
     "a subnet manager on the cable of {end} did not answer in time, so it is not known whether "
     "that cable has a master",
     "run it again; if this stays, {fix}"},

    {Bonded, "foreign-manager", Error, Harm::None, AtSetup,
     "{interface} is part of {bond}, which ibmesh never takes over",
     "take it out, also in the file that sets {bond} up; the mesh makes its own use of parallel "
     "cables"},
    {ForeignManager, "foreign-manager", Error, Harm::None, AtSetup,
     "{manager} sets {setting}{where}", "{fix}"},
    {SharedSubnet, "subnet-overlap", Error, Harm::None, AtSetup,
     "{address} on {interface} and {other_address} on {other_interface} share a subnet, so "
     "packets leave by the wrong cable",
     "give each cable a subnet of its own, also in whatever sets these addresses at boot"},
    {Overlap, "subnet-overlap", Error, Harm::None, AtSurface, "{what}", "{fix}"},
    {PlanUnreadable, "not-as-planned", Error, Harm::Setup, AtSetup,
     "{problem}", "upgrade ibmesh there, or see to /var/lib/ibmesh/plan.json"},
    {PlanDamaged, "not-as-planned", Error, Harm::Setup, AtSetup, "{problem}", "run `{apply}`"},
    {NoPlan, "not-as-planned", Error, Harm::Setup, AtSetup, "holds no plan", "run `{apply}`"},
    {OtherTopology, "not-as-planned", Error, Harm::Setup, AtSetup,
     "holds another topology", "run `{apply}`"},
    {MeshdStopped, "not-as-planned", Error, Harm::Setup, AtSetup,
     "meshd is not running", "see `systemctl status meshd` there"},
    {MeshdBehind, "not-as-planned", Error, Harm::Setup, AtSetup,
     "meshd has not taken up its plan", "run `{apply}`"},
    {MeshdStuck, "not-as-planned", Error, Harm::Setup, AtSetup,
     "meshd {problem}", "see `journalctl -u meshd` there"},
    {BirdStopped, "not-as-planned", Error, Harm::Setup, AtSetup,
     "the mesh's BIRD is not running", "see `systemctl status ibmesh-bird` there"},
    {LinksHeld, "not-as-planned", Error, Harm::Setup, AtSetup,
     "an apply is keeping traffic off its cables",
     "wait for it, or if it was killed, run `{apply}`"},
    {DrainsDiffer, "not-as-planned", Error, Harm::Setup, AtSetup,
     "it has missed a change in what is drained", "run `{apply}`"},

    {NotApplied, "not-as-planned", Error, Harm::Down, AtIp,
     "{host} does not have link {link}", "run `{apply}`"},
    {SetDown, "not-as-planned", Error, Harm::Down, AtIp,
     "{interface} on {host} is set down", "see `journalctl -u meshd` there, and run `{apply}`"},
    {NoCarrier, "not-as-planned", Error, Harm::Down, AtIp,
     "{interface} on {host} has no carrier: it is down, or no subnet manager answers its join",
     "see `journalctl -u meshd` there, and run `{apply}`"},
    {NoConnectedMode, "mode-mismatch", Error, Harm::Degraded, AtIp,
     "{interface} ({end}) has no connected mode, which its link is to have",
     "give link {link} `mode: datagram`, and run `{apply}`"},
    {WrongMode, "mode-mismatch", Warning, Harm::Degraded, AtIp,
     "{interface} ({end}) is in {mode} mode, but its link is {wanted}",
     "run `{apply}`; by hand, set the mode before the MTU"},
    {WrongMtu, "mtu-mismatch", Error, Harm::Degraded, AtIp,
     "{interface} ({end}) has MTU {mtu}, but its link has {wanted}", "run `{apply}`"},
    {MtusDiffer, "mtu-mismatch", Error, Harm::Degraded, AtIp,
     "{end} was given MTU {mtu}, but {far} was given {far_mtu}",
     "run `{apply}` on both hosts at once"},
    {LosesLargePackets, "mtu-mismatch", Error, Harm::Degraded, AtIp,
     "the cable from {end} to {far} carries small packets, but loses those of {mtu} bytes",
     "{fix}"},
    {Silent, "not-as-planned", Error, Harm::Down, AtIp,
     "{end} gets no answer from {far} at {address}",
     "reseat the cable, and see `journalctl -u meshd` at both ends"},
    {Unsteady, "not-as-planned", Warning, Harm::Degraded, AtSurface,
     "the cable from {end} to {far} answers, but not yet steadily",
     "wait: a cable that failed must prove itself"},

    {Diverted, "route-diverted", Error, Harm::Traffic, AtTraffic,
     "{culprit} sends the mesh's traffic out of {interface}", "{fix}"},
    {FirewallDrops, "firewall-blocks", Error, Harm::Traffic, AtTraffic,
     "its firewall stops {traffic} between the mesh's hosts, though the cables work", "{fix}"},
    {FirewallAtEitherEnd, "firewall-blocks", Error, Harm::Traffic, AtTraffic,
     "a firewall on {host} or {peer} stops {traffic} between them, though their cable works",
     "let both accept the mesh's networks; `meshctl doctor` may tell which"},
    {ForwardingOff, "transit-blocked", Warning, Harm::Traffic, AtTraffic,
     "forwarding is off on {interface}, so no detour through this host works",
     "meshd turns it on: see `systemctl status meshd`, and what else writes ip_forward"},
    {TransitBlocked, "transit-blocked", Warning, Harm::Traffic, AtTraffic,
     "it does not forward {traffic} between its cables", "{fix}"},
    {NetworkUnforwarded, "network-not-forwarded", Warning, Harm::Traffic, AtTraffic,
     "forwarding is off on {interface}, so the guests there cannot reach the mesh",
     "run `echo net.ipv4.ip_forward=1 >/etc/sysctl.d/90-forward.conf; sysctl "
     "net.ipv4.ip_forward=1`"},
    {Unrouted, "no-route", Error, Harm::Traffic, AtTraffic,
     "it is cut off from other hosts, though their cables work",
     "look there for another's rule or route with `ip rule` and `ip route`{also}"},

    {NoRoute, "no-route", Error, Harm::Traffic, AtTraffic,
     "{host} has no route on the mesh to {peer}", kAskAll},
    {NoAnswer, "no-traffic", Error, Harm::Traffic, AtTraffic,
     "{host} gets no answer from {peer} at {address}", kAskAll},
    {NoFullSize, "no-traffic", Error, Harm::Traffic, AtTraffic,
     "no packet of {size} bytes gets from {host} to {peer} at {address}", kAskAll},
    {NoTcp, "no-traffic", Error, Harm::Traffic, AtTraffic,
     "{host} can open no TCP connection to {peer} at {address}", kAskAll},
    {BrokenDetour, "transit-blocked", Warning, Harm::Traffic, AtTraffic,
     "the detour from {host} to {peer} through {middle} carries no {traffic}", kAskAll},

    {SmStopped, "not-as-planned", Warning, Harm::AtRisk, AtQuality,
     "no mesh-sm runs on {end}", "{fix}"},
    {Unwatched, "not-as-planned", Warning, Harm::AtRisk, AtQuality,
     "meshd on {host} is not watching link {link}", "see `systemctl status meshd` there"},
    {AskedOverMesh, "host-unreachable", Warning, Harm::None, AtQuality,
     "{failure}, so it was asked over the mesh", "{fix}"},
    {ApplyDue, "not-as-planned", Info, Harm::None, AtQuality,
     "an apply is due, since it still runs BIRD, which its topology does not need",
     "run `{apply}`, which moves it off BIRD while traffic flows"},
    {LinkDrained, "drained", Info, Harm::None, AtQuality,
     "it has been drained since {time}", "to use it again, run `{undrain} --link {link}`"},
    {HostDrained, "drained", Info, Harm::None, AtQuality, "it has been drained since {time}",
     "to send traffic through it again, run `{undrain} {host}`"},
    {BadLane, "slow-link", Warning, Harm::None, AtQuality,
     "{end} is slow: it runs at {rate}, though both ends can do {lanes}X {speed}",
     "reseat both plugs, then replace the cable: a lane is bad"},
    {SlowCable, "slow-link", Warning, Harm::None, AtQuality,
     "{end} is slow: it runs at {rate}, though both ends can do {lanes}X {speed}",
     "reseat both plugs, and use a cable rated for {speed}"},
    {SlowEthernet, "slow-link", Warning, Harm::None, AtQuality,
     "{end} is slow: it runs at {rate}, though both ends can do {best} Gb/sec",
     "use a cable rated for that, and see with `ethtool {interface}` that neither end is held to "
     "less"},
    {HalfRate, "slow-link", Info, Harm::None, AtQuality,
     "{end} runs at {rate}, half of {lanes}X {speed}",
     "nothing, if a card is a half-rate model such as HDR100; else check the cable"},
    {HeldBack, "slow-link", Info, Harm::None, AtQuality,
     "{end} runs at {rate}, since its faster rates have been turned off",
     "unless that is meant, run `ibportstate -C {device} -P {number} -D 0 {number} width 255 "
     "speed 15 espeed 31` there, and plug its cable in again"},
    {HeldBackAfar, "slow-link", Info, Harm::None, AtQuality,
     "{end} runs at {rate}, since the far end's faster rates have been turned off",
     "unless that is meant, turn them on there with ibportstate, and plug the cable in again"},
    {SlowDatagrams, "slow-link", Info, Harm::None, AtQuality,
     "{end} runs at QDR, where mlx5 before Linux 6.12.18 may hold datagrams to 2.5 Gb/s",
     "if IP is that slow, update the kernel"},
    {LinkErrors, "link-errors", Warning, Harm::None, AtQuality, "{end} counts errors: {signs}",
     "reseat the cable, then swap it, and keep the card cool; {more}"},
    {IdleTwin, "shared-port", Warning, Harm::None, AtQuality,
     "{twin} shares the socket of {end} and answers ARP for it, so packets may come in by the "
     "wrong one",
     "make it a link too, with `{update} && {apply}`; or set arp_ignore to 1 for it in "
     "/etc/sysctl.d, which until the next boot is `echo 1 >{setting}`"},
    {Flaps, "link-flaps", Info, Harm::None, AtQuality,
     "the cable from {end} to {far} has failed {count} times in the last hour",
     "unless that was your doing, reseat both plugs, then replace it"},
    {OldNumbers, "not-as-planned", Info, Harm::None, AtQuality,
     "{end} keeps its old LIDs or prefix until its link next goes down",
     "to change them now, run `{apply} --renumber`"},
    {LedgerLost, "damaged-state", Warning, Harm::None, AtQuality,
     "its ledger was lost, so `destroy` may not restore its interfaces' own settings exactly",
     "run `{apply}` to start it anew"},
    {RecordLost, "damaged-state", Warning, Harm::None, AtQuality,
     "its record of the take-over is damaged, so `destroy` cannot put back addresses and routes",
     "run `{apply}` to recover the rest of it"},
    {FileDamaged, "damaged-state", Warning, Harm::None, AtQuality,
     "{file} is damaged or missing, though nothing is lost", "run `{apply}`"},
    {NotEnabled, "lost-at-reboot", Warning, Harm::None, AtQuality,
     "{unit} is not enabled, so it will not start at the next boot", "run `{apply}`"},
    {FileMissing, "lost-at-reboot", Warning, Harm::None, AtQuality,
     "{file} is missing or changed, and the next boot needs it", "run `{apply}`"},
    {StartsAtBoot, "lost-at-reboot", Warning, Harm::None, AtQuality,
     "{unit} is out of the mesh's way now, but starts at the next boot",
     "run `systemctl disable {unit}`, or start it now and run `meshctl doctor` again"},
    {StrictTracking, "detour-stalls", Warning, Harm::None, AtQuality,
     "its firewall drops invalid packets on their way through, which stalls a connection that "
     "takes a detour here for the second time",
     "run `{command}`"},
    {NarrowSlot, "pcie-narrow", Warning, Harm::None, AtQuality,
     "the card at {card} runs at {present}, not {best}, so its slot carries {gigabits} Gb/s at "
     "most{comment}",
     "move it to a slot that is wired for all of its lanes, at its speed"},
    {NoProvider, "verbs-provider-missing", Warning, Harm::None, AtQuality,
     "libibverbs has no provider for {device}, so ibv_devinfo and RDMA programs find no device, "
     "though ibstat and IP work",
     "{fix}"},
    {NoUverbs, "uverbs-missing", Warning, Harm::None, AtQuality,
     "{device} has no uverbs device, so ibv_devinfo and RDMA programs find none, though ibstat "
     "and IP work",
     "{fix}"},
    {NoVerbs, "uverbs-missing", Info, Harm::None, AtQuality,
     "the card's driver offers no verbs, so only IP and the kernel's own RDMA work",
     "use TCP, as `meshctl env mpi` does"},
    {NoConnectionManager, "uverbs-missing", Warning, Harm::None, AtQuality,
     "rdma_ucm is not loaded, so RDMA programs cannot connect by address", "{fix}"},
    {DeviceMissing, "verbs-no-access", Warning, Harm::None, AtQuality,
     "{file} is not there, though the kernel has that device, so RDMA programs find no card",
     "give a container its host's /dev/infiniband; elsewhere, run `mkdir -p /dev/infiniband && "
     "mknod -m 666 {file} c {numbers}`"},
    {DeviceClosed, "verbs-no-access", Warning, Harm::None, AtQuality,
     "users may not open {file}, so RDMA programs work only for root",
     "run `chmod a+rw {file}`; a reboot undoes that, so also remove the udev rule that narrows "
     "its mode"},
    {LowMemlock, "memlock-low", Warning, Harm::None, AtQuality,
     "users may lock only a little memory, which is too little for RDMA programs",
     "run `echo '* - memlock unlimited' >>/etc/security/limits.d/rdma.conf` and log in again; a "
     "service needs LimitMEMLOCK=infinity, and Docker --ulimit memlock=-1"},
    {VirtualFunctions, "sriov-unsupported", Warning, Harm::None, AtQuality,
     "the card at {card} has virtual functions, which mesh-sm does not bring up",
     "for those, run {sm}, and give the link `sm: external`"},
    {SmForbidden, "sm-forbidden", Warning, Harm::None, AtQuality,
     "the card forbids a subnet manager on {end}, as a ConnectX-8 with several planes does",
     "unless the far end's brings the link up, run the vendor's, and give the link `sm: external`"},
    {StaleGid, "stale-gid", Warning, Harm::None, AtQuality,
     "{end} has the prefix {prefix}, but the kernel still takes it for {in_kernel}, so RDMA "
     "connections may fail",
     "update the kernel or reload the card's driver; or use `subnet_prefix: default`"},
    {SharedPrefix, "shared-subnet-prefix", Info, Harm::None, AtQuality,
     "cables to different hosts share the prefix {prefix}, which misleads UCX and MPI over RDMA; "
     "IP and the kernel's RDMA do not mind",
     "for those, set `subnet_prefix: per-link`; NCCL needs what `meshctl env nccl` prints"},
    {HidesNetwork, "subnet-overlap", Info, Harm::None, AtQuality,
     "the mesh's {ours} hides a part of {theirs}",
     "if that part is in use there, change `host_network` or `link_network`"},
    {RdmaOnHostAddress, "rdma-on-host-address", Warning, Harm::None, AtQuality,
     "an NVMe target is set to listen with RDMA on the host address {address}, which the kernel "
     "refuses",
     "listen on each link address, and connect to {host}-rdma"},
    {RdmaNameOnPlainCable, "rdma-name", Warning, Harm::None, AtQuality,
     "{end} has no RDMA device, yet the -rdma names lead by its cable, which has the lowest id",
     "give link {rdma_link} a lower id than link {link}, and run `{apply} --renumber`"},
    {DropPolicy, "transit-blocked", Info, Harm::None, AtQuality,
     "its firewall drops forwarded packets, unless a rule accepts the mesh's", "{fix}"},
    {UnusedPort, "no-cable", Info, Harm::None, AtQuality, "{end} has no link",
     "if it should have one, check both plugs, the far host's power, driver and port mode, and "
     "that the cable is rated for InfiniBand"},
    {UnplannedSwitch, "switch-on-cable", Error, Harm::None, AtQuality,
     "{end} is cabled to a switch, which mesh-sm does not manage",
     "cable the cards directly, or run OpenSM and set `sm: external`"},
    {TrafficUntested, "not-checked", Info, Harm::None, AtQuality,
     "the traffic that it sends was not tested", "run the command with sudo"},
    {TcpUntested, "not-checked", Info, Harm::None, AtQuality,
     "it could not check TCP to {peer}, which neither accepts nor refuses a connection to port 9",
     "if {peer} has a firewall, let it accept the cable's subnet"},
    {NotRoot, "not-checked", Info, Harm::None, AtQuality,
     "without root it could not check where cables lead, their best rates and prefixes, subnet "
     "managers or firewalls",
     "run it with sudo"},
    {Unchecked, "not-checked", Info, Harm::None, AtQuality,
     "it could not check {what}", "mend that, and run it again"},
};
// clang-format on

consteval bool is_indexed_by_cause() {
  for (int index = 0; const Meaning& meaning : kMeanings) {
    if (meaning.cause != static_cast<Cause>(index++)) return false;
  }
  return true;
}
static_assert(is_indexed_by_cause());

}  // namespace causes

constexpr const Meaning& meaning_of(Cause cause) {
  return causes::kMeanings[static_cast<int>(cause)];
}

}  // namespace mesh
