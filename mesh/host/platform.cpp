#include "mesh/host/platform.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/name_check.hpp"
#include "mesh/host/surroundings.hpp"
#include "mesh/media/ethernet/duties.hpp"
#include "mesh/media/ethernet/ports.hpp"
#include "mesh/media/ethernet/roll_call.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/modules.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/heartbeat.hpp"
#include "mesh/os/observe.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

// Decides which of this host's Ethernet ports may be set up and sent on.
class EthernetListener : public Listener {
 public:
  EthernetListener(const request::Listen& request, std::string_view connection) {
    const std::vector<Port> ports = read_all_ports();
    const auto plan = surviving_plan(this_system().disk);
    std::vector<const Port*> callers = ports_asked_for(request, ports, plan);
    const auto is_new = [&](const Port* port) { return !plan || !has_port(*plan, port->id()); };
    // Only then, as it takes a look at every route.
    if (std::ranges::any_of(callers, is_new)) {
      const auto duties = read_duties(connection);
      for (const Port* port : callers) {
        const auto duty = duties.find(port->interface->name);
        if (duty != duties.end() && is_new(port)) duties_[port->id()] = duty->second;
      }
      routed_ = routed_interfaces();
    }
    // Even a port of the mesh is lost to it while it is part of another interface.
    for (const Port* port : callers) {
      const std::string duty = read_membership(port->interface->name);
      if (!duty.empty()) duties_.emplace(port->id(), duty);
    }
    std::erase_if(callers, [&](const Port* port) { return duties_.contains(port->id()); });
    roll_call_.emplace(request.round, ports, callers, request.wake);
  }

  void call() override { roll_call_->call(); }

  void tell(std::vector<Port>& ports) override {
    roll_call_->tell(ports);
    for (Port& port : ports) {
      EthernetFacts* const facts = port.ethernet();
      if (!facts) continue;
      if (duties_.contains(facts->id)) facts->duty = duties_.at(facts->id);
      facts->has_routes = routed_.contains(port.interface->name);
    }
  }

 private:
  std::map<PortId, std::string> duties_;
  std::set<std::string> routed_;
  std::optional<RollCall> roll_call_;
};

class LinuxPlatform : public Platform {
 public:
  explicit LinuxPlatform(std::string connection) : connection_(std::move(connection)) {}

  std::string host_name() override { return this_host_name(); }

  std::vector<Ipv4> ssh_addresses() override {
    std::vector<Ipv4> addresses;
    for (const auto word : split(connection_, " ")) {
      if (const auto address = parse_ipv4(word)) addresses.push_back(*address);
    }
    return addresses;
  }

  bool try_lock() override {
    sm::Descriptor lock{::open(paths::kLock, O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    if (!lock) throw_errno(paths::kLock);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return false;
    lock_ = std::move(lock);
    return true;
  }

  void load_modules(bool with_ethernet) override {
    if (load_missing_modules({.infiniband = !with_ethernet || may_have_infiniband()})) await_udev();
  }

  std::vector<Port> ports(bool with_ethernet) override {
    std::vector<Port> ports = read_ports();
    for (Port& port : ports) ask_subnet(port);
    if (with_ethernet) add_ethernet_ports(ports);
    return ports;
  }

  bool meshd_has_heartbeat() override { return mesh::meshd_has_heartbeat(); }
  std::vector<Misnaming> misnamed(const HostPlan& plan) override { return look_up_names(plan); }
  UseTables use_tables() override { return read_use_tables(); }

  Surroundings surroundings(bool with_ethernet) override {
    Surroundings found = read_surroundings();
    found.ssh_addresses = ssh_addresses();
    if (with_ethernet) found.duties = read_duties(connection_);
    return found;
  }

  std::unique_ptr<Listener> listen(const request::Listen& request) override {
    return std::make_unique<EthernetListener>(request, connection_);
  }

 private:
  std::string connection_;
  sm::Descriptor lock_;
};

}  // namespace

std::unique_ptr<Platform> this_platform(const std::string& connection) {
  return std::make_unique<LinuxPlatform>(connection);
}

std::string this_host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  const std::string_view full = name.data();
  return lower_case(full.substr(0, full.find('.')));
}

std::vector<const Port*> ports_asked_for(const request::Listen& request,
                                         const std::vector<Port>& ports,
                                         const std::optional<HostPlan>& plan) {
  std::set<const Port*> named;
  for (const std::string& spelling : request.ports) {
    const auto before = plan ? ethernet_port_named(*plan, spelling) : std::nullopt;
    const auto spec = parse_port_spec(spelling);
    if (!spec || (before && find_port(ports, *before))) continue;
    named.insert(resolve_port(*spec, ports));
  }
  std::vector<const Port*> asked;
  for (const Port& port : ports) {
    if (port.ethernet() && (named.contains(&port) || (plan && has_port(*plan, port.id())) ||
                            (request.every_port && !port.virtual_function))) {
      asked.push_back(&port);
    }
  }
  return asked;
}

}  // namespace mesh
