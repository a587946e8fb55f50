#include "mesh/os/offload.hpp"

#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <system_error>

#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

bool ask_ethtool(const std::string& interface, ethtool_value& value) {
  const sm::Descriptor socket{::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = &value;
  return ::ioctl(socket.get(), SIOCETHTOOL, &request) == 0;
}

}  // namespace

std::optional<bool> has_tso(const std::string& interface) {
  ethtool_value value{ETHTOOL_GTSO};
  return ask_ethtool(interface, value) ? std::optional(value.data != 0) : std::nullopt;
}

void set_tso(const std::string& interface, bool is_on) {
  ethtool_value value{ETHTOOL_STSO, is_on ? 1U : 0U};
  if (!ask_ethtool(interface, value)) throw std::system_error(errno, std::generic_category());
}

}  // namespace mesh
