#include "mesh/media/ethernet/duties.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <set>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/observe.hpp"

namespace mesh {
namespace {

// Of either family, spelled as sshd spells them, by interface.
std::multimap<std::string, std::string> read_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw_errno("cannot list this host's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> all{first, freeifaddrs};
  std::multimap<std::string, std::string> addresses;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr) continue;
    const socklen_t size =
        each->ifa_addr->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(each->ifa_addr, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    // An address may be labelled, as eth0:1.
    if (text[0] != '\0') addresses.emplace(split(each->ifa_name, ":").front(), text.data());
  }
  return addresses;
}

// sudo drops the variable, but the shell above it still has it.
std::string connection_of_login() {
  for (int pid = ::getpid(); pid > 1; pid = parent_of(pid)) {
    std::string environment = read_attribute(fmt::format("/proc/{}/environ", pid));
    std::ranges::replace(environment, '\0', '\n');
    const std::string_view connection = value_of(environment, "SSH_CONNECTION");
    if (!connection.empty()) return std::string(connection);
  }
  return {};
}

std::set<std::string> interfaces_of_ssh(std::string_view connection,
                                        const std::multimap<std::string, std::string>& addresses) {
  const auto words = split(connection, " ");  // The client, its port, the server and its port.
  if (words.size() < 3) return {};
  std::set<std::string> names;
  for (const auto& [name, address] : addresses) {
    if (address == words[2]) names.insert(name);
  }
  const auto client = parse_ipv4(words[0]);
  const auto route = client ? route_to(*client) : std::nullopt;
  if (const auto exit = route ? observe_interface(route->interface_index) : std::nullopt) {
    names.insert(exit->name);
  }
  return names;
}

// Empty if no other interface rests on it.
std::string what_rests_on(const std::string& interface) {
  if (std::string duty = read_membership(interface); !duty.empty()) return duty;
  constexpr std::string_view kUpper = "upper_";
  for (const auto& entry : list_folder("/sys/class/net/" + interface)) {
    const std::string name = entry.filename();
    if (name.starts_with(kUpper)) return "has " + name.substr(kUpper.size()) + " on top of it";
  }
  return {};
}

}  // namespace

std::string read_membership(const std::string& interface) {
  std::error_code alone;
  const auto master =
      std::filesystem::read_symlink("/sys/class/net/" + interface + "/master", alone);
  return alone ? "" : "is part of " + master.filename().string();
}

std::map<std::string, std::string> read_duties(std::string_view connection) {
  const auto addresses = read_addresses();
  const std::set<std::string> of_ssh = interfaces_of_ssh(
      connection == "local" ? connection_of_login() : std::string(connection), addresses);
  const std::set<int> of_default_routes = default_route_interfaces();
  std::map<std::string, std::string> duties;
  for (const Interface& interface : observe_interfaces()) {
    if (!interface.port || interface.port->is_guid()) continue;
    std::string duty = what_rests_on(interface.name);
    // Its route would come back with it, and might draw traffic from the port that replaced it.
    if (!interface.up && addresses.contains(interface.name)) {
      duty = "is set down, but has an address";
    }
    if (of_default_routes.contains(interface.index)) duty = "carries a default route";
    if (of_ssh.contains(interface.name)) duty = "carries the ssh connection";
    if (!duty.empty()) duties[interface.name] = duty;
  }
  return duties;
}

}  // namespace mesh
