// Faults of a host as a whole: its cards, its software and its addresses. They need its evidence.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/base/text.hpp"
#include "mesh/health/advice.hpp"
#include "mesh/health/inquiry.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/takeover/obstacles.hpp"

namespace mesh::health {
namespace {

using enum Cause;

struct Patient {
  Inquiry& inquiry;
  std::size_t index;
  const HostFacts& facts = *inquiry.answers[index].facts;
  const Evidence& evidence = *inquiry.answers[index].evidence;

  // One that is `harmless` in these circumstances is mere information.
  void report(Cause cause, const Details& details = {}, bool harmless = false) const {
    Fault& fault = inquiry.report(cause, {index}, details);
    if (harmless) fault.severity = Severity::Info;
  }
};

void report_no_driver(const Patient& host, const Card& card, bool spare) {
  if (card.driver == "vfio-pci" || card.driver == "pci-stub") {
    return host.report(CardInGuest, {card.address, card.driver}, spare);
  }
  const std::string module = card.family.empty()      ? "DRIVER"
                             : card.family == "mthca" ? "ib_mthca"
                                                      : card.family + "_ib";
  std::string fix = how_to_load(host.evidence, module) + "; if no device appears, read `dmesg`";
  if (card.family == "mlx4") {
    fix +=
        ". ConnectX-2 and -3 use mlx4, which is in every current kernel: they need no OFED, no old "
        "kernel, and not mlx5";
  }
  host.report(card.driver.empty() ? NoDriver : NoInfinibandDriver, {card.address, card.driver, fix},
              spare);
}

bool is_in_mesh(const HostFacts& host, const Port& port) {
  return host.plan && has_port(*host.plan, port.id());
}

void check_slot(const Patient& host, const Card& card) {
  // The functions of a card share its slot.
  if (!card.address.ends_with(".0") || card.lanes == 0 || card.gigatransfers == 0) return;
  if (card.lanes >= card.max_lanes && card.gigatransfers >= card.max_gigatransfers) return;
  const double ceiling = slot_gigabits(card);
  double fastest = 0;
  bool in_use = false;
  for (const Port& port : host.facts.ports) {
    if (port.pci_address.starts_with(card.address.substr(0, card.address.size() - 1))) {
      fastest = std::max(fastest, payload_gigabits(port));
      in_use |= (port.infiniband || is_in_mesh(host.facts, port)) && port.state != PortState::Down;
    }
  }
  const bool enough = fastest > 0 && ceiling >= fastest;
  host.report(NarrowSlot,
              {card.address, fmt::format("x{} {} GT/s", card.lanes, card.gigatransfers),
               fmt::format("x{} {} GT/s", card.max_lanes, card.max_gigatransfers),
               fmt::format("{:.0f}", ceiling), enough ? ", which is enough for one link" : ""},
              enough || !in_use);
}

// Returns whether programs could use the port's card, once they have a provider and access.
bool check_uverbs(const Patient& host, const End& end) {
  const Card* card = end.card();
  const bool is_known = card && !card->family.empty();
  const bool has_uverbs = !end.evidence() || end.evidence()->has_uverbs;
  if (!has_uverbs && host.evidence.uverbs_loaded && !is_known) {
    host.report(NoVerbs);  // With the module there, it is a driver that has none to offer.
    return false;
  }
  if (is_known ? !card->has_provider : host.evidence.lacks_providers) {
    host.report(NoProvider,
                {is_known ? card->family : end.port.device, how_to_get_providers(host.evidence)});
  }
  if (!has_uverbs) {
    host.report(NoUverbs, {end.port.device, how_to_load(host.evidence, "ib_uverbs rdma_ucm")});
  }
  return has_uverbs;
}

void check_verbs(const Patient& host, const Ends& ends) {
  bool has_verbs = false;
  bool has_rdma = false;
  for (const End& end : ends) {
    if (end.port.device.empty()) continue;
    has_rdma = true;
    has_verbs |= check_uverbs(host, end);
  }
  if (has_rdma && host.evidence.memlock_limited) host.report(LowMemlock, {}, !has_verbs);
  if (!has_verbs) return;
  if (host.evidence.lacks_rdma_cm) {
    host.report(NoConnectionManager, {how_to_load(host.evidence, "rdma_ucm")});
  }
  for (const BadDevice& device : host.evidence.bad_devices) {
    host.report(
        device.is_missing ? DeviceMissing : DeviceClosed,
        {shell_word(device.path), fmt::format("{} {}", device.major_number, device.minor_number)});
  }
}

// What only another subnet manager can serve.
void check_sm_limits(const Patient& host, const End& end) {
  if (!end.wants_own_sm()) return;
  if (const Card* card = end.card(); card && card->virtual_functions > 0) {
    host.report(VirtualFunctions,
                {card->address, card->family == "mlx4" ? "OpenSM" : "the vendor's subnet manager"});
  }
  if (end.evidence() && end.evidence()->forbids_sm) host.inquiry.report(SmForbidden, end.place);
}

void check_prefixes(const Patient& host, const Ends& ends) {
  std::map<sm::SubnetPrefix, std::set<std::size_t>> peers;
  for (std::size_t unknown = 0; const End& end : ends) {
    if (end.port.state != PortState::Active || (end.port.far && end.port.far->is_switch)) continue;
    if (!end.port.infiniband || !end.evidence()) continue;
    peers[end.evidence()->gid_prefix].insert(end.link ? end.link->across_from(host.index)
                                                      : unknown++);
  }
  for (const auto& [prefix, hosts] : peers) {
    if (hosts.size() > 1) host.report(SharedPrefix, {to_string(prefix)});
  }
}

void check_managers(const Patient& host, const End& end) {
  for (const OtherManager& manager : host.evidence.managers) {
    if (!end.port.interface || manager.interface != end.port.interface->name) continue;
    if (manager.is_bond) {
      host.report(Bonded, {manager.interface, manager.name});
      continue;
    }
    Fault& fault = host.inquiry.report(
        ForeignManager, {host.index},
        {manager.name, (manager.sets_addresses ? "addresses on " : "") + manager.interface,
         manager.file.empty() ? "" : ", in " + manager.file,
         how_to_disarm(manager, host.inquiry.apply)});
    if (!manager.sets_addresses) fault.severity = Severity::Warning;
  }
}

void check_shared_subnets(const Patient& host) {
  std::vector<const ForeignAddress*> seen;
  for (const ForeignAddress& address : host.evidence.addresses) {
    const auto has_it = [&](const Port& port) {
      return (port.infiniband || is_in_mesh(host.facts, port)) && port.interface &&
             port.interface->name == address.interface;
    };
    if (std::ranges::none_of(host.facts.ports, has_it)) continue;
    for (const ForeignAddress* other : seen) {
      if (other->interface == address.interface || !other->address.overlaps(address.address)) {
        continue;
      }
      if (other->address.length == 32 && address.address.length == 32) continue;
      host.report(SharedSubnet, {to_string(other->address), other->interface,
                                 to_string(address.address), address.interface});
    }
    seen.push_back(&address);
  }
}

void check_overlaps(const Patient& host, const HostPlan& plan) {
  // Given nothing but addresses and routes, the obstacles are the overlaps.
  Surroundings found{.addresses = host.evidence.addresses};
  for (const Port& port : host.facts.ports) {
    if (port.interface) found.interfaces[port.id()] = port.interface->name;
  }
  for (const auto& [interface, destination, peer] : host.evidence.routes) {
    found.routes.push_back({interface, {.destination = destination}});
  }
  for (const Obstacle& obstacle : find_obstacles(plan, host.facts.plan, found)) {
    host.report(Overlap, {obstacle.what, obstacle.fix});
  }
  for (const auto* others : {&host.evidence.addresses, &host.evidence.routes}) {
    for (const auto& [interface, wide, peer] : *others) {
      for (const Cidr ours : {plan.mesh.host_network, plan.mesh.link_network}) {
        if (wide.length == 0 || wide.length >= ours.length || !wide.overlaps(ours)) continue;
        host.report(HidesNetwork,
                    {to_string(ours),
                     to_string(wide.network()) + (interface.empty() ? "" : " on " + interface)});
      }
    }
  }
}

}  // namespace

void check_cards(Inquiry& inquiry, std::size_t host, bool spare) {
  const Patient patient{inquiry, host};
  if (patient.evidence.cards.empty() && patient.facts.ports.empty()) patient.report(NoCard);
  for (const Card& card : patient.evidence.cards) {
    if (card.has_device) {
      check_slot(patient, card);
    } else {
      report_no_driver(patient, card, spare);
    }
  }
}

void check_software(Inquiry& inquiry, std::size_t host) {
  const Patient patient{inquiry, host};
  const Ends& ends = inquiry.ends_on[host];
  check_verbs(patient, ends);
  check_prefixes(patient, ends);
  check_rdma_names(inquiry, ends);
  for (const End& end : ends) {
    check_sm_limits(patient, end);
    check_managers(patient, end);
  }
}

void check_addresses(Inquiry& inquiry, std::size_t host, const HostPlan* intended) {
  const Patient patient{inquiry, host};
  check_shared_subnets(patient);
  if (intended) check_overlaps(patient, *intended);
  for (const Ipv4 address : patient.evidence.nvme_rdma_listeners) {
    if ((intended && intended->mesh.hosts[host].address == address) ||
        std::ranges::count(patient.evidence.addresses, ForeignAddress{kDummyName, {address}}) > 0) {
      patient.report(RdmaOnHostAddress, {to_string(address)});
    }
  }
}

}  // namespace mesh::health
