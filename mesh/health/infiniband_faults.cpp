// Faults that only an InfiniBand cable can have: of its ports, its subnet manager and its rate.
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "mesh/base/text.hpp"
#include "mesh/health/inquiry.hpp"
#include "mesh/media/advice.hpp"

namespace mesh::health {
namespace {

using enum Cause;

const InfinibandFacts& cable_of(const End& end) { return *end.port.infiniband(); }
bool has_external_sm(const End& end) { return end.link && end.link->external_sm(); }

bool check_umad(Inquiry& inquiry, const End& end) {
  if (!end.evidence() || end.evidence()->has_umad) return false;
  inquiry.report(NoUmad, end.place,
                 with<"fix">(how_to_load(*end.host.evidence,
                                         end.port.interface ? "ib_umad" : "ib_umad ib_ipoib")));
  return true;
}

bool check_disabled(Inquiry& inquiry, const End& end) {
  if (!end.evidence() || !end.evidence()->disabled) return false;
  Fault& fault = inquiry.report(PortDisabled, end.place, with<"device">(end.port.device),
                                with<"number">(end.port.number));
  if (!end.link) fault.severity = Severity::Info;
  return true;
}

// With no file to say where it should lead, and so nothing that has looked for its interface.
bool check_unplanned(Inquiry& inquiry, const End& end) {
  if (!end.port.interface && end.host.evidence) {
    inquiry.report(NoIpoib, end.place, with<"fix">(how_to_load(*end.host.evidence, "ib_ipoib")));
  }
  if (end.port.state == PortState::Down) {
    inquiry.report(UnusedPort, end.place);
    return true;
  }
  if (!cable_of(end).faces_switch()) return false;
  Fault& fault = inquiry.report(UnplannedSwitch, end.place);
  if (end.port.state == PortState::Active) fault.severity = Severity::Info;
  return true;
}

bool ports_work(Inquiry& inquiry, const Ends& ends) {
  return !at_first_end(inquiry, ends, check_disabled) &&
         (ends.front().link || !check_unplanned(inquiry, ends.front()));
}

std::string how_to_stop_sm(const Evidence& host, const SmHolder& holder, const std::string& apply) {
  const std::string otherwise = "; to keep it, give the link `sm: external`";
  if (holder.unit.empty()) return "end that process, and whatever starts it" + otherwise;
  const bool is_debians = holder.unit.starts_with("opensm@") && is_like(host, "debian");
  return fmt::format("run `{} --take-over`, or `systemctl disable --now {}`{}{}", apply,
                     is_debians ? "opensm" : holder.unit,
                     is_debians ? ", or narrow PORTS in /etc/default/opensm" : "", otherwise);
}

bool check_sm_holder(Inquiry& inquiry, const End& end) {
  if (!end.evidence() || has_external_sm(end)) return false;
  const auto& holder = end.evidence()->sm_holder;
  const bool is_ours = holder ? holder->program == "mesh-sm" : cable_of(end).mesh_sm.has_value();
  if (is_ours || (!holder && !end.evidence()->is_sm)) return false;
  const std::string who = !holder ? "a process that cannot be seen from here"
                                  : fmt::format("{} (process {}{})", holder->program, holder->pid,
                                                holder->unit.empty() ? "" : ", " + holder->unit);
  inquiry.report(
      SmPortHeld, end.place, with<"holder">(who),
      with<"fix">(how_to_stop_sm(*end.host.evidence, holder.value_or(SmHolder{}), inquiry.apply)));
  return true;
}

std::string how_to_get_sm(const Inquiry& inquiry, const End& end) {
  if (has_external_sm(end)) {
    return "start this cable's external subnet manager, or drop `sm: external`";
  }
  const std::string unit = "mesh-sm@" + to_string(end.port.guid);
  if (cable_of(end).mesh_sm) return fmt::format("read `journalctl -u {}` at both ends", unit);
  if (end.applied) {
    return fmt::format("run `systemctl start {}` there, or `{}`", unit, inquiry.apply);
  }
  if (end.link) return fmt::format("run `{}`", inquiry.apply);
  return "run `meshctl discover HOST... > topology.yaml`, then `meshctl apply topology.yaml`";
}

bool check_master(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  const std::string fix = how_to_get_sm(inquiry, end);
  const auto& [mesh_sm, near, far] = cable_of(end);
  const bool sees_no_master =
      near && far && !far->is_switch && !near->has_master && !far->has_master;
  if (port.state != PortState::Active) {
    inquiry.report(
        StuckInInit, end.place,
        with<"reason">(mesh_sm ? mesh_sm->reason
                               : "the cable is good, but no subnet manager has set it up"),
        with<"fix">(fix));
  } else if (sees_no_master && !near->sm_is_mute && !far->sm_is_mute) {
    inquiry.report(NoMaster, end.place, with<"fix">(fix));
  } else if (end.evidence() && !end.evidence()->sa_problem.empty()) {
    inquiry.report(SaFails, end.place, with<"problem">(end.evidence()->sa_problem),
                   with<"fix">(fix));
  } else if (sees_no_master) {
    inquiry.report(MasterUnknown, end.place, with<"fix">(fix));
  } else {
    return false;
  }
  return true;
}

// The other end's serves the cable meanwhile.
bool check_own_sm(Inquiry& inquiry, const End& end) {
  if (!end.applied || has_external_sm(end) || cable_of(end).mesh_sm) return false;
  inquiry.report(SmStopped, end.place, with<"fix">(how_to_get_sm(inquiry, end)));
  return true;
}

bool has_subnet(Inquiry& inquiry, const Ends& ends) {
  const bool is_held = at_each_end(inquiry, ends, check_sm_holder);
  const auto is_active = [](const End& end) { return end.port.state == PortState::Active; };
  const bool may_carry = std::ranges::all_of(ends, is_active);
  if ((is_held && may_carry) || at_first_end(inquiry, ends, check_master)) return may_carry;
  at_each_end(inquiry, ends, check_own_sm);
  return true;
}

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
  const auto& [mesh_sm, near, far] = cable_of(end);
  if (!near || !far || !is_held_back_by(*near, *far)) return false;
  inquiry.report(HeldBack, end.place, with<"rate">(end.port.rate),
                 with<"device">(shell_word(end.port.device)), with<"number">(end.port.number));
  return true;
}

bool check_rate(Inquiry& inquiry, const End& end) {
  if (!cable_of(end).near || !cable_of(end).far) return false;
  const Firmware& near = *cable_of(end).near;
  const Firmware& far = *cable_of(end).far;
  const unsigned widths = near.supported_widths & far.supported_widths;
  const unsigned speeds = near.supported_speeds & far.supported_speeds;
  if (runs_at_best(near, widths, speeds)) return false;
  if (is_held_back_by(far, near)) {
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
  const auto& near = cable_of(end).near;
  const sm::SubnetPrefix in_kernel = end.evidence()->gid_prefix;
  if (end.port.state == PortState::Active && near && near->prefix != in_kernel) {
    inquiry.report(StaleGid, end.place, with<"prefix">(to_string(near->prefix)),
                   with<"in_kernel">(to_string(in_kernel)));
  }
}

bool check_numbers(Inquiry& inquiry, const End& end) {
  const auto& near = cable_of(end).near;
  if (!end.applied || has_external_sm(end) || !near || end.port.state != PortState::Active) {
    return false;
  }
  const auto [prefix, lids] = *end.link->subnet();
  if (near->lid == lids[end.side].value() && near->prefix == prefix) return false;
  inquiry.report(OldNumbers, end.place);
  return true;
}

void check_quality(Inquiry& inquiry, const Ends& ends) {
  if (!at_first_end(inquiry, ends, check_own_limits)) at_first_end(inquiry, ends, check_rate);
  at_first_end(inquiry, ends, check_numbers);
  for (const End& end : ends) {
    if (!end.evidence()) continue;
    check_datagram_rate(inquiry, end);
    check_gid(inquiry, end);
  }
}

// What only another subnet manager can serve.
void check_sm_limits(Inquiry& inquiry, const End& end) {
  if (const Card* card = end.card(); card && card->virtual_functions > 0) {
    inquiry.report(VirtualFunctions, {end.place.host}, with<"card">(card->address),
                   with<"sm">(card->family == "mlx4" ? "OpenSM" : "the vendor's subnet manager"));
  }
  if (end.evidence() && end.evidence()->forbids_sm) inquiry.report(SmForbidden, end.place);
}

}  // namespace

const MediumChecks kInfinibandChecks{.driver = check_umad,
                                     .ports_work = ports_work,
                                     .quality = check_quality,
                                     .may_carry_ip = has_subnet};

void check_infiniband_host(Inquiry& inquiry, std::size_t host) {
  std::map<sm::SubnetPrefix, std::set<std::size_t>> peers;
  for (std::size_t unknown = 0; const End& end : inquiry.ends_on[host]) {
    if (!end.port.infiniband()) continue;
    if (!has_external_sm(end)) check_sm_limits(inquiry, end);
    if (end.port.state != PortState::Active || cable_of(end).faces_switch() || !end.evidence()) {
      continue;
    }
    peers[end.evidence()->gid_prefix].insert(end.link ? end.link->across_from(host) : unknown++);
  }
  for (const auto& [prefix, hosts] : peers) {
    if (hosts.size() > 1) inquiry.report(SharedPrefix, {host}, with<"prefix">(to_string(prefix)));
  }
}

}  // namespace mesh::health
