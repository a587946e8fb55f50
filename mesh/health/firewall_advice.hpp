// How to let the mesh through a host's firewall, in the words of the program that runs it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "mesh/health/inquiry.hpp"

namespace mesh::health {

// What a host's firewall must let pass.
struct Passage {
  std::set<Cidr> networks;                      // Those that lie across the mesh.
  std::vector<Cidr> own_networks;               // Those behind the host.
  std::vector<std::string> transit_interfaces;  // Of its cables to managed hosts.
};

Passage passage_through(const Inquiry& inquiry, std::size_t host);

// For ufw and firewalld both give one command, which does all that the mesh needs.
std::string how_to_admit(const Evidence& host, const Passage& passage);
std::string how_to_forward(const Evidence& host, const Passage& passage);

// One of those two, if the host's evidence tells what runs its firewall.
std::string firewall_advice(const Inquiry& inquiry, std::size_t host,
                            decltype(how_to_admit) advise);

}  // namespace mesh::health
