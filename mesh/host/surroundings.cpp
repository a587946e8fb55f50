#include "mesh/host/surroundings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/observe.hpp"
#include "mesh/os/units.hpp"
#include "mesh/takeover/ifupdown.hpp"
#include "mesh/takeover/keepers.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

// By the path of the port's issm device.
std::map<fs::path, Port> issm_devices() {
  std::map<fs::path, Port> devices;
  const auto ports = read_ports();
  for (const auto& node : list_folder("/sys/class/infiniband_mad")) {
    if (!node.filename().string().starts_with("issm")) continue;
    for (const Port& port : ports) {
      if (read_attribute(node / "ibdev") == port.device &&
          read_attribute(node / "port") == std::to_string(port.number)) {
        devices["/dev/infiniband" / node.filename()] = port;
      }
    }
  }
  return devices;
}

std::string control_group(int pid) {
  const std::string groups = read_attribute(fmt::format("/proc/{}/cgroup", pid));
  return groups.substr(groups.rfind(':') + 1);
}

std::string program_of(int pid) { return read_attribute(fmt::format("/proc/{}/comm", pid)); }

// A hook of networking.service or a login session may have started it, and those must not be
// stopped.
std::string service_of(int pid, const std::map<PortId, SmHolder>& all) {
  std::string unit = fs::path(control_group(pid)).filename();
  if (!unit.ends_with(".service")) return {};
  if (unit.starts_with("mesh-sm@") || unit.starts_with("opensm")) return unit;
  const auto main = parse_number<int>(unit_property(run_command, unit, "MainPID"));
  // systemd picks no main process among several that a forking unit leaves. It is told to pick none
  // for a script that may do anything, such as rc.local.
  if (main == 0 && unit_property(run_command, unit, "Type") == "forking" &&
      unit_property(run_command, unit, "GuessMainPID") == "yes") {
    return unit;
  }
  const auto is_main = [&](const auto& held) { return held.second.pid == main; };
  return std::ranges::any_of(all, is_main) ? unit : "";
}

// The subnet managers, and the scripts that started them, are no company.
void add_what_ends_with_unit(SmHolder& holder, const std::map<PortId, SmHolder>& all) {
  const std::string members =
      read_attribute(fmt::format("/sys/fs/cgroup{}/cgroup.procs", control_group(holder.pid)));
  for (const auto member : split(members, "\n")) {
    if (const auto pid = parse_number<int>(member)) holder.company[*pid] = program_of(*pid);
  }
  for (const auto& [port, any] : all) {
    for (int pid = any.pid; holder.company.erase(pid) > 0;) pid = parent_of(pid);
  }

  const std::string needers =
      unit_property(run_command, holder.unit, "RequiredBy,BoundBy,ConsistsOf");
  std::vector<std::string> names;
  for (const auto name : split(needers, " ")) names.emplace_back(name);
  for (const auto& [name, unit] : read_units(run_command, names)) {
    if (unit.active) holder.dependents.push_back(name);
  }
}

std::vector<int> partitions_of(const Port& port) {
  constexpr int kDefault = 0x7fff;  // Also the mask that leaves out the bit of full membership.
  std::vector<int> keys;
  for (const auto& entry : list_folder(port_folder(port, "/sys") / "pkeys")) {
    const auto key = static_cast<int>(read_hex(entry));
    if ((key & kDefault) != 0 && (key & kDefault) != kDefault) keys.push_back(key);
  }
  return keys;
}

// Opening issm to see whether it is busy would mark the port as having an SM.
// The subnet manager of each port that has one, and what else depends on it.
std::map<PortId, SmHolder> find_sm_holders() {
  const auto devices = issm_devices();
  std::map<PortId, SmHolder> holders;
  for (const auto& process : list_folder("/proc")) {
    const auto pid = parse_number<int>(process.filename().string());
    if (!pid) continue;
    for (const auto& descriptor : list_folder(process / "fd")) {
      std::error_code closed_meanwhile;
      const auto device = devices.find(fs::read_symlink(descriptor, closed_meanwhile));
      if (device == devices.end()) continue;
      holders[device->second.guid] = {*pid, program_of(*pid)};
    }
  }
  for (const auto& [device, port] : devices) {
    if (!holders.contains(port.guid)) continue;
    SmHolder& holder = holders.at(port.guid);
    holder.unit = service_of(holder.pid, holders);
    if (holder.unit.starts_with("mesh-sm@")) continue;
    holder.partitions = partitions_of(port);
    if (!holder.unit.empty()) add_what_ends_with_unit(holder, holders);
  }
  return holders;
}

