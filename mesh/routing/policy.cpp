#include "mesh/routing/policy.hpp"

#include <algorithm>

#include "mesh/routing/routes.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh {
namespace {

using Rules = std::vector<RoutingRule>;

constexpr std::uint32_t kMainPriority = 32766;

// A rule that is added with no priority goes just ahead of all but the first. wg-quick adds two,
// and they would be in the wrong order if both got 0.
constexpr std::uint32_t kLowestPriority = 2;

void add_cable_rules(const HostPlan& plan, const Attachment& cable, const std::string& interface,
                     Rules& rules) {
  // Hosts with a VRF move the kernel's own such rule behind ours. The transit table would then
  // refuse all that comes for the host itself.
  rules.push_back({kLocalPriority, RT_TABLE_LOCAL, interface});
  // Answers to probes must stay on their cable, or a cable that fails one way would pass for sound.
  if (has_standby(cable, plan)) {
    rules.push_back({kTransitPriority, kCableTable, "", Cidr{cable.near.address.address},
                     Cidr{cable.far.address.address}});
  }
  rules.push_back({kTransitPriority, transit_table(plan.mesh.hosts[cable.far.host].id), interface});
}

// As a VPN's does, to make its own default route count.
bool takes_everything(const RoutingRule& rule) {
  // The order of rules that share a priority is not ours to choose.
  const bool is_beside_ours =
      rule.priority >= kLocalPriority && rule.priority <= kTransitPriority + 1;
  return !is_beside_ours && !rule.has_other_terms && rule.incoming.empty() && !rule.from &&
         !rule.to && rule.table != RT_TABLE_LOCAL && rule.priority < kMainPriority;
}

// Each jumps over one run of such rules, and over nothing else: a rule that picks its packets may
// be what keeps a tenant off the mesh.
Rules jumps_over_vpns(Rules rules) {
  std::ranges::sort(rules);
  Rules jumps;
  const RoutingRule* first = nullptr;  // Of the run so far.
  const RoutingRule* last = nullptr;
  for (const RoutingRule& rule : rules) {
    if (takes_everything(rule)) {
      last = &rule;
      if (first == nullptr) first = last;
    } else if (first != nullptr && rule.priority > last->priority) {
      if (first->priority > kLowestPriority) {
        jumps.push_back({.priority = first->priority - 1, .jumps_to = rule.priority});
      }
      first = nullptr;
    }
  }
  return jumps;
}

}  // namespace

Rules desired_rules(const HostPlan& plan, const Network& network) {
  if (plan.mesh.routing == Routing::None) return {};
  Rules rules;
  std::vector<std::string> confined;
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface == nullptr || !is_routed(plan.mesh, cable.link)) continue;
    add_cable_rules(plan, cable, interface->name, rules);
    // A host that forwards of its own accord may be meant to send a neighbour's packets by its VPN.
    if (!network.forwards) confined.push_back(interface->name);
  }
  if (plan.mesh.routing == Routing::Bird) rules.push_back({kBirdTable, kBirdTable});

  Rules all = rules;
  std::ranges::remove_copy_if(network.rules, std::back_inserter(all),
                              [](const RoutingRule& rule) { return is_ours(rule); });
  for (const RoutingRule& jump : jumps_over_vpns(std::move(all))) {
    for (const Cidr destination : all_networks(plan)) rules.emplace_back(jump).to = destination;
    for (const std::string& interface : confined) rules.emplace_back(jump).incoming = interface;
  }
  std::ranges::sort(rules);
  return rules;
}

}  // namespace mesh
