// Faults that only an Ethernet cable can have.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mesh/base/text.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

bool check_set_up(Inquiry& inquiry, const End& end) {
  const bool is_down = !end.port.ethernet()->up;
  if (is_down) {
    inquiry.report(Cause::SetDown, end.place, with<"interface">(end.port.interface->name));
  }
  return is_down;
}

void check_speed(Inquiry& inquiry, const Ends& ends) {
  if (ends.size() < 2) return;
  const Port& near = ends.front().port;
  int best = 0;
  for (const int speed : near.ethernet()->supported_speeds) {
    if (ends.back().port.ethernet()->supported_speeds.contains(speed)) best = speed;
  }
  if (near.ethernet()->speed == 0 || near.ethernet()->speed >= best) return;
  inquiry.report(Cause::SlowEthernet, ends.front().place, with<"rate">(near.rate),
                 with<"best">(fmt::format("{}", best / 1000.0)),
                 with<"interface">(shell_word(near.interface->name)));
}

}  // namespace

const MediumChecks kEthernetChecks{.quality = check_speed, .set_up = check_set_up};

void check_rdma_names(Inquiry& inquiry, const Ends& ends_of_host) {
  std::map<std::size_t, std::map<int, const End*>> by_neighbour;
  for (const End& end : ends_of_host) {
    if (end.link) by_neighbour[end.link->across_from(end.place.host)][end.link->id] = &end;
  }
  for (const auto& [neighbour, by_id] : by_neighbour) {
    const auto with_rdma = std::ranges::find_if(
        by_id, [](const auto& each) { return !each.second->port.device.empty(); });
    if (with_rdma == by_id.begin() || with_rdma == by_id.end()) continue;
    inquiry.report(Cause::RdmaNameOnPlainCable, by_id.begin()->second->place,
                   with<"rdma_link">(with_rdma->first));
  }
}

void check_idle_twins(Inquiry& inquiry, const End& end, const Wire& wire) {
  if (!end.in_step || wire.has_switch) return;
  for (const Port* twin : wire.ports_on(end.place.host)) {
    if (!twin->ethernet()->answers_any_arp || has_port(*end.host.facts->plan, twin->id())) continue;
    const std::string& name = twin->interface->name;
    inquiry.report(Cause::IdleTwin, end.place, with<"twin">(name),
                   with<"setting">(shell_word("/proc/sys/net/ipv4/conf/" + name + "/arp_ignore")));
  }
}

}  // namespace mesh::health
