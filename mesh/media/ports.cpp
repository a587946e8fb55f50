#include "mesh/media/ports.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "mesh/base/text.hpp"
#include "mesh/media/ethernet/ports.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/files.hpp"

namespace mesh {

std::vector<Port> read_all_ports() {
  std::vector<Port> ports = read_ports();
  add_ethernet_ports(ports);
  return ports;
}

bool suits(const Port& port, const Medium& medium) {
  return visit_medium(
      medium, [&](const InfiniBand&) { return port.infiniband() != nullptr; },
      [&](const Ethernet&) { return port.ethernet() != nullptr; });
}

bool may_serve_mesh(const Port& port, const HostFacts& host) {
  return port.infiniband() || (host.plan && has_port(*host.plan, port.id()));
}

bool has_rdma(const Link& link, const Port* port) {
  return port ? !port->device.empty() : link.infiniband() != nullptr;
}

bool may_come_and_go(const Link& link) { return link.is_ethernet(); }

std::string count_ports(const std::vector<Port>& ports) {
  const auto count = [&](const Medium& medium) {
    return std::ranges::count_if(ports, [&](const Port& port) { return suits(port, medium); });
  };
  const std::string infiniband = count_of(count(InfiniBand{}), "InfiniBand port");
  if (count(Ethernet{}) == 0) return " and " + infiniband;
  return (count(InfiniBand{}) == 0 ? "" : ", " + infiniband) + " and " +
         count_of(count(Ethernet{}), "Ethernet port");
}

ErrorCounters read_error_counters(const Port& port, const std::filesystem::path& sysfs) {
  ErrorCounters counters;
  const auto read = [&](const std::filesystem::path& folder,
                        const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const auto count = parse_number<std::uint64_t>(read_attribute(folder / name));
      if (count) counters[name] = *count;
    }
  };
  if (port.ethernet()) {
    read(interface_folder(port, sysfs) / "statistics", {"rx_crc_errors", "rx_errors", "tx_errors"});
  } else if (port.infiniband()) {
    read(port_folder(port, sysfs) / "counters",
         {"excessive_buffer_overrun_errors", "link_downed", "link_error_recovery",
          "local_link_integrity_errors", "port_rcv_errors", "port_xmit_discards", "symbol_error"});
  }
  return counters;
}

// A card counts its RDMA, in words of four bytes, and on InfiniBand that takes in IP.
LinkBytes read_bytes(int link_id, const Port& port) {
  const auto count = [&](const char* of_card, const char* of_interface) {
    const auto read = [](const std::filesystem::path& file) {
      return parse_number<std::uint64_t>(read_attribute(file)).value_or(0);
    };
    return (port.device.empty() ? 0 : 4 * read(port_folder(port) / "counters" / of_card)) +
           (port.ethernet() ? read(interface_folder(port, "/sys") / "statistics" / of_interface)
                            : 0);
  };
  return {link_id, count("port_xmit_data", "tx_bytes"), count("port_rcv_data", "rx_bytes")};
}

double gigabits_of(const Port& port) {
  return port.state == PortState::Down ? 0 : std::strtod(port.rate.c_str(), nullptr);
}

// Up to QDR and PCIe 2, ten bits carry eight.
double payload_gigabits(const Port& port) {
  if (port.ethernet()) return gigabits_of(port);
  const bool old_code =
      std::ranges::any_of(std::array{"SDR)", "DDR)", "QDR)", "X)"},
                          [&](const char* end) { return port.rate.ends_with(end); });
  return gigabits_of(port) * (old_code ? 0.8 : 64.0 / 66);
}

double slot_gigabits(const Card& card) {
  return card.lanes * card.gigatransfers * (card.gigatransfers <= 5 ? 0.8 : 128.0 / 130);
}

}  // namespace mesh
