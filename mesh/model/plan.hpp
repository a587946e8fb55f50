// The numbering of a whole mesh. It follows from the topology file alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/base/ip_prefix.hpp"
#include "mesh/model/medium.hpp"
#include "sm/wire/lifetime.hpp"

namespace mesh {

enum class Routing { Static, Bird, None };

struct Host {
  std::string name;  // A DNS label, in lower case.
  int id = 0;
  std::optional<Ipv4> address;     // Only an unmanaged host may lack one.
  std::optional<std::string> ssh;  // None: the name.
  std::vector<Cidr> networks;      // Behind it: those of its guests or containers.
  bool is_managed = true;

  bool managed() const { return is_managed; }
  bool operator==(const Host&) const = default;
};

struct Endpoint {
  std::size_t host = 0;  // Index into Plan::hosts.
  std::string port;      // As typed.
  Cidr address;

  bool operator==(const Endpoint&) const = default;
};

struct Link {
  int id = 0;
  std::array<Endpoint, 2> ends;
  Medium medium;
  std::optional<int> mtu;  // None: auto.

  bool touches(std::size_t host) const { return ends[0].host == host || ends[1].host == host; }
  std::size_t side_of(std::size_t host) const { return ends[0].host == host ? 0 : 1; }
  std::size_t across_from(std::size_t host) const { return ends[1 - side_of(host)].host; }

  const InfiniBand* infiniband() const { return std::get_if<InfiniBand>(&medium); }
  bool is_ethernet() const { return std::holds_alternative<Ethernet>(medium); }
  std::optional<Subnet> subnet() const {
    return infiniband() ? infiniband()->subnet : std::nullopt;
  }
  std::optional<Mode> mode() const { return infiniband() ? infiniband()->mode : std::nullopt; }
  bool has_own_sm() const { return subnet().has_value(); }
  bool external_sm() const { return infiniband() != nullptr && !has_own_sm(); }
  bool operator==(const Link&) const = default;
};

// An Ethernet segment across the hosts. It knows them by name.
struct Segment {
  std::string name;
  std::optional<std::string> bridge;
  std::set<std::string> hosts;  // Empty: all that are managed.
  std::map<std::string, std::vector<IpPrefix>> addresses;

  bool spans(const Host& host) const {
    return host.managed() && (hosts.empty() || hosts.contains(host.name));
  }
  bool operator==(const Segment&) const = default;
};

// Hosts and links are in the file's order. A link's ends are on different hosts.
struct Plan {
  std::vector<Host> hosts;
  std::vector<Link> links;
  Cidr host_network;
  Cidr link_network;
  std::string suffix;
  Routing routing = Routing::Static;
  bool balances = false;  // Flows spread over equal parallel cables, rather than keep to one.
  int packet_lifetime = sm::kDefaultPacketLifetime;  // On every cable that has our own SM.
  std::vector<Segment> segments;
  bool has_names = true;  // In /etc/hosts.

  bool operator==(const Plan&) const = default;
};

// Whether both ends are managed. Only such a cable can be a part of any path.
bool carries_transit(const Plan& plan, const Link& link);

// Whether both ends have a host address, so that the cable can at least end a path.
bool is_routed(const Plan& plan, const Link& link);

std::size_t count_managed(const Plan& plan);

// The host that has this as its own address, as a link's, or among its guests. None if it is not
// the mesh's.
std::optional<std::size_t> owner_of(Ipv4 address, const Plan& plan);

bool has_ethernet(const Plan& plan);
bool has_networks(const Plan& plan);

// As the file spells them.
std::vector<std::string> ethernet_ports_of(const Plan& plan, std::string_view host_name);

// What every link that can have the setting has alike; nothing if they differ.
std::optional<std::string> shared_medium(const Plan& plan);
std::optional<Mode> shared_mode(const Plan& plan);
std::optional<int> shared_mtu(const Plan& plan);

// The words of the topology file, in lower case.
std::string to_string(const Medium& medium);
std::string to_string(Mode mode);
std::string to_string(Routing routing);
// Nothing for the default medium, which goes unsaid.
std::optional<std::string> stated_medium(const Link& link);
std::optional<Medium> parse_medium(std::string_view text);
std::optional<Mode> parse_mode(std::string_view text);
std::optional<Routing> parse_routing(std::string_view text);

// host:port
std::string to_string(const Plan& plan, const Endpoint& end);
std::string ends_text(const Plan& plan, const Link& link);  // As "a:1 - b:2".

}  // namespace mesh
