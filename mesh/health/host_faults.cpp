// Faults of a host as a whole: its cards, its software and its addresses. They need its evidence.
#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/health/inquiry.hpp"
#include "mesh/media/advice.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/takeover/obstacles.hpp"

namespace mesh::health {
namespace {

using enum Cause;

struct ExaminedHost {
  Inquiry& inquiry;
  std::size_t index;
  const HostFacts& facts = *inquiry.answers[index].facts;
  const Evidence& evidence = *inquiry.answers[index].evidence;

  template <DetailName... names>
  Fault& report(CauseWith<names...> cause, const Detail<names>&... details) const {
    return inquiry.report(cause, {index}, details...);
  }
};

// What is harmless in the circumstances is mere information.
void excuse_if(bool is_harmless, Fault& fault) {
  if (is_harmless) fault.severity = Severity::Info;
}

Fault& report_no_driver(const ExaminedHost& host, const Card& card) {
  const auto address = with<"card">(card.address);
  if (card.driver == "vfio-pci" || card.driver == "pci-stub") {
    return host.report(CardInGuest, address, with<"driver">(card.driver));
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
  if (card.driver.empty()) return host.report(NoDriver, address, with<"fix">(fix));
  return host.report(NoInfinibandDriver, address, with<"driver">(card.driver), with<"fix">(fix));
}

void check_slot(const ExaminedHost& host, const Card& card) {
  // The functions of a card share its slot.
  if (!card.address.ends_with(".0") || card.lanes == 0 || card.gigatransfers == 0) return;
  if (card.lanes >= card.max_lanes && card.gigatransfers >= card.max_gigatransfers) return;
  const double ceiling = slot_gigabits(card);
  double fastest = 0;
  bool in_use = false;
  for (const Port& port : host.facts.ports) {
    if (port.pci_address.starts_with(card.address.substr(0, card.address.size() - 1))) {
      fastest = std::max(fastest, payload_gigabits(port));
      in_use |= may_serve_mesh(port, host.facts) && port.state != PortState::Down;
    }
  }
  const bool enough = fastest > 0 && ceiling >= fastest;
  Fault& fault =
      host.report(NarrowSlot, with<"card">(card.address),
                  with<"present">(fmt::format("x{} {} GT/s", card.lanes, card.gigatransfers)),
                  with<"best">(fmt::format("x{} {} GT/s", card.max_lanes, card.max_gigatransfers)),
                  with<"gigabits">(fmt::format("{:.0f}", ceiling)),
                  with<"comment">(enough ? ", which is enough for one link" : ""));
  excuse_if(enough || !in_use, fault);
}

// Returns whether programs could use the port's card, once they have a provider and access.
bool check_uverbs(const ExaminedHost& host, const End& end) {
  const Card* card = end.card();
  const bool is_known = card && !card->family.empty();
  const bool has_uverbs = !end.evidence() || end.evidence()->has_uverbs;
  if (!has_uverbs && host.evidence.uverbs_loaded && !is_known) {
    host.report(NoVerbs);  // With the module there, it is a driver that has none to offer.
    return false;
  }
  if (is_known ? !card->has_provider : host.evidence.lacks_providers) {
    host.report(NoProvider, with<"device">(is_known ? card->family : end.port.device),
                with<"fix">(how_to_get_providers(host.evidence)));
  }
  if (!has_uverbs) {
    host.report(NoUverbs, with<"device">(end.port.device),
                with<"fix">(how_to_load(host.evidence, "ib_uverbs rdma_ucm")));
  }
  return has_uverbs;
}

void check_verbs(const ExaminedHost& host, const Ends& ends) {
  bool has_verbs = false;
  bool has_rdma = false;
  for (const End& end : ends) {
    if (end.port.device.empty()) continue;
    has_rdma = true;
    has_verbs |= check_uverbs(host, end);
  }
  if (has_rdma && host.evidence.memlock_limited) excuse_if(!has_verbs, host.report(LowMemlock));
  if (!has_verbs) return;
  if (host.evidence.lacks_rdma_cm) {
    host.report(NoConnectionManager, with<"fix">(how_to_load(host.evidence, "rdma_ucm")));
  }
  for (const BadDevice& device : host.evidence.bad_devices) {
    const auto file = with<"file">(shell_word(device.path));
    const auto numbers =
        with<"numbers">(fmt::format("{} {}", device.major_number, device.minor_number));
    device.is_missing ? host.report(DeviceMissing, file, numbers) : host.report(DeviceClosed, file);
  }
}

std::string how_to_disarm(const OtherManager& manager, const std::string& apply) {
  const std::string or_take_over = ", or run `" + apply + " --take-over`";
  if (manager.name == "ifupdown") return "remove that stanza and its `auto`" + or_take_over;
  if (manager.name == "NetworkManager") {
    return fmt::format(
        "put `unmanaged-devices+=interface-name:{}` under [keyfile] in "
        "/etc/NetworkManager/conf.d/{}",
        manager.interface, or_take_over);
  }
  if (manager.file.find("netplan") != std::string::npos) {
    return "remove its entry from /etc/netplan/" + or_take_over;
  }
  return "keep that file from matching it" + or_take_over;
}

void check_managers(const ExaminedHost& host, const End& end) {
  for (const OtherManager& manager : host.evidence.managers) {
    if (!end.port.interface || manager.interface != end.port.interface->name) continue;
    if (!manager.what.empty()) {
      if (end.port.ethernet() && !end.port.ethernet()->duty.empty()) continue;  // That says so.
      host.report(Claimed, with<"what">(manager.what), with<"fix">(manager.fix));
      continue;
    }
    Fault& fault = host.report(
        ForeignManager, with<"manager">(manager.name),
        with<"setting">((manager.sets_addresses ? "addresses on " : "") + manager.interface),
        with<"where">(manager.file.empty() ? "" : ", in " + manager.file),
        with<"fix">(how_to_disarm(manager, host.inquiry.apply)));
    if (!manager.sets_addresses) fault.severity = Severity::Warning;
  }
}

void check_shared_subnets(const ExaminedHost& host) {
  std::vector<const ForeignAddress*> seen;
  for (const ForeignAddress& address : host.evidence.addresses) {
    const auto has_it = [&](const Port& port) {
      return may_serve_mesh(port, host.facts) && port.interface &&
             port.interface->name == address.interface;
    };
    if (std::ranges::none_of(host.facts.ports, has_it)) continue;
    for (const ForeignAddress* other : seen) {
      if (other->interface == address.interface || !other->address.overlaps(address.address)) {
        continue;
      }
      if (other->address.length == 32 && address.address.length == 32) continue;
      host.report(SharedSubnet, with<"address">(to_string(other->address)),
                  with<"interface">(other->interface),
                  with<"other_address">(to_string(address.address)),
                  with<"other_interface">(address.interface));
    }
    seen.push_back(&address);
  }
}

void check_overlaps(const ExaminedHost& host, const HostPlan& plan) {
  // Given nothing but addresses and routes, the obstacles are the overlaps.
  Surroundings found{.addresses = host.evidence.addresses};
  for (const Port& port : host.facts.ports) {
    if (port.interface) found.interfaces[port.id()] = port.interface->name;
  }
  for (const ForeignAddress& route : host.evidence.routes) {
    found.routes.push_back({route.interface, {.destination = route.address}});
  }
  for (const Obstacle& obstacle : find_obstacles(plan, host.facts.plan, found)) {
    host.report(Overlap, with<"what">(obstacle.what), with<"fix">(obstacle.fix));
  }
  for (const auto* others : {&host.evidence.addresses, &host.evidence.routes}) {
    for (const auto& [interface, wide, peer, details, port] : *others) {
      for (const Cidr ours : {plan.mesh.host_network, plan.mesh.link_network}) {
        if (wide.length == 0 || wide.length >= ours.length || !wide.overlaps(ours)) continue;
        host.report(HidesNetwork, with<"ours">(to_string(ours)),
                    with<"theirs">(to_string(wide.network()) +
                                   (interface.empty() ? "" : " on " + interface)));
      }
    }
  }
}

}  // namespace

void check_cards(Inquiry& inquiry, std::size_t host, bool spare) {
  const ExaminedHost examined{inquiry, host};
  if (examined.evidence.cards.empty() && examined.facts.ports.empty()) examined.report(NoCard);
  for (const Card& card : examined.evidence.cards) {
    if (card.has_device) {
      check_slot(examined, card);
    } else {
      excuse_if(spare, report_no_driver(examined, card));
    }
  }
}

void check_software(Inquiry& inquiry, std::size_t host) {
  const ExaminedHost examined{inquiry, host};
  const Ends& ends = inquiry.ends_on[host];
  check_verbs(examined, ends);
  check_infiniband_host(inquiry, host);
  check_rdma_names(inquiry, ends);
  for (const End& end : ends) check_managers(examined, end);
}

void check_addresses(Inquiry& inquiry, std::size_t host, const HostPlan* intended) {
  const ExaminedHost examined{inquiry, host};
  check_shared_subnets(examined);
  if (intended) check_overlaps(examined, *intended);
  for (const Ipv4 address : examined.evidence.nvme_rdma_listeners) {
    if ((intended && intended->mesh.hosts[host].address == address) ||
        std::ranges::count(examined.evidence.addresses, ForeignAddress{kDummyName, {address}}) >
            0) {
      examined.report(RdmaOnHostAddress, with<"address">(to_string(address)));
    }
  }
}

}  // namespace mesh::health
