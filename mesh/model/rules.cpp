#include "mesh/model/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "mesh/model/graph.hpp"
#include "mesh/model/names.hpp"
#include "mesh/model/port_spec.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

using Flaws = std::vector<Flaw>;

Spot at_setting(std::string_view key) { return {Spot::Kind::Mesh, 0, key}; }
Spot at_host(std::size_t i, std::string_view key = {}) { return {Spot::Kind::Host, i, key}; }
Spot at_link(std::size_t i, std::string_view key = {}) { return {Spot::Kind::Link, i, key}; }

// Who had the key before, if anyone. The first to ask keeps it.
template <typename Key>
std::optional<Spot> claim(std::map<Key, Spot>& owners, const Key& key, Spot place) {
  const auto [owner, added] = owners.try_emplace(key, place);
  if (added) return std::nullopt;
  return owner->second;
}

void check_ids(const auto& items, Spot::Kind kind, std::string_view noun, Flaws& flaws) {
  std::map<int, Spot> owners;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Spot place{kind, i, "id"};
    if (const auto rival = claim(owners, items[i].id, place)) {
      flaws.push_back(
          {place, fmt::format("{} id {} is used twice", noun, items[i].id),
           fmt::format("give one {0} another id (a {0} with none has its position)", noun), rival});
    }
  }
}

void check_ports(const Plan& plan, Flaws& flaws) {
  std::map<std::pair<std::size_t, PortSpec>, Spot> owners;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    for (const Endpoint& end : plan.links[i].ends) {
      PortSpec port = parse_port_spec(end.port).value();
      if (auto* named = std::get_if<NamedPort>(&port)) named->number = named->number.value_or(1);
      // A GUID is one port on whichever host it is said to be.
      const bool guid = std::holds_alternative<sm::Guid>(port);
      const Spot place = at_link(i, "endpoints");
      if (const auto rival = claim(owners, {guid ? 0 : end.host, port}, place)) {
        flaws.push_back({place,
                         fmt::format("{} is cabled twice",
                                     guid ? "GUID " + end.port : "port " + to_string(plan, end)),
                         "a port takes one cable, so name a free one", rival});
      }
    }
  }
}

// A name may be a port of either medium, which only its host can tell.
void check_media(const Plan& plan, Flaws& flaws) {
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    for (const Endpoint& end : link.ends) {
      const PortSpec port = parse_port_spec(end.port).value();
      const bool is_mac = std::holds_alternative<MacAddress>(port);
      if (std::holds_alternative<NamedPort>(port) || is_mac == link.is_ethernet()) continue;
      flaws.push_back(
          {at_link(i, "medium"),
           fmt::format("{} names an {} port, but this link is {}", to_string(plan, end),
                       is_mac ? "Ethernet" : "InfiniBand", is_mac ? "InfiniBand" : "Ethernet"),
           is_mac ? "give the link `medium: ethernet`, with an Ethernet port at both ends"
                  : "write its interface (enp1s0f0), its MAC address or its RDMA device "
                    "(mlx5_0/1), or give the link `medium: infiniband`"});
    }
  }
}

void check_ends(const Plan& plan, Flaws& flaws) {
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Host& a = plan.hosts[plan.links[i].ends[0].host];
    const Host& b = plan.hosts[plan.links[i].ends[1].host];
    if (&a == &b) {
      flaws.push_back({at_link(i, "endpoints"), fmt::format("both ends are on {}", a.name),
                       "a link joins two different hosts"});
    } else if (!a.managed() && !b.managed()) {
      flaws.push_back({at_link(i, "endpoints"),
                       fmt::format("neither {} nor {} is managed", a.name, b.name),
                       "leave this link out, or manage one of them"});
    }
  }
}

void check_mtus(const Plan& plan, Flaws& flaws) {
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    if (!link.mtu || *link.mtu <= max_mtu(link.mode())) continue;
    flaws.push_back({at_link(i, "mtu"), fmt::format("datagram mode cannot carry mtu {}", *link.mtu),
                     fmt::format("use at most {}, or mode: connected", kMaxDatagramMtu)});
  }
}

void check_link_addresses(const Link& link, Spot place, Flaws& flaws) {
  const Cidr first = link.ends[0].address;
  const Cidr second = link.ends[1].address;
  const Cidr subnet = first.network();
  if (subnet != second.network() || first == second) {
    flaws.push_back({place,
                     fmt::format("{} and {} are not two addresses of one subnet", to_string(first),
                                 to_string(second)),
                     "write a pair such as [192.168.3.1/30, 192.168.3.2/30]"});
    return;
  }
  for (const Cidr end : {first, second}) {
    const std::uint64_t offset = bits(end.address) - bits(subnet.address);
    if (subnet.size() == 2 || (offset != 0 && offset != subnet.size() - 1)) continue;
    flaws.push_back({place,
                     fmt::format("{} is its subnet's {} address", to_string(end),
                                 offset == 0 ? "network" : "broadcast"),
                     "use an address between the subnet's first and last, or a /31"});
  }
}

struct Block {
  Spot place;
  int id;
  std::string owner;
};
using Blocks = std::multimap<Cidr, Block>;

void check_overlaps(const Blocks& blocks, Flaws& flaws) {
  // Networks nest or are apart, so in this order each can only lie in the last that lay in none.
  const Block* outer = nullptr;
  Cidr outer_network;
  for (const auto& [network, block] : blocks) {
    if (outer == nullptr || !outer_network.overlaps(network)) {
      outer = &block;
      outer_network = network;
    } else if (block.place.key == "networks" || outer->place.key == "networks") {
      flaws.push_back({block.place, fmt::format("{} overlaps {}", block.owner, outer->owner),
                       "each address can lie behind only one host, so change one of them",
                       outer->place});
    } else if (block.place.kind != outer->place.kind || block.id != outer->id) {
      // Otherwise the ids clash, which is the cause and is told.
      flaws.push_back({block.place, fmt::format("{} overlaps {}", block.owner, outer->owner),
                       "give each host its own address and each link its own subnet",
                       outer->place});
    }
  }
}

