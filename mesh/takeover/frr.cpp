#include "mesh/takeover/frr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mesh/base/text.hpp"
#include "mesh/model/segments.hpp"

namespace mesh {

std::string router_behind(const Route& route) {
  static const std::map<int, std::string> kRouters{
      {RTPROT_ZEBRA, "FRR"},        {RTPROT_BIRD, "BIRD"},
      {RTPROT_BABEL, "Babel"},      {RTPROT_BGP, "FRR's BGP"},
      {RTPROT_ISIS, "FRR's IS-IS"}, {RTPROT_OSPF, "FRR's OSPF"},
      {RTPROT_RIP, "FRR's RIP"},    {196, "FRR"},
      {197, "FRR's OpenFabric"}};
  return kRouters.contains(route.protocol) ? kRouters.at(route.protocol) : "";
}

std::vector<std::string> frr_interfaces(std::string_view text) {
  std::vector<std::string> names;
  std::string_view current;
  for (const auto line : split(text, "\n")) {
    const auto words = split(line, " \t\r");
    if (words.size() < 2) continue;
    if (words[0] == "interface") current = words[1];
    if (words[0] == "router") current = {};
    if (words[0] == "neighbor" && words.size() > 2 && words[2] == "interface") {
      names.emplace_back(words[1]);
    }
    const bool routes = (words[0] == "ip" || words[0] == "ipv6") &&
                        (words[1] == "router" || words[1].starts_with("ospf"));
    if (routes && !current.empty()) names.emplace_back(current);
  }
  return names;
}

std::string frr_work_beyond(std::string_view text, const std::vector<std::string>& interfaces,
                            const Plan& plan) {
  const bool routes_ipv6 = std::ranges::any_of(plan.segments, has_ipv6);
  for (const std::string& name : frr_interfaces(text)) {
    if (std::ranges::count(interfaces, name) == 0) return "its routing over " + name;
  }
  for (const auto line : split(text, "\n")) {
    const auto words = split(line, " \t\r");
    if (words.size() < 2) continue;
    if (words[0] == "ipv6" && words[1] == "address" && words.size() > 2) {
      const auto address = parse_ip_prefix(words[2]);
      if (address && is_segment_address(*address, plan)) continue;
      return fmt::format("its address {}, which no segment has", words[2]);
    }
    if (routes_ipv6 && (words[1] == "ospf6" || (words[0] == "ipv6" && words[1] == "router"))) {
      continue;
    }
    const bool is_other_protocol = words[0] == "router" && words[1] != "openfabric" &&
                                   words[1] != "isis" && words[1] != "ospf";
    if (is_other_protocol || (words[0] == "ip" && words[1] == "route") ||
        (words[0] == "ipv6" && words[1] != "forwarding") || words[0] == "vrrp") {
      return fmt::format("its `{} {}`", words[0], words[1]);
    }
  }
  return {};
}

}  // namespace mesh
