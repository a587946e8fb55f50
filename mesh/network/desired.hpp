// What a plan asks of one host's network, given the interfaces and cables that it has just now.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/model/network.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh {

struct InterfaceSetup {
  Cidr address;
  std::optional<Mode> mode;
  std::optional<int> mtu;
  Sysctls sysctls;
};

// An empty one asks for all to be undone.
struct DesiredNetwork {
  std::map<std::string, InterfaceSetup> interfaces;  // By lasting name; absent ones too.
  // Sorted. Only what the kernel would take now: an interface's routes follow its address, and
  // forwarding follows the rule that confines it.
  std::vector<Route> routes;
  std::vector<RoutingRule> rules;
  std::vector<Route> hints;
  std::optional<int> hash_policy;
};

DesiredNetwork desired_network(const HostPlan& plan, const Network& network,
                               const Choices& choices);

}  // namespace mesh
