#include "mesh/media/ethernet/speeds.hpp"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

#include <algorithm>
#include <system_error>

#include "mesh/base/text.hpp"
#include "mesh/os/netlink.hpp"

namespace mesh {
namespace {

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

// The kernel lists each mode that the port supports, by a name such as "25000baseCR/Full".
Speeds read_link_modes(const genlmsghdr& /*header*/, const NetlinkAttributes& attributes) {
  Speeds speeds{.present = std::max(0, attributes.number<int>(ETHTOOL_A_LINKMODES_SPEED))};
  for (const NetlinkAttributes& mode :
       attributes.nested(ETHTOOL_A_LINKMODES_OURS).nested(ETHTOOL_A_BITSET_BITS).each_nested()) {
    const std::string name = mode.text(ETHTOOL_A_BITSET_BIT_NAME);
    const auto speed = parse_number<int>(name.substr(0, name.find("base")));
    if (speed && name.ends_with("/Full")) speeds.supported.insert(*speed);
  }
  return speeds;
}

}  // namespace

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

}  // namespace mesh
