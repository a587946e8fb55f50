#include "mesh/media/ports.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "mesh/media/ethernet/ports.hpp"
#include "mesh/media/infiniband/ports.hpp"

namespace mesh {

std::vector<Port> read_all_ports() {
  std::vector<Port> ports = read_ports();
  add_ethernet_ports(ports);
  return ports;
}

ErrorCounters read_error_counters(const Port& port, const std::filesystem::path& sysfs) {
  return port.ethernet ? read_ethernet_errors(port, sysfs) : read_infiniband_errors(port, sysfs);
}

double gigabits_of(const Port& port) {
  return port.state == PortState::Down ? 0 : std::strtod(port.rate.c_str(), nullptr);
}

// Up to QDR and PCIe 2, ten bits carry eight.
double payload_gigabits(const Port& port) {
  if (port.ethernet) return gigabits_of(port);
  const bool old_code =
      std::ranges::any_of(std::array{"SDR)", "DDR)", "QDR)", "X)"},
                          [&](const char* end) { return port.rate.ends_with(end); });
  return gigabits_of(port) * (old_code ? 0.8 : 64.0 / 66);
}

double slot_gigabits(const Card& card) {
  return card.lanes * card.gigatransfers * (card.gigatransfers <= 5 ? 0.8 : 128.0 / 130);
}

}  // namespace mesh
