// Faults of one cable below IP: its ports, where it leads, its errors and its losses.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "mesh/health/inquiry.hpp"
#include "mesh/media/advice.hpp"

namespace mesh::health {
namespace {

using enum Cause;

constexpr int kManyFlaps = 3;

bool check_port(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  if (end.applied && end.applied->ports[end.side] != port.id()) {
    inquiry.report(PortReplaced, end.place, with<"port">(to_string(port.id())));
    return true;
  }
  return checks_for(end).driver(inquiry, end);
}

// A lossy cable loses management queries too, so what those show of it cannot be believed.
bool check_loss(Inquiry& inquiry, const Ends& ends) {
  constexpr double kLeastShown = 0.005;
  const End* worst = nullptr;
  for (const End& end : ends) {
    const LinkReport* report = end.report();
    if (!report || report->sickness != Sickness::Lossy || !report->loss) continue;
    if (!worst || report->loss > worst->report()->loss) worst = &end;
  }
  if (!worst) return false;
  const double loss = *worst->report()->loss;
  const Place& place = ends.front().place;
  inquiry.report(
      loss < kLeastShown
          ? make_fault(Recovering, place)
          : make_fault(Lossy, place, with<"percent">(fmt::format("{:.0f}", 100 * loss))));
  return true;
}

bool check_flaps(Inquiry& inquiry, const End& end) {
  if (!end.report() || end.report()->flaps < kManyFlaps) return false;
  inquiry.report(Flaps, end.place, with<"count">(end.report()->flaps));
  return true;
}

void check_counters(Inquiry& inquiry, const End& end) {
  // With the width of each, at which it sticks.
  constexpr std::array<std::pair<const char*, int>, 8> kBits{{{"rx_crc_errors", 63},
                                                              {"rx_errors", 63},
                                                              {"tx_errors", 63},
                                                              {"symbol_error", 16},
                                                              {"link_error_recovery", 8},
                                                              {"link_downed", 8},
                                                              {"port_rcv_errors", 16},
                                                              {"local_link_integrity_errors", 4}}};
  if (!end.evidence()) return;
  const PortEvidence& port = *end.evidence();
  std::vector<std::string> signs;
  for (const auto& [name, width] : kBits) {
    if (!port.errors_before.contains(name) || !port.errors_after.contains(name)) continue;
    const std::uint64_t before = port.errors_before.at(name);
    const std::uint64_t after = port.errors_after.at(name);
    if (after > before) {
      signs.push_back(fmt::format("{} grew by {}", name, after - before));
    } else if (after == (std::uint64_t{1} << width) - 1) {
      signs.push_back(fmt::format("{} is stuck at its maximum", name));
    }
  }
  if (signs.empty()) return;
  inquiry.report(LinkErrors, end.place, with<"signs">(fmt::format("{}", fmt::join(signs, ", "))),
                 with<"more">(how_to_see_errors(end.port)));
}

}  // namespace

bool check_cable(Inquiry& inquiry, const Ends& ends, const std::optional<Fault>& wiring) {
  const MediumChecks& medium = checks_for(ends.front());
  if (at_each_end(inquiry, ends, check_port) || !medium.ports_work(inquiry, ends)) return false;
  if (wiring && wiring->cause != Mute) {
    inquiry.report(*wiring);
    return false;
  }
  medium.quality(inquiry, ends);
  at_first_end(inquiry, ends, check_flaps);
  for (const End& end : ends) check_counters(inquiry, end);
  if (check_loss(inquiry, ends)) return false;
  if (wiring && std::ranges::none_of(ends, &End::hears_far_end)) {
    inquiry.report(*wiring);
    return false;
  }
  return medium.may_carry_ip(inquiry, ends);
}

}  // namespace mesh::health