void check_addresses(const Plan& plan, Flaws& flaws) {
  const std::string hosts = "host_network " + to_string(plan.host_network);
  const std::string links = "link_network " + to_string(plan.link_network);
  if (plan.host_network.overlaps(plan.link_network)) {
    flaws.push_back({at_setting("host_network"), fmt::format("{} overlaps {}", hosts, links),
                     "set the two to networks that are apart", at_setting("link_network")});
    return;
  }
  Blocks blocks;
  const auto add = [&](Cidr network, Block block, Cidr foreign, const std::string& foreign_name) {
    if (network.overlaps(foreign)) {
      flaws.push_back({block.place, fmt::format("{} overlaps {}", block.owner, foreign_name),
                       "change one of them"});
    } else {
      blocks.emplace(network, std::move(block));
    }
  };
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const Host& host = plan.hosts[i];
    if (!host.address) continue;
    add(Cidr{*host.address},
        {at_host(i, "address"), host.id,
         fmt::format("{}'s address {}", host.name, to_string(*host.address))},
        plan.link_network, links);
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const Cidr subnet = link.ends[0].address.network();
    check_link_addresses(link, at_link(i, "addresses"), flaws);
    add(subnet,
        {at_link(i, "addresses"), link.id,
         fmt::format("link {}'s subnet {}", link.id, to_string(subnet))},
        plan.host_network, hosts);
  }
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    for (const Cidr network : plan.hosts[i].networks) {
      const bool is_among_hosts = network.overlaps(plan.host_network);
      add(network,
          {at_host(i, "networks"), plan.hosts[i].id,
           fmt::format("{}'s network {}", plan.hosts[i].name, to_string(network))},
          is_among_hosts ? plan.host_network : plan.link_network, is_among_hosts ? hosts : links);
    }
  }
  check_overlaps(blocks, flaws);
}

// Plain names count too, since a mesh name must never redefine one.
void check_names(const Plan& plan, Flaws& flaws) {
  std::vector<std::vector<std::string>> names(plan.hosts.size());
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) {
      names[end.host].push_back(link_name(plan, link, end.host));
    }
  }
  std::map<std::string, Spot> owners;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    auto& own = names[i];
    // Repeats come of a clash of link ids or a link to itself, which are told.
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    own.insert(own.begin(), {plan.hosts[i].name, host_name(plan, i), rdma_name(plan, i)});
    for (const std::string& name : own) {
      const auto rival = claim(owners, name, at_host(i));
      if (!rival && name.size() <= kMaxLabel) continue;
      flaws.push_back({at_host(i),
                       rival ? fmt::format("the name {} would stand for two addresses", name)
                             : fmt::format("the name {} passes {} characters", name, kMaxLabel),
                       "rename the host or change suffix", rival});
      break;
    }
  }
}

}  // namespace

std::vector<Flaw> clashes(const Plan& plan) {
  Flaws flaws;
  check_ids(plan.hosts, Spot::Kind::Host, "host", flaws);
  check_ids(plan.links, Spot::Kind::Link, "link", flaws);
  check_ends(plan, flaws);
  check_media(plan, flaws);
  check_ports(plan, flaws);
  check_mtus(plan, flaws);
  check_addresses(plan, flaws);
  check_names(plan, flaws);
  return flaws;
}

std::vector<Flaw> shape_flaws(const Plan& plan) {
  Flaws flaws;
  std::vector<bool> cabled(plan.hosts.size());
  for (const Link& link : plan.links) cabled[link.ends[0].host] = cabled[link.ends[1].host] = true;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (cabled[i]) continue;
    flaws.push_back({at_host(i), fmt::format("no link names {}", plan.hosts[i].name),
                     "add its cables to links, or take it out of hosts"});
  }
  if (!flaws.empty()) return flaws;

  const auto parts = first_hosts_of_parts(plan);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    flaws.push_back({at_host(parts[i]),
                     fmt::format("no path through managed hosts joins {} to {}",
                                 plan.hosts[parts[i]].name, plan.hosts[parts[0]].name),
                     "add the missing link, or give each separate mesh a file of its own"});
  }
  if (plan.balances && plan.routing == Routing::None) {
    flaws.push_back({at_setting("parallel"), "with routing: none there are no routes to balance",
                     "take one of the two out"});
  }
  if (has_networks(plan) && plan.routing == Routing::None) {
    flaws.push_back({at_setting("routing"), "with routing: none nothing routes the hosts' networks",
                     "take routing out, or take networks out and route them yourself"});
  }
  const bool unmanaged_are_routed = routes_to_unmanaged(plan);
  for (std::size_t i = 0; !unmanaged_are_routed && i < plan.hosts.size(); ++i) {
    if (plan.hosts[i].managed() || !plan.hosts[i].address) continue;
    flaws.push_back(
        {at_host(i, "address"),
         fmt::format("nothing routes to an unmanaged host with routing: none, or with bird "
                     "on over {} hosts",
                     kMostHostsOfAnyShape),
         "take its address out"});
  }
  if (flaws.empty() && plan.routing == Routing::Static && automatic_routing(plan) != plan.routing) {
    flaws.push_back(
        {at_setting("routing"),
         fmt::format("with over {} managed hosts, static routing needs a full mesh or a tree",
                     kMostHostsOfAnyShape),
         "use routing: bird"});
  }
  return flaws;
}

}  // namespace mesh
