#include "mesh/media/ports.hpp"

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

}  // namespace mesh
