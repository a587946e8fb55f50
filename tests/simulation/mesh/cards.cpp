#include "tests/simulation/mesh/cards.hpp"

#include "mesh/host/steps.hpp"
#include "mesh/media/ethernet/frames.hpp"
#include "mesh/model/numbering.hpp"

namespace mesh::sim {
namespace {

std::uint64_t token_of(End end) { return 2U * end.cable + end.side + 1; }

bool is_lit(const Fabric& fabric, End end) {
  return !fabric.cables[end.cable].is_pulled &&
         fabric.nodes[fabric.host_at(end.far())].power != Power::Off;
}

bool is_heard(const Fabric& fabric, End from) {
  return is_lit(fabric, from.far()) && fabric.cables[from.cable].loss[from.side] < 1;
}

Firmware firmware_of(const Fabric& fabric, End end) {
  const Cable& cable = fabric.cables[end.cable];
  const Subnet subnet = link_subnet(cable.id, false);
  return {.guid = fabric.interface_at(end).port->guid(),
          .lid = subnet.lids[end.side].value(),
          .prefix = subnet.prefix,
          .mtu_cap = 4096,
          .has_master = end.side == 0};
}

// The frames are not simulated: each port hears what its cable would carry.
class RollCallByTruth : public Listener {
 public:
  RollCallByTruth(const Fabric& fabric, std::size_t host, bool wakes)
      : fabric_(fabric), host_(host), wakes_(wakes) {}

  void call() override {}

  void tell(std::vector<Port>& ports) override {
    for (Port& port : ports) {
      const End end = fabric_.nodes[host_].ports.at(static_cast<std::size_t>(port.number - 1));
      if (!port.ethernet() || !(port.ethernet()->up || wakes_)) continue;
      port.ethernet()->up = true;
      port.ethernet()->token = token_of(end);
      if (wakes_ && is_lit(fabric_, end)) port.state = PortState::Active;
      if (port.state != PortState::Active || !is_heard(fabric_, end.far())) continue;
      port.ethernet()->heard.push_back({token_of(end.far()), kCallCopies, kCallCopies});
    }
  }

 private:
  const Fabric& fabric_;
  std::size_t host_;
  bool wakes_;
};

class Cards : public Platform {
 public:
  Cards(const Fabric& fabric, Machine& machine, std::size_t host)
      : fabric_(fabric), machine_(machine), host_(host) {}
  Cards(const Cards&) = delete;
  Cards& operator=(const Cards&) = delete;
  ~Cards() override { machine_.is_locked &= !has_lock_; }

  std::string host_name() override { return fabric_.nodes[host_].name; }
  std::vector<Ipv4> ssh_addresses() override { return {}; }
  bool try_lock() override { return has_lock_ = !std::exchange(machine_.is_locked, true); }
  void load_modules(bool /*with_ethernet*/) override {}
  bool meshd_has_heartbeat() override { return !machine_.meshd.is_frozen(); }
  std::vector<Misnaming> misnamed(const HostPlan& /*plan*/) override { return {}; }
  UseTables use_tables() override { return {}; }

  std::vector<Port> ports(bool with_ethernet) override {
    std::vector<Port> all;
    for (int number = 0; const End end : fabric_.nodes[host_].ports) {
      ++number;
      const bool is_ethernet = fabric_.cables[end.cable].is_ethernet;
      if (is_ethernet && !with_ethernet) continue;
      const Interface& interface = fabric_.interface_at(end);
      Port& port = all.emplace_back(Port{.number = number});
      port.interface = {interface.name, interface.carrier, !is_ethernet, interface.mode,
                        interface.mtu};
      is_ethernet ? describe_ethernet(port, interface) : describe_infiniband(port, end);
    }
    return all;
  }

  Surroundings surroundings(bool /*with_ethernet*/) override {
    Surroundings found;
    for (const End end : fabric_.nodes[host_].ports) {
      found.interfaces[*fabric_.interface_at(end).port] = fabric_.interface_at(end).name;
    }
    return found;
  }

  std::unique_ptr<Listener> listen(const request::Listen& request) override {
    return std::make_unique<RollCallByTruth>(fabric_, host_, request.wake);
  }

 private:
  static void describe_ethernet(Port& port, const Interface& interface) {
    port.state = interface.carrier ? PortState::Active : PortState::Down;
    port.medium = EthernetFacts{.id = *interface.port,
                                .mac = *interface.port->mac(),
                                .up = interface.up,
                                .max_mtu = interface.max_mtu};
  }

  // The subnet managers have a simulation of their own. Here they do their job at once.
  void describe_infiniband(Port& port, End end) const {
    port.device = "mlx4_0";
    auto& [mesh_sm, near, far] = port.medium.emplace<InfinibandFacts>();
    near = firmware_of(fabric_, end);
    port.guid = near->guid;
    if (machine_.is_active(sm_unit(port.guid))) mesh_sm.emplace();
    if (!is_lit(fabric_, end)) return;
    port.state = mesh_sm ? PortState::Active : PortState::Init;
    if (is_heard(fabric_, end) && is_heard(fabric_, end.far())) {
      far = firmware_of(fabric_, end.far());
    }
  }

  const Fabric& fabric_;
  Machine& machine_;
  std::size_t host_;
  bool has_lock_ = false;
};

}  // namespace

std::unique_ptr<Platform> platform_of(const Fabric& fabric, Machine& machine, std::size_t host) {
  return std::make_unique<Cards>(fabric, machine, host);
}

}  // namespace mesh::sim
