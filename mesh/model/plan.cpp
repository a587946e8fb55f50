#include "mesh/model/plan.hpp"

#include <functional>
#include <set>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// In the order of the enumerators.
constexpr std::array kModes{"datagram", "connected"};
constexpr std::array kRoutings{"static", "bird", "none"};

auto shared(const Plan& plan, const auto& setting_of) {
  std::set<std::decay_t<decltype(setting_of(plan.links[0]))>> all;
  for (const Link& link : plan.links) all.insert(setting_of(link));
  return all.size() == 1 ? *all.begin() : std::nullopt;
}

}  // namespace

bool carries_transit(const Plan& plan, const Link& link) {
  return plan.hosts[link.ends[0].host].managed() && plan.hosts[link.ends[1].host].managed();
}

bool is_routed(const Plan& plan, const Link& link) {
  return plan.hosts[link.ends[0].host].address && plan.hosts[link.ends[1].host].address;
}

std::size_t count_managed(const Plan& plan) {
  return static_cast<std::size_t>(std::ranges::count_if(plan.hosts, &Host::managed));
}

bool has_networks(const Plan& plan) {
  return std::ranges::any_of(plan.hosts, [](const Host& host) { return !host.networks.empty(); });
}

bool has_ethernet(const Plan& plan) { return std::ranges::any_of(plan.links, &Link::is_ethernet); }

std::vector<std::string> ethernet_ports_of(const Plan& plan, std::string_view host_name) {
  std::vector<std::string> ports;
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) {
      if (link.is_ethernet() && plan.hosts[end.host].name == host_name) ports.push_back(end.port);
    }
  }
  return ports;
}

std::optional<std::string> shared_medium(const Plan& plan) { return shared(plan, stated_medium); }
std::optional<int> shared_mtu(const Plan& plan) { return shared(plan, std::mem_fn(&Link::mtu)); }

std::optional<Mode> shared_mode(const Plan& plan) {
  std::set<std::optional<Mode>> modes;
  for (const Link& link : plan.links) {
    if (link.infiniband()) modes.insert(link.mode());
  }
  return modes.size() == 1 ? *modes.begin() : std::nullopt;
}

std::string to_string(const Medium& medium) {
  constexpr std::array<const char*, std::variant_size_v<Medium>> kWords{"infiniband", "ethernet"};
  return kWords[medium.index()];
}

std::optional<std::string> stated_medium(const Link& link) {
  return link.infiniband() ? std::nullopt : std::optional(to_string(link.medium));
}

std::optional<Medium> parse_medium(std::string_view text) {
  for (const Medium& medium : {Medium{InfiniBand{}}, Medium{Ethernet{}}}) {
    if (to_string(medium) == text) return medium;
  }
  return std::nullopt;
}

std::string to_string(Mode mode) { return kModes[static_cast<std::size_t>(mode)]; }
std::string to_string(Routing routing) { return kRoutings[static_cast<std::size_t>(routing)]; }

std::optional<Mode> parse_mode(std::string_view text) { return parse_word<Mode>(kModes, text); }
std::optional<Routing> parse_routing(std::string_view text) {
  return parse_word<Routing>(kRoutings, text);
}

std::string to_string(const Plan& plan, const Endpoint& end) {
  return plan.hosts[end.host].name + ':' + end.port;
}

std::string ends_text(const Plan& plan, const Link& link) {
  return to_string(plan, link.ends[0]) + " - " + to_string(plan, link.ends[1]);
}

std::optional<std::size_t> owner_of(Ipv4 address, const Plan& plan) {
  for (std::size_t host = 0; host < plan.hosts.size(); ++host) {
    const auto holds_it = [&](Cidr network) { return network.contains(address); };
    if (plan.hosts[host].address == address ||
        std::ranges::any_of(plan.hosts[host].networks, holds_it)) {
      return host;
    }
  }
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) {
      if (end.address.address == address) return end.host;
    }
  }
  return std::nullopt;
}

}  // namespace mesh
