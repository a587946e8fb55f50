#include "mesh/media/infiniband/ports.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "mesh/base/text.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

// A GID and an IPoIB address both end in the port's GUID.
std::optional<sm::Guid> trailing_guid(std::string address) {
  constexpr std::size_t kDigits = 16;
  std::erase(address, ':');
  if (address.size() < kDigits) return std::nullopt;
  return sm::parse_guid(address.substr(address.size() - kDigits));
}

std::map<sm::Guid, PortInterface> read_interfaces(const fs::path& sysfs) {
  constexpr unsigned kConnectedModeFlag = 0x80;
  std::map<sm::Guid, PortInterface> interfaces;
  for (const auto& folder : list_folder(sysfs / "class/net")) {
    // Children and bonds show a port's GUID too, but only its own interface has this file.
    if (read_attribute(folder / "type") != "32" || !fs::exists(folder / "create_child")) continue;
    const std::string address = read_attribute(folder / "address");
    const auto guid = trailing_guid(address);
    if (!guid) continue;
    const unsigned flags = parse_number<unsigned>(address.substr(0, 2), 16).value_or(0);
    interfaces[*guid] = {
        .name = folder.filename(),
        .carrier = read_attribute(folder / "carrier") == "1",
        .can_connect = (flags & kConnectedModeFlag) != 0,
        .mode = read_attribute(folder / "mode") == "connected" ? Mode::Connected : Mode::Datagram,
        .mtu = read_count(folder / "mtu")};
  }
  return interfaces;
}

PortState parse_state(std::string_view text) {
  if (text.starts_with("2:")) return PortState::Init;
  if (text.starts_with("3:")) return PortState::Armed;
  if (text.starts_with("4:")) return PortState::Active;
  return PortState::Down;
}

std::string pci_address(const fs::path& device) {
  std::error_code absent;
  if (fs::read_symlink(device / "device/subsystem", absent).filename() != "pci") return {};
  return fs::read_symlink(device / "device", absent).filename();
}

// Only the hypervisor shows `physfn`. In a guest, Mellanox's ids tell.
bool is_virtual_function(const fs::path& function) {
  constexpr std::array kIds{"0x1002", "0x1004", "0x1012", "0x1014", "0x1016",
                            "0x1018", "0x101a", "0x101c", "0x101e", "0xa2d3"};
  return fs::exists(function / "physfn") ||
         (read_attribute(function / "vendor") == "0x15b3" &&
          std::ranges::count(kIds, read_attribute(function / "device")) > 0);
}

// A card with several planes has such a device, whose ports are the planes and take no cable.
bool is_sub_device(const std::string& name) {
  return name.starts_with("smi") && parse_number<unsigned>(name.substr(3));
}

Port read_port(const fs::path& device, const fs::path& folder) {
  Port port{.device = device.filename(),
            .number = parse_number<int>(folder.filename().string()).value_or(0),
            .pci_address = pci_address(device),
            .virtual_function = is_virtual_function(device / "device"),
            .guid = trailing_guid(read_attribute(folder / "gids/0")).value_or(sm::Guid{}),
            .state = parse_state(read_attribute(folder / "state")),
            .rate = read_attribute(folder / "rate")};
  if (read_attribute(folder / "link_layer") == "InfiniBand") port.medium = InfinibandFacts{};
  return port;
}

}  // namespace

std::vector<Port> read_ports(const fs::path& sysfs) {
  const auto interfaces = read_interfaces(sysfs);
  std::vector<Port> ports;
  for (const auto& device : list_folder(sysfs / "class/infiniband")) {
    const std::string name = device.filename();
    if (is_sub_device(name) || name.starts_with(kSoftDevicePrefix)) continue;
    for (const auto& folder : list_folder(device / "ports")) {
      Port& port = ports.emplace_back(read_port(device, folder));
      const auto interface = interfaces.find(port.guid);
      if (port.infiniband() && interface != interfaces.end()) port.interface = interface->second;
    }
  }
  return ports;
}

fs::path port_folder(const Port& port, const fs::path& sysfs) {
  return sysfs / "class/infiniband" / port.device / "ports" / std::to_string(port.number);
}

}  // namespace mesh
