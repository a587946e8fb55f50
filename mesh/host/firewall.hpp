// What runs this host's firewall, and what its rules may stop.
#pragma once

#include "mesh/model/evidence.hpp"

namespace mesh {

// It needs root.
Firewall read_firewall();

// From the lines of `nft list ruleset` and `iptables -S`, and the text of /etc/ufw/ufw.conf.
Firewall parse_firewall(const std::vector<std::string>& lines, std::string_view ufw_conf);

}  // namespace mesh
