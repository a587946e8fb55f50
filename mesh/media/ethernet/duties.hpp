// What a host relies on an Ethernet interface for, so that the mesh must not take it.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace mesh {

// By interface, as "carries a default route". `connection` is the value of SSH_CONNECTION, or
// "local" for that of the login from which this program was started.
std::map<std::string, std::string> read_duties(std::string_view connection);

// As "is part of vmbr0". Empty if it is of no bridge or bond.
std::string read_membership(const std::string& interface);

}  // namespace mesh
