// One host's interfaces, addresses, routes and rules, and where Linux sends a packet by them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "mesh/model/network_change.hpp"

namespace mesh::sim {

struct Header {
  Ipv4 source{};
  Ipv4 destination{};
  std::size_t hash = 0;  // Of its ports, for a route with several next hops.
};

// What becomes of a packet at one host.
struct Routed {
  enum Kind { NoRoute, BadSource, NotForwarded, Local, Out };

  Kind kind = NoRoute;
  const Route* route = nullptr;  // These are for Out.
  int interface_index = 0;
  Ipv4 next_hop{};
};

class IpStack {
 public:
  // As booted. The ports' indexes count up from kFirstPort.
  static constexpr int kFirstPort = 2;
  explicit IpStack(std::vector<Interface> ports);

  Network observe() const;
  void change(const NetworkChange& change);  // Throws where Linux refuses.
  void set_carrier(int index, bool carrier) { device(index).interface.carrier = carrier; }
  void count_packet(int index) { ++device(index).interface.received_packets; }

  const Interface* find(int index) const;
  const Interface& port(int index) const { return device(index).interface; }
  bool has_address(Ipv4 address) const;
  bool is_addressed(int index) const;

  // `by` binds it to an interface.
  Routed send(const Header& header, int by = 0) const;
  Routed receive(const Header& header, int from) const;

 private:
  // With the settings that each packet meets, which are slow to find by name.
  struct Device {
    Interface interface;
    bool forwards = false;
    bool ignores_routes_with_linkdown = false;
    bool accepts_local = false;
    int rp_filter = 0;

    void read_sysctls();
  };

  Device& device(int index) { return devices_.at(static_cast<std::size_t>(index - kFirstPort)); }
  const Device& device(int index) const {
    return devices_.at(static_cast<std::size_t>(index - kFirstPort));
  }

  Routed look_up(const Header& header, int from, int by) const;
  std::optional<Routed> look_in(std::uint32_t table, const Header& header, int by) const;
  std::optional<NextHop> live_hop(const Route& route, std::size_t hash, int by) const;
  bool accepts_source(const Header& header, int from, int onward) const;

  void set_up(int index, bool up);
  void set_mode(int index, Mode mode);
  void set_mtu(int index, int mtu);
  void add_address(const InterfaceAddress& address);
  void remove_address(const InterfaceAddress& address);
  void add_subnet_route(const InterfaceAddress& address);
  void require_usable(const NextHop& hop, bool onlink) const;
  void add_route(const Route& route);
  void remove_routes(const auto& condition);

  std::vector<Device> devices_;
  std::vector<InterfaceAddress> addresses_;
  std::map<std::uint32_t, std::vector<Route>> tables_;  // Each in the order that a lookup takes.
  std::vector<RoutingRule> rules_;                      // Likewise.
  int hash_policy_ = 0;
};

}  // namespace mesh::sim
