#include "mesh/media/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// From ConnectX-4 on, each port of a card is a device of its own, at another PCI function.
std::string card_of(const Port& port) {
  if (port.pci_address.empty()) return port.device;
  return port.pci_address.substr(0, port.pci_address.rfind('.'));
}

const Port* first_port(const std::vector<Port>& ports, const auto& matches) {
  const auto found = std::ranges::find_if(ports, matches);
  return found == ports.end() ? nullptr : &*found;
}

const Port* resolve(NthPort nth, const std::vector<Port>& ports) {
  const auto numbered = numbered_ports(ports);
  const auto index = static_cast<std::size_t>(nth.n - 1);
  return index < numbered.size() ? numbered[index] : nullptr;
}

const Port* resolve(sm::Guid guid, const std::vector<Port>& ports) {
  return first_port(ports, [&](const Port& port) { return port.guid == guid; });
}

// `ip link` shows the address in use, which a bond or a manager may have changed.
const Port* resolve(MacAddress mac, const std::vector<Port>& ports) {
  if (const Port* permanent = find_port(ports, mac)) return permanent;
  return first_port(
      ports, [&](const Port& port) { return port.ethernet() && port.ethernet()->mac == mac; });
}

const Port* resolve(const NamedPort& named, const std::vector<Port>& ports) {
  const auto on_device = [&](const Port& port) { return lower_case(port.device) == named.name; };
  if (named.number) {
    return first_port(
        ports, [&](const Port& port) { return on_device(port) && port.number == *named.number; });
  }
  // udev can give a device and its first interface the same name; the interface then wins.
  const Port* by_interface = first_port(ports, [&](const Port& port) {
    return port.interface && lower_case(port.interface->name) == named.name;
  });
  if (by_interface) return by_interface;
  return std::ranges::count_if(ports, on_device) == 1 ? first_port(ports, on_device) : nullptr;
}

}  // namespace

std::vector<const Port*> numbered_ports(const std::vector<Port>& ports) {
  std::vector<const Port*> numbered;
  for (const Port& port : ports) {
    const bool card_counts = std::ranges::any_of(ports, [&](const Port& other) {
      return other.infiniband() && !other.virtual_function && card_of(other) == card_of(port);
    });
    if (card_counts && !port.virtual_function) numbered.push_back(&port);
  }
  std::ranges::sort(numbered, {}, [](const Port* port) {
    return std::tuple(port->pci_address.empty(), port->pci_address, port->device, port->number);
  });
  return numbered;
}

const Port* resolve_port(const PortSpec& spec, const std::vector<Port>& ports) {
  return std::visit([&](const auto& spelling) { return resolve(spelling, ports); }, spec);
}

const Port* find_port(const std::vector<Port>& ports, const PortId& id) {
  return first_port(ports, [&](const Port& port) { return port.id() == id; });
}

std::string device_port(const Port& port) {
  return port.ethernet() ? port.interface->name : fmt::format("{}/{}", port.device, port.number);
}

std::string list_ethernet_ports(const std::vector<Port>& ports) {
  std::string list;
  for (const Port& port : ports) {
    if (port.ethernet()) list += (list.empty() ? "" : ", ") + port.interface->name;
  }
  return list;
}

std::string list_ports(const std::vector<Port>& ports) {
  std::string list;
  for (int n = 0; const Port* port : numbered_ports(ports)) {
    if (n++ > 0) list += ", ";
    list += fmt::format("{} ({}{})", n, device_port(*port),
                        port->infiniband() && port->interface ? ", " + port->interface->name : "");
  }
  return list;
}

std::vector<const Port*> default_ports(const std::vector<Port>& ports) {
  std::vector<const Port*> found;
  for (const Port& port : ports) {
    if (port.infiniband() && !port.virtual_function) found.push_back(&port);
  }
  return found;
}

// Two machines may share one MAC address, as on the USB link to their BMCs, but not all.
std::string mark_of_machine(const std::vector<Port>& ports) {
  const auto numbered = numbered_ports(ports);
  if (!numbered.empty()) return to_string(numbered.front()->id());
  std::string mark;
  for (const Port& port : ports) {
    if (port.ethernet()) mark += to_string(port.ethernet()->mac);
  }
  return mark;
}

}  // namespace mesh
