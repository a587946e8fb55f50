// One host as the product sees it: a clock, a disk, a kernel and systemd.
#pragma once

#include <set>
#include <string>

#include "tests/simulation/mesh/cable_sockets.hpp"
#include "tests/simulation/mesh/memory_disk.hpp"
#include "tests/simulation/mesh/meshd_service.hpp"
#include "tests/unit/fake/kernel_without_segments.hpp"

namespace mesh::sim {

// Ends an agent that was waiting when its host went down. It is no std::exception, so that the
// agent cannot catch it.
struct PowerCut {};

class Machine : Clock, fake::KernelWithoutSegments {
 public:
  Machine(Stage& stage, Fabric& fabric, CableSockets& sockets, std::size_t host, Announce journal);

  bool is_on() const { return node().power == Power::On; }
  int boots() const { return boots_; }
  bool is_active(const std::string& unit) const;

  void go_down(Power power);
  void boot();
  void see_carrier_change();

  MemoryDisk disk;
  const System system{*this, disk, *this, [this](const Command& words) { return run(words); }};
  MeshdService meshd;
  bool is_locked = false;

 private:
  Node& node() const { return fabric_.nodes[host_]; }

  Deadline now() override { return stage_.now(); }
  std::chrono::sys_seconds date() override;
  void sleep(std::chrono::milliseconds time) override;

  Network observe(WhichRoutes which) override;
  std::optional<Interface> observe_interface(int index) override;
  std::optional<Route> route_to(Ipv4 address) override;
  bool has_changed() override { return std::exchange(has_changed_, false); }
  void change(const NetworkChange& change, const Network& network) override;
  std::optional<std::multiset<std::string>> observe_packet_rules() override { return {}; }
  void replace_packet_rules(const std::vector<PacketRule>& /*rules*/) override {}
  bool probe_by_arp(int interface_index, Ipv4 neighbour) override;
  std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths) override {
    return std::vector<bool>(paths.size());
  }
  void forget_stale_arp(int /*interface_index*/, Ipv4 /*neighbour*/) override {}
  std::unique_ptr<CableSocket> open_cable_socket(int interface_index) override;
  std::unique_ptr<WaitingSocket> open_waiting_socket() override;

  std::vector<std::string> run(const Command& words);
  void control(const std::string& verb, const std::string& unit);
  void control_meshd(const std::string& verb);

  Stage& stage_;
  Fabric& fabric_;
  CableSockets& sockets_;
  std::size_t host_;
  int boots_ = 0;
  bool has_changed_ = false;
  std::set<std::string> active_units_;  // But for meshd.
};

}  // namespace mesh::sim