void read_ifupdown_files(const std::string& pattern, std::map<std::string, std::string>& files) {
  for (const auto& match : matching_paths(pattern)) {
    if (!fs::is_regular_file(match)) continue;
    const std::string path = fs::canonical(match);
    const auto [file, is_new] = files.emplace(path, read_file(path).value_or(""));
    if (!is_new) continue;
    for (const auto& more : included_patterns(match, file->second)) {
      read_ifupdown_files(more, files);
    }
  }
}

// The two newer managers keep a file of state for each interface under /run.
void read_managers(const Interface& interface, Surroundings& found) {
  const std::string index = std::to_string(interface.index);
  const std::string networkd = read_attribute("/run/systemd/netif/links/" + index);
  const auto file = value_of(networkd, "NETWORK_FILE");
  if (!file.empty() && value_of(networkd, "ADMIN_STATE") != "unmanaged") {
    found.networkd_files[interface.name] = file;
  }
  const std::string manager = read_attribute("/run/NetworkManager/devices/" + index);
  if (value_of(manager, "managed") == "true" && !value_of(manager, "connection-uuid").empty()) {
    found.network_manager_interfaces.insert(interface.name);
  }
  const std::string ifcfg = "/etc/sysconfig/network/ifcfg-" + interface.name;
  const std::string text = read_attribute(ifcfg);
  if (!text.empty() && value_of(text, "STARTMODE").find("off") == std::string::npos) {
    found.wicked_files[interface.name] = ifcfg;
  }
}

// NetworkManager reads its files in the order of their names, and the last value of a key counts.
std::map<std::string, std::string> find_network_manager_overrides() {
  std::map<std::string, std::string> lists;
  if (!fs::exists("/run/NetworkManager")) return lists;
  const fs::path own = paths::kNetworkManagerSettings;
  for (const std::string& file : matching_paths(own.parent_path() / "*.conf")) {
    const std::string text = file > own.string() ? read_attribute(file) : "";
    for (const auto line : split(text, "\n")) {
      const auto words = split(line, " \t=");
      if (!words.empty() && words[0] == "unmanaged-devices") lists[file] = line;
    }
  }
  return lists;
}

// Its files are read too, so a manager that cannot answer hides nothing that they show.
std::vector<std::string> ask(const Command& command) try {
  return run_command(command);
} catch (const std::runtime_error& failure) {
  log_debug("{}", failure.what());
  return {};
}

std::map<std::string, std::string> find_frr_settings() {
  std::map<std::string, std::string> files = read_frr_files();
  if (files.empty()) return files;
  const UnitState unit = read_units(run_command, {kFrrUnit})[kFrrUnit];
  if (!unit.active && (!unit.enabled || is_frr_held_back())) return {};
  if (unit.active) {
    files[kFrrRunning] =
        fmt::to_string(fmt::join(ask({"vtysh", "-c", "show running-config"}), "\n"));
  }
  return files;
}

}  // namespace

std::map<std::string, std::string> read_frr_files() {
  std::map<std::string, std::string> files;
  for (const auto& path : matching_paths("/etc/frr/*.conf")) files[path] = read_attribute(path);
  return files;
}

bool is_frr_held_back() { return fs::exists(hold_back(kFrrUnit).edits.front().path); }

Surroundings read_surroundings() {
  Surroundings found{.sm_holders = find_sm_holders(),
                     .frr_files = find_frr_settings(),
                     .network_manager_overrides = find_network_manager_overrides()};
  for (const char* file : {"/etc/network/interfaces", "/etc/network/interfaces.new"}) {
    read_ifupdown_files(file, found.ifupdown_files);
  }
  if (fs::exists("/usr/share/ifupdown2")) {
    found.ifupdown2_uppers = uppers_by_lower(ask({"ifquery", "--all", "--print-dependency=list"}));
  }

  const Network network = observe_network();
  const auto interface_at = [&](int index) {
    const Interface* interface = network.interface(index);
    return interface ? *interface : Interface{};
  };
  for (const Interface& interface : network.interfaces) {
    if (!interface.port) continue;
    found.interfaces[*interface.port] = interface.name;
    found.alternative_names[interface.name] = interface.alternative_names;
    read_managers(interface, found);
    std::error_code alone;
    const auto bond = fs::read_symlink("/sys/class/net/" + interface.name + "/master", alone);
    if (!alone) found.bonds[interface.name] = bond.filename();
  }
  for (const auto& [index, cidr, peer, details] : network.addresses) {
    const Interface interface = interface_at(index);
    found.addresses.push_back({interface.name, cidr, peer, details, lasting_name(interface)});
  }
  for (Route route : network.routes) {
    if (route.table != RT_TABLE_MAIN || route.protocol == RTPROT_KERNEL || is_ours(route)) continue;
    const Interface interface = interface_at(std::exchange(route.interface_index, 0));
    found.routes.push_back({interface.name, route, lasting_name(interface)});
  }
  return found;
}

}  // namespace mesh
