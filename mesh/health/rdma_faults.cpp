// What becomes of RDMA when a cable fails.
#include "mesh/health/inquiry.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh::health {
namespace {

bool has_rdma_standby(const Attachment& cable, const HostPlan& plan) {
  const std::vector<int> parallels = parallels_of(cable, plan);
  return has_rdma_detour(plan.mesh) || std::ranges::any_of(plan.mesh.links, [&](const Link& link) {
           return can_stand_in(link) && std::ranges::count(parallels, link.id) > 0;
         });
}

void check_standby(Inquiry& inquiry, std::size_t host, const Use& storage, bool is_nvme) {
  const HostPlan& plan = *inquiry.answers[host].facts->plan;
  const std::vector<std::size_t> only_paths = single_points_of_failure(plan.mesh).links;
  for (const Attachment& cable : attachments(plan)) {
    const auto link = static_cast<std::size_t>(&cable.link - plan.mesh.links.data());
    const Ipv4 server = cable.far.address.address;
    if (std::ranges::count(storage.addresses, server) == 0 ||
        !carries_transit(plan.mesh, cable.link) || std::ranges::count(only_paths, link) > 0) {
      continue;
    }
    const Place place{.host = host, .peer = cable.far.host};
    const auto& far = inquiry.answers[cable.far.host].evidence;
    if (is_nvme && far && std::ranges::count(far->nvme_rdma_listeners, server) > 0) {
      inquiry.report(Cause::NvmeWithoutStandby, place, with<"what">(storage.what),
                     with<"id">(cable.link.id));
    } else if (!has_rdma_standby(cable, plan)) {
      inquiry.report(Cause::RdmaWithoutStandby, place, with<"what">(storage.what),
                     with<"id">(cable.link.id));
    }
  }
}

}  // namespace

void check_rdma(Inquiry& inquiry) {
  std::set<std::size_t> told;
  for (std::size_t host = 0; host < inquiry.answers.size(); ++host) {
    for (const End& end : inquiry.ends_on[host]) {
      if (end.report() && end.report()->rdma_detour && told.insert(*end.place.link).second) {
        inquiry.report(Cause::RdmaDetoured, {host, end.place.link, end.link->across_from(host)});
      }
    }
    const auto& evidence = inquiry.answers[host].evidence;
    if (!evidence || !inquiry.in_step[host] || inquiry.plan.routing == Routing::None) continue;
    for (const Use& mount : evidence->rdma_mounts) check_standby(inquiry, host, mount, false);
    for (const Use& disk : evidence->rdma_disks) check_standby(inquiry, host, disk, true);
  }
}

}  // namespace mesh::health
