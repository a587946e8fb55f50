#include "mesh/meshctl/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "mesh/base/text.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/names.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/segments.hpp"

namespace mesh {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string summary(const Plan& plan) {
  return fmt::format("{} hosts, {}, routing: {}\n", plan.hosts.size(),
                     count_of(std::ssize(plan.links), "link"), to_string(plan.routing));
}

std::string how_to_route_to(const Plan& plan, std::size_t unmanaged) {
  const Host& host = plan.hosts[unmanaged];
  const auto neighbours = neighbour_addresses(plan, unmanaged);
  std::vector<std::string> cut_off;
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (plan.hosts[i].managed() && !neighbours.contains(i)) cut_off.push_back(plan.hosts[i].name);
  }
  Ipv4 address = host_address(plan.host_network, host.id);
  while (owner_of(address, plan)) address = Ipv4{bits(address) + 1};
  return fmt::format(
      "{} has no address, so {}. For every host to reach it by any of its cables, give it "
      "`address: {}`.\n",
      host.name,
      cut_off.empty() ? "each neighbour reaches it by one cable only"
                      : fmt::format("{} cannot reach it", fmt::join(cut_off, ", ")),
      to_string(address));
}

std::string host_table(const Plan& plan) {
  Rows rows{{"HOST", "ID", "ADDRESS", "NAME", "SSH"}};
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const Host& host = plan.hosts[i];
    rows.push_back({host.name, std::to_string(host.id),
                    host.address ? to_string(*host.address) : "unmanaged", host_name(plan, i),
                    host.managed() ? host.ssh.value_or(host.name) : "-"});
  }
  std::string text = align(rows);
  for (const Host& host : plan.hosts) {
    for (const Cidr network : host.networks) {
      text += fmt::format("{} is routed to {}.\n", to_string(network), host.name);
    }
  }
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    if (!plan.hosts[i].address && routes_to_unmanaged(plan)) text += how_to_route_to(plan, i);
  }
  return text;
}

// Only what the file sets: the rest is settled when the cards are asked.
std::string settings(const Plan& plan, const Link& link) {
  std::string text;
  const auto add = [&text](const std::string& one) { text += (text.empty() ? "" : ", ") + one; };
  if (const auto medium = stated_medium(link)) add(*medium);
  if (link.mode()) add(to_string(*link.mode()));
  if (link.mtu) add(fmt::format("mtu {}", *link.mtu));
  if (link.external_sm()) {
    add("external SM");
  } else if (link.subnet() && link.subnet()->prefix != sm::kDefaultPrefix) {
    add("prefix " + to_string(link.subnet()->prefix));
  }
  if (link.has_own_sm() && plan.packet_lifetime != sm::kDefaultPacketLifetime) {
    add(fmt::format("packet lifetime {}", plan.packet_lifetime));
  }
  return text.empty() ? "auto" : text;
}

std::string link_table(const Plan& plan) {
  Rows rows{{"LINK", "ENDPOINT", "LID", "ADDRESS", "NAME", "SETTINGS"}};
  for (const Link& link : plan.links) {
    for (const Endpoint& end : link.ends) {
      const bool first = &end == link.ends.data();
      rows.push_back(
          {first ? std::to_string(link.id) : "", to_string(plan, end),
           link.subnet() ? std::to_string(link.subnet()->lids[first ? 0 : 1].value()) : "-",
           to_string(end.address), link_name(plan, link, end.host),
           first ? settings(plan, link) : ""});
    }
  }
  return align(rows);
}

std::string segment_table(const Plan& plan) {
  if (plan.segments.empty()) return {};
  Rows rows{{"SEGMENT", "BRIDGE", "HOST", "NAME", "ADDRESSES"}};
  for (const Segment& segment : plan.segments) {
    bool is_first = true;
    for (const Host& host : plan.hosts) {
      if (!segment.spans(host)) continue;
      std::vector<std::string> addresses;
      for (const IpPrefix& each : addresses_on(segment, host)) addresses.push_back(to_string(each));
      rows.push_back({is_first ? interface_of(segment) : "",
                      is_first ? segment.bridge.value_or("-") : "", host.name,
                      addresses.empty() ? "-" : segment_name(segment, host.name),
                      addresses.empty() ? "-" : fmt::to_string(fmt::join(addresses, " "))});
      is_first = false;
    }
  }
  return align(rows) + '\n';
}

std::string loss_of(const Plan& plan, const Link& link) {
  const Host& a = plan.hosts[link.ends[0].host];
  const Host& b = plan.hosts[link.ends[1].host];
  if (is_routed(plan, link)) {
    return fmt::format("the only path between {} and {}", a.name, b.name);
  }
  return fmt::format("{} is unmanaged, so its traffic takes no detour", (a.managed() ? b : a).name);
}

std::string single_points(const Plan& plan) {
  const SinglePoints points = single_points_of_failure(plan);
  std::string text;
  for (const std::size_t host : points.hosts) {
    text += fmt::format("  host {}: some hosts reach each other only through it\n",
                        plan.hosts[host].name);
  }
  for (const std::size_t index : points.links) {
    const Link& link = plan.links[index];
    text += fmt::format("  link {} [{}, {}]: {}\n", link.id, to_string(plan, link.ends[0]),
                        to_string(plan, link.ends[1]), loss_of(plan, link));
  }
  text = text.empty() ? "No single point of failure.\n" : "Single points of failure:\n" + text;
  if (plan.balances) {
    text +=
        "Flows spread over equal parallel cables. A single flow, and RDMA, keep to one, and gain "
        "nothing.\n";
  }
  if (plan.routing == Routing::None) {
    text += "With routing: none, detours are up to your own router.\n";
  }
  return text;
}

}  // namespace

std::string describe(const Plan& plan) {
  return fmt::format("{}\n{}\n{}\n{}{}", summary(plan), host_table(plan), link_table(plan),
                     segment_table(plan), single_points(plan));
}

ExitStatus run_plan(const Arguments& arguments) {
  const Plan plan = load_plan(arguments.file);
  print_result(arguments.json ? plan_json(plan) : describe(plan));
  return kDone;
}

}  // namespace mesh
