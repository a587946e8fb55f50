// Faults of one cable below IP: its ports, where it leads, its losses and its subnet manager.
#include <fmt/format.h>

#include "mesh/health/advice.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

bool faces_switch(const End& end) { return end.port.far && end.port.far->is_switch; }

bool check_port(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  if (end.applied && end.applied->ports[end.side] != port.id()) {
    inquiry.report(PortReplaced, end.place, with<"port">(to_string(port.id())));
    return true;
  }
  if (!port.infiniband || !end.evidence() || end.evidence()->has_umad) return false;
  inquiry.report(NoUmad, end.place,
                 with<"fix">(how_to_load(*end.host.evidence,
                                         port.interface ? "ib_umad" : "ib_umad ib_ipoib")));
  return true;
}

bool check_disabled(Inquiry& inquiry, const End& end) {
  if (!end.port.infiniband || !end.evidence() || !end.evidence()->disabled) return false;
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
  if (!faces_switch(end)) return false;
  Fault& fault = inquiry.report(UnplannedSwitch, end.place);
  if (end.port.state == PortState::Active) fault.severity = Severity::Info;
  return true;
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

bool check_sm_holder(Inquiry& inquiry, const End& end) {
  if (!end.evidence() || end.external_sm()) return false;
  const auto& holder = end.evidence()->sm_holder;
  const bool is_ours = holder ? holder->program == "mesh-sm" : end.port.mesh_sm.has_value();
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
  if (end.external_sm()) {
    return "start this cable's external subnet manager, or drop `sm: external`";
  }
  const std::string unit = "mesh-sm@" + to_string(end.port.guid);
  if (end.port.mesh_sm) return fmt::format("read `journalctl -u {}` at both ends", unit);
  if (end.applied) {
    return fmt::format("run `systemctl start {}` there, or `{}`", unit, inquiry.apply);
  }
  if (end.link) return fmt::format("run `{}`", inquiry.apply);
  return "run `meshctl discover HOST... > topology.yaml`, then `meshctl apply topology.yaml`";
}

bool check_master(Inquiry& inquiry, const End& end) {
  const Port& port = end.port;
  const std::string fix = how_to_get_sm(inquiry, end);
  const bool sees_no_master = port.near && port.far && !faces_switch(end) &&
                              !port.near->has_master && !port.far->has_master;
  if (port.state != PortState::Active) {
    inquiry.report(
        StuckInInit, end.place,
        with<"reason">(port.mesh_sm ? port.mesh_sm->reason
                                    : "the cable is good, but no subnet manager has set it up"),
        with<"fix">(fix));
  } else if (sees_no_master && !port.near->sm_is_mute && !port.far->sm_is_mute) {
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
  if (!end.applied || end.external_sm() || end.port.mesh_sm) return false;
  inquiry.report(SmStopped, end.place, with<"fix">(how_to_get_sm(inquiry, end)));
  return true;
}

}  // namespace

bool check_cable(Inquiry& inquiry, const Ends& ends, const std::optional<Fault>& wiring) {
  if (at_each_end(inquiry, ends, check_port) || at_first_end(inquiry, ends, check_disabled)) {
    return false;
  }
  if (!ends.front().link && check_unplanned(inquiry, ends.front())) return false;
  if (wiring && wiring->cause != Mute) {
    inquiry.report(*wiring);
    return false;
  }
  check_quality(inquiry, ends);
  if (check_loss(inquiry, ends)) return false;
  if (wiring && std::ranges::none_of(ends, &End::hears_far_end)) {
    inquiry.report(*wiring);
    return false;
  }
  if (ends.front().port.ethernet) return true;
  const bool is_held = at_each_end(inquiry, ends, check_sm_holder);
  const auto is_active = [](const End& end) { return end.port.state == PortState::Active; };
  const bool may_carry = std::ranges::all_of(ends, is_active);
  if ((is_held && may_carry) || at_first_end(inquiry, ends, check_master)) return may_carry;
  at_each_end(inquiry, ends, check_own_sm);
  return true;
}

}  // namespace mesh::health
