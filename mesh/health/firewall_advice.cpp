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

// Each line is given a cable's interface, and one of the host's own networks.
Lines for_each_way_to_guests(const Passage& passage,
                             fmt::format_string<std::string, std::string> in,
                             fmt::format_string<std::string, std::string> out) {
  Lines lines;
  for (const Cidr network : passage.own_networks) {
    for (const std::string& cable : passage.transit_interfaces) {
      for (const auto& line : {in, out}) {
        lines.push_back(fmt::format(line, shell_word(cable), to_string(network)));
      }
    }
  }
  return lines;
}

void append(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

Lines ufw_commands(const Passage& passage) {
  Lines commands = for_each_network(passage, "ufw allow from {}");
  append(commands, for_each_way_through(passage, "ufw route allow in on {} out on {}"));
  append(commands, for_each_way_to_guests(passage, "ufw route allow in on {} to {}",
                                          "ufw route allow out on {} from {}"));
  return commands;
}

// The trusted zone also forwards what comes from its sources. The host's own guests get no such
// trust, but only a way into the mesh.
Lines firewalld_commands(const Passage& passage) {
  Lines commands =
      for_each_network(passage, "firewall-cmd --permanent --zone=trusted --add-source={}");
  if (!passage.own_networks.empty()) {
    const std::string policy = "firewall-cmd --permanent --policy=ibmesh ";
    append(commands, {"firewall-cmd --permanent --new-policy=ibmesh || true",
                      policy + "--add-ingress-zone=ANY", policy + "--add-egress-zone=trusted"});
    for (const Cidr network : passage.own_networks) {
      commands.push_back(
          fmt::format("{}--add-rich-rule='rule family=ipv4 source address={} accept'", policy,
                      to_string(network)));
    }
  }
  commands.emplace_back("firewall-cmd --reload");
  return commands;
}

std::optional<std::string> front_end_fix(const Firewall& firewall, const Passage& passage) {
  Lines commands;
  if (firewall.ufw) append(commands, ufw_commands(passage));
  if (firewall.firewalld) append(commands, firewalld_commands(passage));
  if (commands.empty()) return std::nullopt;
  return fmt::format("run `{}`", joined(commands));
}

}  // namespace

Passage passage_through(const Inquiry& inquiry, std::size_t host) {
  Passage passage{mesh_networks({.mesh = inquiry.plan, .self = host}),
                  inquiry.plan.hosts[host].networks};
  if (inquiry.plan.routing == Routing::None) return passage;
  for (const End& end : inquiry.ends_on[host]) {
    if (end.link && end.port.interface && is_routed(inquiry.plan, *end.link)) {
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
    Lines commands = for_each_way_through(passage, "iptables -I DOCKER-USER -i {} -o {} -j ACCEPT");
    append(commands,
           for_each_way_to_guests(passage, "iptables -I DOCKER-USER -i {} -d {} -j ACCEPT",
                                  "iptables -I DOCKER-USER -o {} -s {} -j ACCEPT"));
    return fmt::format(
        "{}run `{}`; a reboot undoes that, so also add each as an ExecStartPost= line under "
        "[Service], with `systemctl edit docker`",
        fix ? *fix + ", and " : "", joined(commands));
  }
  if (fix) return *fix;
  Lines rules{fmt::format("iifname {{ {0} }} oifname {{ {0} }} accept",
                          fmt::join(passage.transit_interfaces, ", "))};
  append(rules, for_each_way_to_guests(passage, "iifname {} ip daddr {} accept",
                                       "oifname {} ip saddr {} accept"));
  return fmt::format("add to its forward chain: `{}`", joined(rules));
}

std::string firewall_advice(const Inquiry& inquiry, std::size_t host,
                            decltype(how_to_admit) advise) {
  const HostAnswer& answer = inquiry.answers[host];
  if (!answer.evidence) return "`meshctl doctor` prints the rules that its firewall needs";
  return advise(*answer.evidence, passage_through(inquiry, host));
}

}  // namespace mesh::health
