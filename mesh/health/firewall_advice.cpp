#include "mesh/health/firewall_advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "mesh/base/text.hpp"
#include "mesh/media/advice.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh::health {
namespace {

using Lines = std::vector<std::string>;

std::string joined(const Lines& lines) { return fmt::format("{}", fmt::join(lines, "; ")); }

Lines for_each_network(const Passage& passage, fmt::format_string<std::string> line) {
  Lines lines;
  lines.reserve(passage.networks.size());
  for (const Cidr network : passage.networks) {
    lines.push_back(fmt::format(line, to_string(network)));
  }
  return lines;
}

Lines for_each_way_through(const Passage& passage,
                           fmt::format_string<std::string, std::string> line) {
  Lines lines;
  for (const std::string& in : passage.transit_interfaces) {
    for (const std::string& out : passage.transit_interfaces) {
      if (in != out) lines.push_back(fmt::format(line, shell_word(in), shell_word(out)));
    }
  }
  return lines;
}

std::optional<std::string> front_end_fix(const Firewall& firewall, const Passage& passage) {
  Lines commands;
  if (firewall.ufw) {
    commands = for_each_network(passage, "ufw allow from {}");
    std::ranges::move(for_each_way_through(passage, "ufw route allow in on {} out on {}"),
                      std::back_inserter(commands));
  }
  if (firewall.firewalld) {
    // That zone also forwards what comes from its sources.
    std::ranges::move(
        for_each_network(passage, "firewall-cmd --permanent --zone=trusted --add-source={}"),
        std::back_inserter(commands));
    commands.emplace_back("firewall-cmd --reload");
    if (passage.transit_interfaces.size() > 1) commands.emplace_back(kAcceptUnseenProgress);
  }
  if (commands.empty()) return std::nullopt;
  return fmt::format("run `{}`", joined(commands));
}

}  // namespace

Passage passage_through(const Inquiry& inquiry, std::size_t host) {
  Passage passage{.networks = mesh_networks({.mesh = inquiry.plan, .self = host})};
  if (inquiry.plan.routing == Routing::None) return passage;
  for (const End& end : inquiry.ends_on[host]) {
    if (end.link && end.port.interface && carries_transit(inquiry.plan, *end.link)) {
      passage.transit_interfaces.push_back(end.port.interface->name);
    }
  }
  return passage;
}

std::string how_to_admit(const Evidence& host, const Passage& passage) {
  if (auto fix = front_end_fix(host.firewall, passage)) return *fix;
  if (is_like(host, "proxmox")) {
    return "add these under [RULES] in the node's host.fw, one to a line: " +
           joined(for_each_network(passage, "IN ACCEPT -source {}"));
  }
  return fmt::format("add to its input chain, as in /etc/nftables.conf: `{}`",
                     joined(for_each_network(passage, "ip saddr {} accept")));
}

std::string how_to_forward(const Evidence& host, const Passage& passage) {
  const auto fix = front_end_fix(host.firewall, passage);
  // ufw's rules come before Docker's policy, in the same chain. firewalld's lie in another table.
  if (host.firewall.docker && !host.firewall.ufw) {
    return fmt::format(
        "{}run `{}`; a reboot undoes that, so also add each as an ExecStartPost= line under "
        "[Service], with `systemctl edit docker`",
        fix ? *fix + ", and " : "",
        joined(for_each_way_through(passage, "iptables -I DOCKER-USER -i {} -o {} -j ACCEPT")));
  }
  if (fix) return *fix;
  return fmt::format("add to its forward chain: `iifname {{ {0} }} oifname {{ {0} }} accept`",
                     fmt::join(passage.transit_interfaces, ", "));
}

}  // namespace mesh::health
