#include "mesh/host/managers.hpp"

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"
#include "mesh/takeover/ifupdown.hpp"
#include "mesh/takeover/keepers.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

// Of ifupdown or systemd-networkd.
bool sets_addresses(std::string_view settings) {
  const std::string text = lower_case(settings);
  return std::ranges::any_of(split(text, "\n"), [](std::string_view line) {
    const auto words = split(line, " \t='\"");
    if (words.size() < 2 || words[0].starts_with('#')) return false;
    if (words[0] == "dhcp") return words[1] != "no" && words[1] != "false";
    return words[0] == "address" || words.back().starts_with("dhcp");
  });
}

void add_ifupdown(const std::string& interface, const std::string& name, const Surroundings& found,
                  std::vector<OtherManager>& managers) {
  for (const auto& [path, text] : found.ifupdown_files) {
    std::string stanzas;
    for (const TextEdit& edit : disarm_stanzas(path, text, name)) stanzas += edit.before + '\n';
    if (is_set_by_ifupdown(text, name)) {
      managers.push_back({interface, "ifupdown", path, sets_addresses(stanzas)});
    }
  }
}

}  // namespace

std::vector<OtherManager> read_managers(const fs::path& root, const Surroundings& found) {
  std::vector<OtherManager> managers;
  for (const auto& [port, interface] : found.interfaces) {
    const std::size_t before = managers.size();
    for (const Obstacle& claim : other_managers(port, interface, {}, found)) {
      if (claim.take_over) continue;
      managers.push_back({.interface = interface, .what = claim.what, .fix = claim.fix});
    }
    if (managers.size() > before) continue;
    for (const std::string& name : found.names_of(interface)) {
      add_ifupdown(interface, name, found, managers);
    }
    if (const auto file = found.networkd_files.find(interface);
        file != found.networkd_files.end()) {
      const std::string text = read_attribute(root / fs::path(file->second).relative_path());
      managers.push_back({interface, "systemd-networkd", file->second, sets_addresses(text)});
    }
    if (found.network_manager_interfaces.contains(interface)) {
      managers.push_back({interface, "NetworkManager", "", true});
    }
  }
  return managers;
}

}  // namespace mesh
