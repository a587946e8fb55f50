#include "mesh/network/desired.hpp"

#include <algorithm>

#include "mesh/routing/policy.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

// The kernel takes the larger of the interface's value and `all`'s for the arp_ and rp_ ones, so
// each is the largest that does the job, and a strict host cannot override it.
const Sysctls kRoutedSysctls = {
    {"arp_announce", 2},  // Ask from the link address, which the neighbour knows on the cable.
    {"arp_ignore", 3},    // Answer for the host address, which is on another interface.
    {"ignore_routes_with_linkdown", 1},
    {"rp_filter", 2},  // Detoured packets come in by another cable than the replies leave by.
};

// By default the kernel hashes addresses alone, and all flows between two hosts take one cable.
constexpr int kHashByPorts = 1;
constexpr int kHashByChosenFields = 3;  // Whoever set that knows what they want.

bool has_parallels(const HostPlan& plan) {
  return std::ranges::any_of(attachments(plan), [&](const Attachment& cable) {
    return !parallels_of(cable, plan).empty();
  });
}

// UCX uses an interface for a peer only if, in some table, it has as narrow a route to that peer as
// any other interface has. Its packets then take the real routes.
std::vector<Route> desired_hints(const HostPlan& plan, const Interface* dummy) {
  std::vector<Route> hints;
  if (dummy == nullptr || !dummy->up) return hints;
  for (std::size_t i = 0; i < plan.mesh.hosts.size(); ++i) {
    const Host& host = plan.mesh.hosts[i];
    if (i == plan.self || !host.managed()) continue;
    hints.push_back({.table = kHintTable,
                     .destination = {*host.address},
                     .scope = RT_SCOPE_LINK,
                     .interface_index = dummy->index});
  }
  std::ranges::sort(hints);
  return hints;
}

// No packet leaves by mesh0, but tunnels from the host address take their size from its MTU. A
// dummy that someone else made keeps its own, which `destroy` would not put back.
InterfaceSetup dummy_setup(const HostPlan& plan, const Interface* dummy) {
  return {.address = {*plan.mesh.hosts[plan.self].address},
          .mtu = dummy != nullptr && is_ours(*dummy) ? smallest_mtu(plan) : std::nullopt};
}

}  // namespace

DesiredNetwork desired_network(const HostPlan& plan, const Network& network,
                               const Choices& choices) {
  const bool routed = plan.mesh.routing != Routing::None;
  DesiredNetwork desired;
  desired.rules = desired_rules(plan, network);
  if (routed) {
    desired.routes = desired_routes(plan, network, choices);
    desired.hints = desired_hints(plan, network.dummy());
  }
  if (plan.mesh.balances && has_parallels(plan)) {
    desired.hash_policy =
        network.hash_policy == kHashByChosenFields ? kHashByChosenFields : kHashByPorts;
  }
  desired.interfaces[kDummyName] = dummy_setup(plan, network.dummy());
  for (const Attachment& cable : attachments(plan)) {
    InterfaceSetup& setup = desired.interfaces[to_string(cable.port)];
    // Without promote_secondaries, removing our address would take others' in its subnet along.
    setup = {cable.near.address, cable.wiring.mode, cable.wiring.mtu, {{"promote_secondaries", 1}}};
    // Of two interfaces that hear a question, only the one that leads back to the asker answers.
    if (cable.wiring.has_twins) setup.sysctls["arp_filter"] = 1;
    // Its driver offers to segment TCP and never does, and the far host cannot forward the whole.
    if (cable.port.is_thunderbolt()) setup.sysctls[kTso] = 0;
    const Interface* interface = network.interface(cable.port);
    if (!routed || interface == nullptr || !is_routed(plan.mesh, cable.link)) continue;
    setup.sysctls.insert(kRoutedSysctls.begin(), kRoutedSysctls.end());
    const auto confines = [&](const RoutingRule& rule) {
      return rule.priority == kTransitPriority && rule.incoming == interface->name && is_ours(rule);
    };
    if (std::ranges::any_of(network.rules, confines)) setup.sysctls["forwarding"] = 1;
  }
  return desired;
}

}  // namespace mesh
