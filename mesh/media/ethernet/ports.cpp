#include "mesh/media/ethernet/ports.hpp"

#include <fmt/format.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <system_error>

#include "mesh/base/text.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/netlink.hpp"
#include "mesh/os/observe.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

// In Mb/s. What the driver does not tell is 0, or empty.
struct Speeds {
  int present = 0;
  std::set<int> supported;
};

std::uint16_t ethtool_family() {
  const auto read_id = [](const genlmsghdr&, const NetlinkAttributes& attributes) {
    return attributes.number<std::uint16_t>(CTRL_ATTR_FAMILY_ID);
  };
  return NetlinkRequest(GENL_ID_CTRL, 0, genlmsghdr{CTRL_CMD_GETFAMILY, 1})
      .over(NETLINK_GENERIC)
      .put(CTRL_ATTR_FAMILY_NAME, ETHTOOL_GENL_NAME)
      .ask<genlmsghdr>(read_id)
      .at(0);
}

// The kernel lists each mode that the port supports, by a name such as "25000baseCR/Full". Those
// that it does not offer to the far end, as a ConnectX-3 does not its 56 Gb/s, are out of reach.
Speeds read_link_modes(const genlmsghdr& /*header*/, const NetlinkAttributes& attributes) {
  Speeds speeds{.present = std::max(0, attributes.number<int>(ETHTOOL_A_LINKMODES_SPEED))};
  std::set<int> offered;
  for (const NetlinkAttributes& mode :
       attributes.nested(ETHTOOL_A_LINKMODES_OURS).nested(ETHTOOL_A_BITSET_BITS).each_nested()) {
    const std::string name = mode.text(ETHTOOL_A_BITSET_BIT_NAME);
    const auto speed = parse_number<int>(name.substr(0, name.find("base")));
    if (!speed || !name.ends_with("/Full")) continue;
    speeds.supported.insert(*speed);
    if (mode.has(ETHTOOL_A_BITSET_BIT_VALUE)) offered.insert(*speed);
  }
  if (!offered.empty()) speeds.supported = offered;
  return speeds;
}

Speeds read_speeds(const std::string& interface) try {
  static const std::uint16_t family = ethtool_family();
  return NetlinkRequest(family, 0, genlmsghdr{ETHTOOL_MSG_LINKMODES_GET, ETHTOOL_GENL_VERSION})
      .over(NETLINK_GENERIC)
      .put_nested(ETHTOOL_A_LINKMODES_HEADER, ETHTOOL_A_HEADER_DEV_NAME, interface)
      .ask<genlmsghdr>(read_link_modes)
      .at(0);
} catch (const std::system_error&) {
  return {};
}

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

}  // namespace mesh
