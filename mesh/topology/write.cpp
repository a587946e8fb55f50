// Not through yaml-cpp's emitter, whose layout may change between versions, and the digest with it.
#include "mesh/topology/write.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "mesh/base/text.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh::topology {
namespace {

// In quotes if any YAML reader could take it for a number, a truth value, null or syntax. A plan's
// text holds nothing that needs an escape.
std::string scalar(const std::string& text) {
  constexpr std::array kWords{"null", "true", "false", "yes", "no", "on", "off"};
  const std::string lower = lower_case(text);
  const bool starts_as_word = lower.find_first_of("abcdefghijklmnopqrstuvwxyz") == 0;
  const bool plain = starts_as_word && !text.ends_with(':') &&
                     std::find(kWords.begin(), kWords.end(), lower) == kWords.end();
  return plain ? text : '"' + text + '"';
}

std::string write_segment(const Segment& segment) {
  std::vector<std::string> keys;
  if (segment.bridge) keys.push_back("bridge: " + scalar(*segment.bridge));
  std::vector<std::string> hosts;
  std::ranges::transform(segment.hosts, std::back_inserter(hosts), scalar);
  if (!hosts.empty()) keys.push_back(fmt::format("hosts: [{}]", fmt::join(hosts, ", ")));
  std::vector<std::string> holders;
  for (const auto& [host, addresses] : segment.addresses) {
    std::vector<std::string> texts;
    for (const IpPrefix& address : addresses) texts.push_back('"' + to_string(address) + '"');
    holders.push_back(fmt::format("{}: [{}]", scalar(host), fmt::join(texts, ", ")));
  }
  if (!holders.empty()) keys.push_back(fmt::format("addresses: {{{}}}", fmt::join(holders, ", ")));
  return fmt::format("  {}: {{{}}}\n", scalar(segment.name), fmt::join(keys, ", "));
}

}  // namespace

std::string write_host(const Plan& plan, const Host& host) {
  std::string text = fmt::format("{}: {{id: {}", scalar(host.name), host.id);
  if (!host.managed()) text += ", managed: false";
  if (host.address && !(host.managed() && follows_id(plan, host))) {
    text += ", address: " + to_string(*host.address);
  }
  if (host.ssh) text += ", ssh: " + scalar(*host.ssh);
  std::vector<std::string> networks;
  networks.reserve(host.networks.size());
  for (const Cidr network : host.networks) networks.push_back(to_string(network));
  if (!networks.empty()) text += fmt::format(", networks: [{}]", fmt::join(networks, ", "));
  return text + "}\n";
}

std::string write_link(const Plan& plan, const Link& link, const LinkDefaults& defaults) {
  const auto& [first, second] = link.ends;
  std::string text = fmt::format("- {{id: {}, endpoints: [{}, {}]", link.id,
                                 scalar(to_string(plan, first)), scalar(to_string(plan, second)));
  if (!follows_id(plan, link)) {
    text +=
        fmt::format(", addresses: [{}, {}]", to_string(first.address), to_string(second.address));
  }
  if (stated_medium(link) != defaults.medium) text += ", medium: " + to_string(link.medium);
  if (link.infiniband() && link.mode() != defaults.mode) {
    text += ", mode: " + (link.mode() ? to_string(*link.mode()) : "auto");
  }
  if (link.mtu != defaults.mtu) text += ", mtu: " + (link.mtu ? std::to_string(*link.mtu) : "auto");
  if (link.external_sm()) text += ", sm: external";
  return text + "}\n";
}

std::string write_hosts(const Plan& plan) {
  std::string text = "hosts:\n";
  for (const Host& host : plan.hosts) text += "  " + write_host(plan, host);
  return text;
}

std::string write_segments(const Plan& plan) {
  std::string text;
  for (const Segment& segment : plan.segments) {
    if (!is_rdma_detour(segment)) text += write_segment(segment);
  }
  return text.empty() ? text : "segments:\n" + text;
}

}  // namespace mesh::topology

namespace mesh {

std::string write_topology(const Plan& plan) {
  std::string text = "version: 1\n";
  const auto set = [&text](std::string_view key, const auto& value) {
    text += fmt::format("{}: {}\n", key, value);
  };
  const topology::LinkDefaults shared{shared_medium(plan), shared_mode(plan), shared_mtu(plan)};
  if (plan.host_network != kDefaultHostNetwork) set("host_network", to_string(plan.host_network));
  if (plan.link_network != kDefaultLinkNetwork) set("link_network", to_string(plan.link_network));
  if (plan.suffix != kDefaultSuffix) set("suffix", topology::scalar(plan.suffix));
  if (shared.medium) set("medium", *shared.medium);
  if (shared.mode) set("mode", to_string(*shared.mode));
  if (shared.mtu) set("mtu", *shared.mtu);
  if (plan.routing != automatic_routing(plan)) set("routing", to_string(plan.routing));
  if (plan.balances) set("parallel", "balance");
  if (std::ranges::any_of(plan.links, has_own_prefix)) set("subnet_prefix", "per-link");
  if (plan.packet_lifetime != sm::kDefaultPacketLifetime) {
    set("packet_lifetime", plan.packet_lifetime);
  }
  if (has_rdma_detour(plan)) set("rdma_detour", "true");
  if (!plan.has_names) set("names", "false");
  text += topology::write_hosts(plan) + topology::write_segments(plan) + "links:\n";
  for (const Link& link : plan.links) text += "  " + topology::write_link(plan, link, shared);
  return text;
}

}  // namespace mesh
