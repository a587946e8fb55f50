#include "mesh/host/firewall.hpp"

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

bool mentions(std::string_view text, std::string_view words) {
  return text.find(words) != text.npos;
}

}  // namespace

Firewall read_firewall() {
  std::vector<std::string> lines;
  bool is_partly_read = false;
  const bool picks_up = read_attribute("/proc/sys/net/netfilter/nf_conntrack_tcp_loose") != "0";
  std::vector<Command> commands{{"nft", "--terse", "list", picks_up ? "chains" : "ruleset"}};
  // Asking iptables about a table that is not there would load it.
  if (is_there("/proc/net/ip_tables_names")) commands.push_back({"iptables", "-S"});
  for (const Command& command : commands) {
    try {
      std::ranges::copy(run_command(command), std::back_inserter(lines));
    } catch (const std::exception&) {
      is_partly_read = true;  // The trials still find a firewall; this only helps to name it.
    }
  }
  Firewall firewall = parse_firewall(lines, read_attribute("/etc/ufw/ufw.conf"));
  firewall.is_partly_read = is_partly_read;
  firewall.picks_up = picks_up;
  return firewall;
}

Firewall parse_firewall(const std::vector<std::string>& lines, std::string_view ufw_conf) {
  // ufw leaves chains behind when it is turned off, and needs no nft to show them when it is on.
  const bool ufw = value_of(ufw_conf, "ENABLED") == "yes";
  Firewall firewall{.filters_input = ufw, .ufw = ufw};
  bool chain_forwards = false;
  for (const std::string& line : lines) {
    const std::string text = lower_case(line);
    const auto words = split(text, " \t");
    if (words.size() > 1 && (words[0] == "chain" || words[0] == "-a")) {
      chain_forwards = mentions(words[1], "forward");
    }
    chain_forwards |= mentions(text, "hook forward");
    firewall.drops_invalid |= chain_forwards && mentions(text, "invalid") && mentions(text, "drop");
    firewall.filters_input |= mentions(line, "type filter hook input") || line == "-P INPUT DROP" ||
                              line.starts_with("-A INPUT");
    firewall.drops_forwarded |= (mentions(line, "hook forward") && mentions(line, "policy drop")) ||
                                line == "-P FORWARD DROP";
    firewall.docker |= mentions(line, "DOCKER-USER");
    firewall.firewalld |= mentions(line, "table inet firewalld") || line == "-N INPUT_ZONES";
  }
  return firewall;
}

}  // namespace mesh
