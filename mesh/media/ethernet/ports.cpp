#include "mesh/media/ethernet/ports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mesh/base/text.hpp"
#include "mesh/media/ethernet/speeds.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/observe.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

bool is_radio(const fs::path& folder) {
  const std::string description = read_attribute(folder / "uevent");
  const std::string_view type = value_of(description, "DEVTYPE");
  return type == "wlan" || type == "wwan" || type == "bluetooth";
}

// The kernel goes by the larger of the interface's value and that of `all`.
bool answers_any_arp(const std::string& interface) {
  for (const std::string& scope : {interface, std::string("all")}) {
    const fs::path folder = "/proc/sys/net/ipv4/conf/" + scope;
    const std::string ignore = read_attribute(folder / "arp_ignore");
    if ((ignore != "0" && ignore != "3") || read_attribute(folder / "arp_filter") != "0") {
      return false;
    }
  }
  return true;
}

void describe(Port& port, const Interface& interface) {
  port.interface = {.name = interface.name, .carrier = interface.carrier, .mtu = interface.mtu};
  const fs::path folder = interface_folder(port);
  port.virtual_function |= exists(folder / "device/physfn");
  port.state = interface.carrier ? PortState::Active : PortState::Down;
  const Speeds speeds = interface.carrier ? read_speeds(interface.name) : Speeds{};
  port.rate = speeds.present > 0 ? fmt::format("{} Gb/sec", speeds.present / 1000.0) : "";
  port.medium =
      EthernetFacts{.id = *interface.port,
                    .mac = parse_mac(read_attribute(folder / "address")).value_or(MacAddress{}),
                    .up = interface.up,
                    .max_mtu = interface.max_mtu,
                    .speed = speeds.present,
                    .supported_speeds = speeds.supported,
                    .answers_any_arp = answers_any_arp(interface.name)};
}

}  // namespace

void add_ethernet_ports(std::vector<Port>& ports) {
  std::map<std::string, std::size_t> with_roce;  // By the name of their interface.
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].infiniband()) continue;
    with_roce.emplace(read_attribute(port_folder(ports[i]) / "gid_attrs/ndevs/0"), i);
  }
  auto interfaces = observe_interfaces();
  // So twins pair up alike on hosts of one model, in whatever order their drivers came.
  std::ranges::sort(interfaces, {}, &Interface::name);
  for (const Interface& interface : interfaces) {
    if (!interface.port || interface.port->is_guid()) continue;
    if (is_radio("/sys/class/net/" + interface.name)) continue;
    const auto known = with_roce.find(interface.name);
    describe(known == with_roce.end() ? ports.emplace_back() : ports[known->second], interface);
  }
}

fs::path interface_folder(const Port& port, const fs::path& sysfs) {
  return sysfs / "class/net" / port.interface->name;
}

ErrorCounters read_ethernet_errors(const Port& port, const fs::path& sysfs) {
  ErrorCounters counters;
  for (const char* name : {"rx_crc_errors", "rx_errors", "tx_errors"}) {
    const std::string text = read_attribute(interface_folder(port, sysfs) / "statistics" / name);
    if (const auto count = parse_number<std::uint64_t>(text)) counters[name] = *count;
  }
  return counters;
}

}  // namespace mesh
