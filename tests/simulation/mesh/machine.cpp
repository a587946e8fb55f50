#include "tests/simulation/mesh/machine.hpp"

#include <algorithm>
#include <stdexcept>

#include "mesh/base/paths.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/network/changes.hpp"
#include "tests/simulation/mesh/trial_socket.hpp"

namespace mesh::sim {
namespace {

std::string link_that_enables(const std::string& unit) {
  return fmt::format("{}/{}", paths::kEnabledUnits, unit);
}

}  // namespace

Machine::Machine(Stage& stage, Fabric& fabric, CableSockets& sockets, std::size_t host,
                 Announce journal)
    : meshd(stage, fabric, host, system, std::move(journal)),
      stage_(stage),
      fabric_(fabric),
      sockets_(sockets),
      host_(host) {}

void Machine::go_down(Power power) {
  ++boots_;
  node().power = power;
  meshd.lose_power();
  active_units_.clear();
  disk.remove_tree("/run");
  is_locked = false;
}

void Machine::boot() {
  fabric_.reset_kernel(host_);
  node().power = Power::On;
  node().has_crashed = false;
  fabric_.update();
  for (const auto& link : disk.list(paths::kEnabledUnits)) active_units_.insert(link.filename());
  if (active_units_.erase(kMeshdUnit) > 0) meshd.start();
}

void Machine::see_carrier_change() {
  has_changed_ = true;
  meshd.tell_of_link();
}

std::chrono::sys_seconds Machine::date() {
  return std::chrono::sys_seconds{floor<std::chrono::seconds>(now().time_since_epoch())};
}

void Machine::sleep(std::chrono::milliseconds time) {
  const int boot = boots_;
  stage_.sleep(time);
  if (boots_ != boot) throw PowerCut{};
}

Network Machine::observe(WhichRoutes which) {
  Network network = node().stack.observe();
  if (which == WhichRoutes::Meshd) {
    std::erase_if(network.routes, [](const Route& route) { return !is_ours(route); });
  }
  return network;
}

// This carrier is the driver's, which knows of a loss at once.
std::optional<Interface> Machine::observe_interface(int index) {
  const Interface* const found = node().stack.find(index);
  if (found == nullptr) return std::nullopt;
  Interface interface = *found;
  interface.mode.reset();
  if (interface.port) {
    interface.carrier &= fabric_.cables[fabric_.end_at(host_, index).cable].is_trained;
  }
  return interface;
}

std::optional<Route> Machine::route_to(Ipv4 address) {
  const Routed routed = node().stack.send({.destination = address});
  if (routed.kind != Routed::Out) return std::nullopt;
  Route route = *routed.route;
  route.interface_index = routed.interface_index;
  route.source = route.source.value_or(node().address);
  route.spread.clear();
  return route;
}

void Machine::change(const NetworkChange& change, const Network& network) {
  meshd.count_change();
  if (stage_.is_told && !is_of_route(change)) {
    stage_.tell("{}: {}", node().name, describe(change, network));
  }
  has_changed_ = true;
  fabric_.change_kernel(host_, change);
  if (std::holds_alternative<change::SetMtu>(change)) meshd.tell_of_link();
}

bool Machine::probe_by_arp(int interface_index, Ipv4 neighbour) {
  const End end = fabric_.end_at(host_, interface_index);
  const Packet packet{.protocol = Protocol::Arp};
  return fabric_.nodes[fabric_.host_at(end.far())].stack.has_address(neighbour) &&
         fabric_.transmit(end, packet) && fabric_.transmit(end.far(), packet);
}

std::unique_ptr<CableSocket> Machine::open_cable_socket(int interface_index) {
  return sockets_.open(fabric_.end_at(host_, interface_index));
}

std::unique_ptr<WaitingSocket> Machine::open_waiting_socket() {
  return std::make_unique<TrialSocket>(fabric_, host_, system.clock);
}

bool Machine::is_active(const std::string& unit) const {
  return unit == kMeshdUnit ? meshd.is_running() : active_units_.contains(unit);
}

// As systemctl --quiet VERB [OPTION]... -- UNIT...
std::vector<std::string> Machine::run(const Command& words) {
  const std::string& verb = words.at(2);
  std::vector<std::string> lines;
  for (const auto& unit : Command(std::ranges::find(words, "--") + 1, words.end())) {
    if (verb != "show") {
      control(verb, unit);
      if (std::ranges::count(words, "--now") > 0) {
        control(verb == "enable" ? "start" : "stop", unit);
      }
      continue;
    }
    if (!lines.empty()) lines.emplace_back();
    lines.emplace_back("LoadState=loaded");
    if (disk.exists(link_that_enables(unit))) lines.emplace_back("UnitFileState=enabled");
    if (is_active(unit)) lines.emplace_back("ActiveState=active");
  }
  return lines;
}

void Machine::control(const std::string& verb, const std::string& unit) {
  if (verb == "enable") {
    disk.replace(link_that_enables(unit), "");
  } else if (verb == "disable") {
    disk.remove(link_that_enables(unit));
  } else if (unit == kMeshdUnit) {
    control_meshd(verb);
  } else if (verb == "start" || verb == "restart") {
    active_units_.insert(unit);
  } else if (verb == "stop") {
    active_units_.erase(unit);
  }
}

void Machine::control_meshd(const std::string& verb) {
  if (verb == "start") {
    meshd.start();
    while (meshd.is_running() && !meshd.is_ready()) sleep(10ms);
  } else if (verb == "reload" && meshd.is_running()) {
    meshd.reload();
  } else {
    throw std::runtime_error(fmt::format("systemctl cannot {} {}", verb, kMeshdUnit));
  }
}

}  // namespace mesh::sim
