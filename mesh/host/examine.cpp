#include "mesh/host/examine.hpp"

#include <net/if.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "mesh/base/paths.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/firewall.hpp"
#include "mesh/host/hooks.hpp"
#include "mesh/host/installation.hpp"
#include "mesh/host/machine.hpp"
#include "mesh/host/managers.hpp"
#include "mesh/host/surroundings.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/os/child.hpp"
#include "mesh/takeover/frr.hpp"
#include "mesh/takeover/keepers.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kCountingTime = 1s;

// Root asks for whoever used sudo, or else for any user. runuser applies pam_limits as a login
// does.
bool memlock_is_limited() {
  Command command{"sh", "-c", "ulimit -l"};
  const char* const user = std::getenv("SUDO_USER");
  if (::geteuid() == 0) {
    command.insert(command.begin(), {"runuser", "-u", user ? user : "nobody", "--"});
  }
  return run_command(command) != std::vector<std::string>{"unlimited"};
}

// What works now only because it was started, or stopped, by hand.
void add_next_boot(Evidence& evidence, const HostPlan& plan) {
  Installation present = read_installation(this_system(), sm_ports_of(plan));
  present.bird_version = read_bird_version(this_system());
  const Steps steps = steps_towards(plan, present);
  evidence.units_not_enabled = steps.enable;
  for (const auto& [path, text] : steps.write) {
    if (path != paths::kPlan && path != paths::kTopology) evidence.files_missing.push_back(path);
  }
  const std::vector<std::string> rivals{"opensm.service", "nftables.service", "firewalld.service"};
  for (const auto& [name, unit] : read_units(run_command, rivals)) {
    if (unit.enabled && !unit.active) evidence.idle_rivals.push_back(name);
  }
}

// It had no other work when it was stopped, but Proxmox gives it some for each EVPN zone.
std::string work_of_stopped_frr(const HostPlan& plan, const Surroundings& found) {
  if (!is_frr_held_back()) return {};
  std::vector<std::string> of_mesh = planned_interfaces(plan, found);
  of_mesh.emplace_back("lo");
  for (const auto& moved : read_take_over_record(this_system().disk, {}).taken.addresses) {
    of_mesh.push_back(moved.interface);
  }
  for (const auto& [path, text] : read_frr_files()) {
    // A port may be unplugged, or may have been renamed.
    for (const std::string& name : frr_interfaces(text)) {
      if (::if_nametoindex(name.c_str()) == 0) of_mesh.push_back(name);
    }
    if (std::string work = frr_work_beyond(text, of_mesh, plan.mesh); !work.empty()) return work;
  }
  return {};
}

void add_surroundings(Evidence& evidence, const HostFacts& facts) {
  const Surroundings found = read_surroundings();
  evidence.managers = read_managers("/", found);
  evidence.addresses = found.addresses;
  for (const auto& [interface, route, port] : found.routes) {
    evidence.routes.push_back({interface, route.destination});
  }
  for (std::size_t i = 0; i < facts.ports.size(); ++i) {
    const auto holder = found.sm_holders.find(facts.ports[i].id());
    if (holder != found.sm_holders.end()) evidence.ports[i].sm_holder = holder->second;
  }
  if (facts.plan) evidence.undone_by_frr = work_of_stopped_frr(*facts.plan, found);
}

void add_what_needs_root(Evidence& evidence, const HostFacts& facts, const auto& attempt) {
  evidence.firewall = read_firewall();
  for (std::size_t i = 0; i < facts.ports.size(); ++i) {
    const Port& port = facts.ports[i];
    if (!evidence.ports[i].has_umad) continue;
    attempt("the subnet administrator of " + to_string(port.guid),
            [&] { evidence.ports[i].sa_problem = ask_administrator(port); });
  }
  if (facts.plan) attempt("the next boot", [&] { add_next_boot(evidence, *facts.plan); });
}

}  // namespace

Evidence examine_host(const HostFacts& facts) {
  Evidence evidence = read_machine("/", facts.ports);
  const Deadline counted = deadline_in(kCountingTime);
  const auto attempt = [&](const std::string& what, const auto& check) {
    try {
      check();
    } catch (const std::exception& error) {
      evidence.unchecked.push_back(what + ": " + error.what());
    }
  };
  attempt("others' network settings", [&] { add_surroundings(evidence, facts); });

  for (const auto& [path, why] : failed_hooks()) evidence.failed_hooks.push_back({path, why});
  evidence.root = ::geteuid() == 0;
  if (evidence.root) add_what_needs_root(evidence, facts, attempt);
  attempt("the limit on locked memory", [&] { evidence.memlock_limited = memlock_is_limited(); });

  if (!facts.ports.empty()) std::this_thread::sleep_until(counted);
  for (std::size_t i = 0; i < facts.ports.size(); ++i) {
    evidence.ports[i].errors_after = read_error_counters(facts.ports[i]);
  }
  return evidence;
}

}  // namespace mesh
