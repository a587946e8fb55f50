// Faults that stop IP on a cable whose ports are Active.
#include <fmt/format.h>

#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

// In the order of the file, the stored plan and the far end.
template <typename Value>
std::optional<Value> wanted(const End& end, const End& far, std::optional<Value> in_file,
                            auto Wiring::* in_plan, auto PortInterface::* in_use) {
  if (in_file) return in_file;
  if (end.applied) return *end.applied.*in_plan;
  if (far.applied || end.side > far.side || !end.port.interface->carrier ||
      !far.port.interface->carrier) {
    return std::nullopt;
  }
  return *far.port.interface.*in_use;
}

bool check_mode(Inquiry& inquiry, const End& end, const End& far) {
  const PortInterface& interface = *end.port.interface;
  if (!interface.mode) return false;
  const auto mode = wanted(end, far, end.link->mode(), &Wiring::mode, &PortInterface::mode);
  if (!mode || mode == interface.mode) return false;
  const auto name = with<"interface">(interface.name);
  if (mode == Mode::Connected && !interface.can_connect) {
    inquiry.report(NoConnectedMode, end.place, name);
  } else {
    inquiry.report(WrongMode, end.place, name, with<"mode">(to_string(*interface.mode)),
                   with<"wanted">(to_string(*mode)));
  }
  return true;
}

bool check_mtu(Inquiry& inquiry, const End& end, const End& far) {
  const PortInterface& interface = *end.port.interface;
  const auto own = with<"mtu">(interface.mtu);
  const auto mtu = wanted(end, far, end.link->mtu, &Wiring::mtu, &PortInterface::mtu);
  if (mtu && mtu != interface.mtu) {
    inquiry.report(WrongMtu, end.place, with<"interface">(interface.name), own,
                   with<"wanted">(*mtu));
    return true;
  }
  if (!end.applied || !far.applied || end.applied->mtu >= far.applied->mtu) return false;
  inquiry.report(MtusDiffer, end.place, own, with<"far_mtu">(far.applied->mtu));
  return true;
}

bool check_settings(Inquiry& inquiry, const Ends& ends) {
  // With one end asked, it stands in for the other, and so agrees with it.
  const auto at_either_end = [&](auto check) {
    const bool first = check(inquiry, ends.front(), ends.back());
    return (ends.size() > 1 && check(inquiry, ends.back(), ends.front())) || first;
  };
  return at_either_end(check_mode) || at_either_end(check_mtu);
}

bool check_applied(Inquiry& inquiry, const End& end) {
  if (!end.applied) inquiry.report(NotApplied, end.place);
  return !end.applied;
}

bool check_carrier(Inquiry& inquiry, const End& end) {
  const PortInterface& interface = *end.port.interface;
  if (!interface.carrier) inquiry.report(NoCarrier, end.place, with<"interface">(interface.name));
  return !interface.carrier;
}

bool check_large_packets(Inquiry& inquiry, const End& end) {
  const bool is_sick = end.report() && end.report()->sickness == Sickness::LosesLargePackets;
  const bool loses_now = end.hears_far_end() && !end.trial()->reach.full_size;
  if (!loses_now && (!is_sick || end.trial())) return false;
  const Host& far = inquiry.plan.hosts[end.link->across_from(end.place.host)];
  const PortInterface& interface = *end.port.interface;
  inquiry.report(
      LosesLargePackets, end.place, with<"mtu">(interface.mtu),
      with<"fix">(
          far.managed()
              ? fmt::format(
                    "look for a filter on its interfaces, and replace the cable; or give link "
                    "{} a lower `mtu`, and run `{}`",
                    end.link->id, inquiry.apply)
              : fmt::format("on {}, set {}MTU {}", far.name,
                            interface.mode ? to_string(*interface.mode) + " mode and then " : "",
                            interface.mtu)));
  return true;
}

// The cable is the likely cause only once the far end is known to be set up.
std::string how_to_end_silence(const Inquiry& inquiry, const Endpoint& far) {
  const Host& host = inquiry.plan.hosts[far.host];
  if (!host.managed()) {
    return fmt::format(
        "on {}, give port {} the address {} and set it up; if it has that, reseat the cable",
        host.name, far.port, to_string(far.address));
  }
  if (inquiry.answers[far.host].facts) {
    return "reseat the cable, and see `journalctl -u meshd` at both ends";
  }
  return fmt::format(
      "apply the file on {} too; if it has it, see that the cable leads to that port, and reseat "
      "it",
      host.name);
}

bool check_silence(Inquiry& inquiry, const End& end) {
  const LinkReport* report = end.report();
  const bool to_meshd = report && report->health < LinkHealth::Settling;
  const bool to_trial = end.trial() && !end.trial()->reach.arp;
  if (!to_meshd && !to_trial) return false;
  inquiry.report(Silent, end.place,
                 with<"address">(to_string(end.link->ends[1 - end.side].address.address)),
                 with<"fix">(how_to_end_silence(inquiry, end.link->ends[1 - end.side])));
  return true;
}

bool check_watched(Inquiry& inquiry, const End& end) {
  const bool is_unwatched = !end.report() && (end.in_step || !end.host.facts->meshd);
  if (is_unwatched) inquiry.report(Unwatched, end.place);
  return is_unwatched;
}

bool check_steady(Inquiry& inquiry, const End& end) {
  const LinkReport* report = end.report();
  if (!report || report->health == LinkHealth::Steady) return false;
  inquiry.report(report->sickness == Sickness::None ? make_fault(Unsteady, end.place)
                                                    : make_fault(Recovering, end.place));
  return true;
}

// Then the cable works, though nothing else may come back.
bool filters_all_but_arp(const Ends& ends) {
  const auto resolves = [](const End& end) { return end.trial() && end.trial()->reach.arp; };
  const auto filters = [](const End& end) {
    return (end.trial() && end.trial()->reach.stopped_here) ||
           (end.host.evidence && end.host.evidence->firewall.filters_input);
  };
  return std::ranges::all_of(ends, resolves) ||
         (std::ranges::any_of(ends, resolves) && std::ranges::any_of(ends, filters));
}

}  // namespace

void check_link(Inquiry& inquiry, const Ends& ends) {
  const bool is_set_wrong = check_settings(inquiry, ends);
  if (at_each_end(inquiry, ends, check_applied) ||
      at_each_end(inquiry, ends, checks_for(ends.front()).set_up) ||
      at_first_end(inquiry, ends, check_carrier)) {
    return;
  }
  at_each_end(inquiry, ends, check_watched);
  if (is_set_wrong || at_first_end(inquiry, ends, check_large_packets)) return;
  const bool works = std::ranges::any_of(ends, &End::hears_far_end) || filters_all_but_arp(ends);
  if (works || !at_first_end(inquiry, ends, check_silence)) {
    at_first_end(inquiry, ends, check_steady);
  }
}

}  // namespace mesh::health
