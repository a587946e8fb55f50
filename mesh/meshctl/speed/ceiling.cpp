#include "mesh/meshctl/speed/ceiling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/media/advice.hpp"
#include "mesh/media/ports.hpp"

namespace mesh {
namespace {

constexpr double kGigabit = 1e9;
// Headers take the rest: up to a tenth on the cable, and up to a quarter on PCIe.
constexpr double kGoodShareOfLink = 0.8;
constexpr double kGoodShareOfSlot = 0.65;
constexpr double kBusyPercent = 85;
constexpr int kManyRetransmits = 100;

const SpeedEnd* narrower_slot(const SpeedEnds& ends) {
  const SpeedEnd* narrower = nullptr;
  for (const SpeedEnd& end : ends) {
    const double gigabits = slot_gigabits(end.slot);
    if (gigabits > 0 && (!narrower || gigabits < slot_gigabits(narrower->slot))) narrower = &end;
  }
  return narrower;
}

std::string blame_slot(const SpeedEnd& end) {
  const Card& slot = end.slot;
  const std::string runs = fmt::format("x{} {} GT/s", slot.lanes, slot.gigatransfers);
  if (slot.lanes >= slot.max_lanes && slot.gigatransfers >= slot.max_gigatransfers) {
    return fmt::format("the card in {} has only {} of PCIe, too little to fill its link", end.host,
                       runs);
  }
  return fmt::format(
      "the card in {} runs at {}, but could do x{} {} GT/s; move it to a faster slot", end.host,
      runs, slot.max_lanes, slot.max_gigatransfers);
}

std::string blame_tcp(const Port& port, const Measurement& measured) {
  if (measured.busiest_cpu >= kBusyPercent) {
    return "iperf3 used a whole CPU core, so several programs together would get more";
  }
  if (measured.retransmits >= kManyRetransmits) {
    return fmt::format(
        "TCP sent {} packets again; `meshctl doctor` shows whether the cable has errors",
        measured.retransmits);
  }
  return what_slows_tcp(port);
}

}  // namespace

Ceilings ceilings_of(const SpeedEnds& ends) {
  Ceilings ceilings;
  const double link = std::min(payload_gigabits(ends[0].port), payload_gigabits(ends[1].port));
  if (link > 0) ceilings.link = link * kGigabit;
  if (const SpeedEnd* end = narrower_slot(ends)) {
    ceilings.slot = slot_gigabits(end->slot) * kGigabit;
  }
  return ceilings;
}

std::string likely_cause(const SpeedEnds& ends, Transport transport, const Measurement& measured) {
  const auto [link, slot] = ceilings_of(ends);
  if (!link || measured.bits_per_second >= kGoodShareOfLink * *link) return {};
  const bool slot_is_narrower = slot && kGoodShareOfSlot * *slot < kGoodShareOfLink * *link;
  if (slot_is_narrower && measured.bits_per_second >= kGoodShareOfSlot * *slot) {
    return blame_slot(*narrower_slot(ends));
  }
  if (transport == Transport::Tcp) return blame_tcp(ends[0].port, measured);
  return "other traffic on the link, a CPU that saves power, or a card that is far from its memory";
}

std::string speed_text(double bits_per_second) {
  if (bits_per_second < kGigabit) return fmt::format("{:.0f} Mb/s", bits_per_second / 1e6);
  return fmt::format("{:.1f} Gb/s", bits_per_second / kGigabit);
}

}  // namespace mesh
