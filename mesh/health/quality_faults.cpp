// Faults of a cable that works, but not as well as it could.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cstring>

#include "mesh/base/text.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

constexpr int kManyFlaps = 3;

int lanes_in(unsigned widths) {
  constexpr std::array kLanes{1, 4, 8, 12, 2};
  int most = 0;
  for (std::size_t bit = 0; bit < kLanes.size(); ++bit) {
    if ((widths >> bit & 1U) != 0) most = std::max(most, kLanes[bit]);
  }
  return most;
}

std::string_view fastest_in(unsigned speeds) {
  constexpr std::array kNames{"?", "SDR", "DDR", "QDR", "FDR", "EDR", "HDR", "NDR"};
  return kNames[std::min<std::size_t>(static_cast<std::size_t>(std::bit_width(speeds)),
                                      kNames.size() - 1)];
}

// Whether the link runs as wide and as fast as those allow.
bool runs_at_best(const Firmware& port, unsigned widths, unsigned speeds) {
  return lanes_in(port.active_width) >= lanes_in(widths) &&
         port.active_speed >= std::bit_floor(speeds);
}

// Whether the link falls short of what both ends can do only by what `port` has had turned off.
bool is_held_back_by(const Firmware& port, const Firmware& other) {
  const unsigned widths = port.supported_widths & other.supported_widths;
  const unsigned speeds = port.supported_speeds & other.supported_speeds;
  return !runs_at_best(port, widths, speeds) &&
         runs_at_best(port, widths & ~port.disabled_widths, speeds & ~port.disabled_speeds);
}

bool check_own_limits(Inquiry& inquiry, const End& end) {
  if (!end.port.near || !end.port.far || !is_held_back_by(*end.port.near, *end.port.far)) {
    return false;
  }
  inquiry.report(HeldBack, end.place, with<"rate">(end.port.rate),
                 with<"device">(shell_word(end.port.device)), with<"number">(end.port.number));
  return true;
}

bool check_rate(Inquiry& inquiry, const End& end) {
  if (!end.port.near || !end.port.far) return false;
  const Firmware& near = *end.port.near;
  const unsigned widths = near.supported_widths & end.port.far->supported_widths;
  const unsigned speeds = near.supported_speeds & end.port.far->supported_speeds;
  if (runs_at_best(near, widths, speeds)) return false;
  if (is_held_back_by(*end.port.far, near)) {
    inquiry.report(HeldBackAfar, end.place, with<"rate">(end.port.rate));
    return true;
  }
  const int lanes = lanes_in(widths);
  const unsigned speed = std::bit_floor(speeds);
  const bool narrow = lanes_in(near.active_width) < lanes;
  // An HDR100 card lists 4X and HDR, but runs only 2X HDR or 4X EDR.
  constexpr unsigned kTwoLanes = 0x10;
  const bool half_rate = narrow ? near.active_width == kTwoLanes && near.active_speed >= speed
                                : 2 * near.active_speed >= speed;
  const bool may_be_meant = half_rate && (widths & kTwoLanes) != 0;
  using Slowness = CauseWith<"rate", "lanes", "speed">;
  const Slowness cause = narrow ? Slowness{BadLane} : Slowness{SlowCable};
  inquiry.report(may_be_meant ? Slowness{HalfRate} : cause, end.place, with<"rate">(end.port.rate),
                 with<"lanes">(lanes), with<"speed">(fastest_in(speed)));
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
  const std::string more =
      end.port.ethernet
          ? fmt::format("`ethtool -S {}` tells more", shell_word(end.port.interface->name))
          : fmt::format("clear the counters with `perfquery -R -C {} -P {}`",
                        shell_word(end.port.device), end.port.number);
  inquiry.report(LinkErrors, end.place, with<"signs">(fmt::format("{}", fmt::join(signs, ", "))),
                 with<"more">(more));
}

// The driver took the SA's code for the rate as one of its own.
void check_datagram_rate(Inquiry& inquiry, const End& end) {
  const Card* card = end.card();
  const std::string& kernel = end.host.evidence->kernel;
  if (card && card->family == "mlx5" && end.port.rate.ends_with("(4X QDR)") && end.port.interface &&
      end.port.interface->mode == Mode::Datagram && !kernel.empty() &&
      ::strverscmp(kernel.c_str(), "6.12.18") < 0) {
    inquiry.report(SlowDatagrams, end.place);
  }
}

void check_gid(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  const sm::SubnetPrefix in_kernel = end.evidence()->gid_prefix;
  if (port.state == PortState::Active && port.near && port.near->prefix != in_kernel) {
    inquiry.report(StaleGid, end.place, with<"prefix">(to_string(port.near->prefix)),
                   with<"in_kernel">(to_string(in_kernel)));
  }
}

bool check_numbers(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  if (!end.applied || !end.wants_own_sm() || !port.near || port.state != PortState::Active) {
    return false;
  }
  const auto [prefix, lids] = *end.link->subnet();
  if (port.near->lid == lids[end.side].value() && port.near->prefix == prefix) return false;
  inquiry.report(OldNumbers, end.place);
  return true;
}

bool check_flaps(Inquiry& inquiry, const End& end) {
  if (!end.report() || end.report()->flaps < kManyFlaps) return false;
  inquiry.report(Flaps, end.place, with<"count">(end.report()->flaps));
  return true;
}

}  // namespace

void check_quality(Inquiry& inquiry, const Ends& ends) {
  if (ends.front().port.ethernet) {
    check_ethernet_speed(inquiry, ends);
  } else if (!at_first_end(inquiry, ends, check_own_limits)) {
    at_first_end(inquiry, ends, check_rate);
  }
  for (const auto check : {check_numbers, check_flaps}) at_first_end(inquiry, ends, check);
  for (const End& end : ends) {
    if (!end.evidence()) continue;
    check_counters(inquiry, end);
    check_datagram_rate(inquiry, end);
    check_gid(inquiry, end);
  }
}

}  // namespace mesh::health
