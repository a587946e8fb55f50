// What others have set up on a host.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/network.hpp"

namespace mesh {

struct ForeignAddress {
  std::string interface;
  Cidr address;
  std::optional<Ipv4> peer;
  AddressDetails details;
  std::string port;  // The interface's lasting_name, which outlasts a renaming.

  bool operator==(const ForeignAddress& other) const {
    return interface == other.interface && address == other.address && peer == other.peer;
  }
};

struct ForeignRoute {
  std::string interface;  // By name, as an index does not outlast a boot. Empty if it has none.
  Route route;            // With no interface_index.
  std::string port;       // As for an address.

  bool operator==(const ForeignRoute& other) const {
    return interface == other.interface && route == other.route;
  }
};

// The process that has a port's issm device open.
struct SmHolder {
  int pid = 0;
  std::string program;
  std::string unit;  // The service whose main job it is; empty if it was started some other way.
  // What would end with that unit: its other programs by process id, and running units that need
  // it.
  std::map<int, std::string> company;
  std::vector<std::string> dependents;
  std::vector<int> partitions;  // The port's P_Keys, but for the default one.
};

struct Surroundings {
  std::map<PortId, std::string> interfaces;
  std::map<PortId, SmHolder> sm_holders;
  std::map<std::string, std::string> ifupdown_files;  // Text, by path.
  std::map<std::string, std::string> networkd_files;  // Path, by the interface that it sets.
  std::set<std::string> network_manager_interfaces;   // Those with an active connection.
  std::map<std::string, std::string> bonds;           // By the interface that is enslaved.
  std::vector<ForeignAddress> addresses;              // All of the host's, ours too.
  std::vector<ForeignRoute> routes;  // In the main table; neither ours nor the kernel's own.
  std::vector<Ipv4> ssh_addresses;   // The client's, then the server's.
  std::map<std::string, std::string>
      duties;  // By Ethernet interface: why the mesh may not take it.
  std::map<std::string, std::vector<std::string>> alternative_names;  // By interface.
  // Text, by path, if FRR runs now or at boot. What it says that it runs counts as one more.
  std::map<std::string, std::string> frr_files;
  std::map<std::string, std::string> wicked_files;  // Path, by the interface that it sets at boot.
  // By interface: those that ifupdown2 says it would build on it.
  std::map<std::string, std::vector<std::string>> ifupdown2_uppers;
  // By path, the lists of unmanaged devices that would replace ibmesh's own.
  std::map<std::string, std::string> network_manager_overrides;

  std::vector<std::string> names_of(const std::string& interface) const {
    const auto others = alternative_names.find(interface);
    auto names = others == alternative_names.end() ? std::vector<std::string>{} : others->second;
    names.push_back(interface);
    return names;
  }
};

}  // namespace mesh
