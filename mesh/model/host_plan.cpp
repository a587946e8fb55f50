#include "mesh/model/host_plan.hpp"

namespace mesh {

bool holds_topology(const HostPlan& stored, const Plan& topology) {
  if (stored.mesh.routing != Routing::Bird || topology.routing != Routing::Static) {
    return stored.mesh == topology;
  }
  Plan with_bird = topology;
  with_bird.routing = Routing::Bird;
  return stored.mesh == with_bird;
}

std::vector<Attachment> attachments(const HostPlan& plan) {
  std::vector<Attachment> own;
  for (std::size_t i = 0; i < plan.mesh.links.size(); ++i) {
    const Link& link = plan.mesh.links[i];
    const Wiring& wiring = plan.wiring[i];
    for (std::size_t side = 0; side < 2; ++side) {
      if (link.ends[side].host != plan.self) continue;
      own.push_back(
          {link, wiring, link.ends[side], link.ends[1 - side], side, wiring.ports[side].value()});
    }
  }
  return own;
}

std::optional<PortId> ethernet_port_named(const HostPlan& plan, std::string_view spelling) {
  for (const Attachment& cable : attachments(plan)) {
    if (cable.link.is_ethernet() && cable.near.port == spelling) return cable.port;
  }
  return std::nullopt;
}

bool are_equal_parallels(const HostPlan& plan, std::size_t one, std::size_t other) {
  const Link& first = plan.mesh.links[one];
  const Link& second = plan.mesh.links[other];
  return second.touches(first.ends[0].host) && second.touches(first.ends[1].host) &&
         plan.wiring[one].mode == plan.wiring[other].mode &&
         plan.wiring[one].mtu == plan.wiring[other].mtu;
}

bool has_port(const HostPlan& plan, const PortId& port) {
  return std::ranges::count(attachments(plan), port, &Attachment::port) > 0;
}

}  // namespace mesh
