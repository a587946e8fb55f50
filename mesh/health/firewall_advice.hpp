// How to let the mesh through a host's firewall, in the words of the program that runs it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "mesh/health/inquiry.hpp"

namespace mesh::health {

// What a host's firewall must let pass.
struct Passage {
  std::set<Cidr> networks;
  std::vector<std::string> transit_interfaces;  // Empty if no detour can cross the host.
};

Passage passage_through(const Inquiry& inquiry, std::size_t host);

// For ufw and firewalld both give one command, which does all that the mesh needs.
std::string how_to_admit(const Evidence& host, const Passage& passage);
std::string how_to_forward(const Evidence& host, const Passage& passage);

// A connection that comes back to a detour has moved on unseen. Connection tracking calls its
// packets invalid, and firewalld drops those before any rule. The setting exists only once the
// module is loaded.
inline constexpr const char* kAcceptUnseenProgress =
    "echo nf_conntrack > /etc/modules-load.d/detours.conf; "
    "echo net.netfilter.nf_conntrack_tcp_be_liberal=1 > /etc/sysctl.d/detours.conf; "
    "sysctl -p /etc/sysctl.d/detours.conf";

}  // namespace mesh::health
