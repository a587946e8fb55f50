// What becomes of RDMA when a cable fails.
#include "mesh/health/inquiry.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh::health {
namespace {

void check_standby(Inquiry& inquiry, std::size_t host, const Use& storage) {
  const HostPlan& plan = *inquiry.answers[host].facts->plan;
  const std::vector<std::size_t> only_paths = single_points_of_failure(plan.mesh).links;
  for (const Attachment& cable : attachments(plan)) {
    const auto link = static_cast<std::size_t>(&cable.link - plan.mesh.links.data());
    if (std::ranges::count(storage.addresses, cable.far.address.address) == 0 ||
        !carries_transit(plan.mesh, cable.link) || has_standby(cable, plan) ||
        std::ranges::count(only_paths, link) > 0) {
      continue;
    }
    inquiry.report(Cause::RdmaWithoutStandby, {.host = host, .peer = cable.far.host},
                   with<"what">(storage.what), with<"id">(cable.link.id));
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
    for (const Use& storage : evidence->rdma_storage) check_standby(inquiry, host, storage);
  }
}

}  // namespace mesh::health
