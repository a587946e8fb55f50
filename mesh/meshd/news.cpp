#include "mesh/meshd/news.hpp"

#include <fmt/format.h>

#include "mesh/base/log.hpp"
#include "mesh/protocol/report.hpp"

namespace mesh {
namespace {

EventKind fault_of(LinkHealth health) {
  if (health == LinkHealth::Absent) return EventKind::Absent;
  return health == LinkHealth::NoCarrier ? EventKind::NoCarrier : EventKind::Silent;
}

void announce_link(const LinkReport& old, const LinkReport& link, const Announce& announce) {
  const auto tell = [&](EventKind kind, const std::string& state) {
    announce(kind, link.id, fmt::format("link {} is {}", link.id, state));
  };
  if (link.sickness != Sickness::None && old.sickness != link.sickness) {
    tell(link.sickness == Sickness::Lossy ? EventKind::Lossy : EventKind::LosesLargePackets,
         "sick: " + to_string(link.sickness));
  }
  if (link.health == LinkHealth::Steady && old.health != link.health) {
    tell(EventKind::Recovered, "steady");
  }
  if (old.demotions >= link.demotions) return;
  if (link.health >= LinkHealth::Settling && link.sickness != Sickness::None) return;
  // It may be answering again by now.
  const LinkHealth worst = std::min(link.health, LinkHealth::Silent);
  tell(fault_of(worst), "demoted: " + to_string(worst));
}

}  // namespace

void announce_changes(const MeshdReport& before, const MeshdReport& now, const Announce& announce) {
  for (const LinkReport& link : now.links) {
    const LinkReport* const old = before.link(link.id);
    announce_link(old ? *old : LinkReport{.demotions = link.demotions}, link, announce);
    if (link.rdma_detour == (old != nullptr && old->rdma_detour)) continue;
    announce(link.rdma_detour ? EventKind::RdmaDetoured : EventKind::RdmaReturned, link.id,
             fmt::format("the RDMA of link {} {}", link.id,
                         link.rdma_detour ? "goes by soft-RoCE" : "is back on the card"));
  }
  // Or its fault would seem to last for ever.
  for (const LinkReport& old : before.links) {
    if (now.link(old.id) || old.health == LinkHealth::Steady) continue;
    announce(EventKind::Recovered, old.id, fmt::format("link {} has left the plan", old.id));
  }
  for (const std::string& problem : now.problems) {
    if (std::ranges::count(before.problems, problem) == 0) log_warning("{}", problem);
  }
}

void announce_links_never_up(const MeshdReport& report, const Announce& announce) {
  for (const LinkReport& link : report.links) {
    if (link.demotions > 0 || link.health >= LinkHealth::Settling) continue;
    announce(fault_of(link.health), link.id,
             fmt::format("link {} has not come up: {}", link.id, to_string(link.health)));
  }
}

void announce_drains(const HostPlan& plan, const Drains& before, const Drains& now,
                     const Announce& announce) {
  const auto compare = [&](const Drain& entry, const std::string& name) {
    const bool is_drained = find_drain(now, entry) != nullptr;
    if (is_drained == (find_drain(before, entry) != nullptr)) return;
    const EventKind kind = is_drained ? EventKind::Drained : EventKind::Undrained;
    announce(kind, entry.link_id, fmt::format("{} is {}", name, to_string(kind)));
  };
  compare(drain_of(plan.mesh.hosts[plan.self]), "this host");
  for (const Attachment& cable : attachments(plan)) {
    compare(drain_of(cable.link, plan.mesh), fmt::format("link {}", cable.link.id));
  }
}

}  // namespace mesh
