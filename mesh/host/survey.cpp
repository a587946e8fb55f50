#include "mesh/host/survey.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/trials.hpp"
#include "mesh/media/ethernet/ports.hpp"
#include "mesh/media/infiniband/firmware.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/observe.hpp"
#include "mesh/protocol/report.hpp"
#include "mesh/routing/pins.hpp"

namespace mesh {
namespace {

// systemd removes each daemon's folder under /run when it ends, so a report is a sign of life.
std::optional<SmReport> read_sm_report(sm::Guid guid) {
  const auto text = read_file(std::filesystem::path(paths::kSmRun) / to_string(guid) / "status");
  if (!text) return std::nullopt;
  return SmReport{.role = std::string(value_of(*text, "role")),
                  .reason = std::string(value_of(*text, "reason")),
                  .failovers = parse_number<int>(value_of(*text, "failovers")).value_or(0)};
}

std::map<int, std::string> read_egress(const HostPlan& plan) {
  std::map<int, std::string> egress;
  for (const auto& cable : attachments(plan)) {
    const auto address = plan.mesh.hosts[cable.far.host].address;
    const auto route = route_to(address.value_or(cable.far.address.address));
    if (const auto interface = route ? observe_interface(route->interface_index) : std::nullopt) {
      egress[cable.link.id] = interface->name;
    }
  }
  return egress;
}

std::vector<std::string> unforwarded_interfaces(const Host& self, const Network& network) {
  std::vector<std::string> names;
  for (const InterfaceAddress& address : network.addresses) {
    const Interface* const interface = network.interface(address.interface_index);
    const auto lies_behind = [&](Cidr own) { return own.contains(address.cidr.address); };
    // An address with no subnet round it is the host's alone, and has no guests.
    if (interface && address.cidr.length < 32 && std::ranges::any_of(self.networks, lies_behind) &&
        interface->sysctls.contains("forwarding") && interface->sysctls.at("forwarding") == 0) {
      names.push_back(interface->name);
    }
  }
  return names;
}

bool follows(const std::optional<MeshdReport>& report, const std::optional<std::string>& plan) {
  return plan && report && report->plan_digest == digest(*plan);
}

void add_plan(HostFacts& facts) {
  Disk& disk = this_system().disk;
  facts.drains = read_drains(disk);
  auto stored = read_stored_plan(disk);
  if (!stored) return;
  facts.meshd_follows_plan = follows(facts.meshd, stored->text);
  facts.damaged_files = damaged_files(disk, *stored);
  facts.plan = std::move(stored->plan);
}

}  // namespace

HostFacts survey_host(bool with_ethernet) {
  HostFacts facts{
      .version = IBMESH_VERSION, .ports = read_ports(), .can_steer = true, .knows_ethernet = true};
  for (Port& port : facts.ports) {
    if (!port.infiniband || port.virtual_function) continue;
    port.mesh_sm = read_sm_report(port.guid);
    if (::geteuid() == 0) ask_firmware(port);
  }
  facts.meshd = read_meshd_report();
  try {
    add_plan(facts);
  } catch (const Error& error) {
    facts.plan_problem = error.cause();
    facts.plan_is_damaged = dynamic_cast<const NewerFormat*>(&error) == nullptr;
  } catch (const std::exception& error) {
    facts.plan_problem = error.what();
  }
  if (with_ethernet || (facts.plan && has_ethernet(facts.plan->mesh))) {
    add_ethernet_ports(facts.ports);
  }
  if (!facts.plan) return facts;
  const Network network = observe_network(WhichRoutes::Meshd);
  facts.is_pinned = std::ranges::any_of(network.routes, is_pin);
  facts.unforwarded = unforwarded_interfaces(facts.plan->mesh.hosts[facts.plan->self], network);
  facts.egress = read_egress(*facts.plan);
  facts.bird_is_stopped = facts.plan->mesh.routing == Routing::Bird &&
                          !exists(std::filesystem::path(paths::kBirdSocket).parent_path());
  return facts;
}

HostFacts try_and_survey_host(bool with_ethernet) {
  std::optional<HostPlan> plan;
  std::optional<std::vector<Trial>> trials;
  try {
    plan = stored_plan();
    if (plan) trials = try_traffic(*plan);
  } catch (const std::runtime_error&) {
    plan.reset();  // The survey reports a bad plan, and the judge that traffic went untried.
  }
  HostFacts facts = survey_host(with_ethernet);
  if (facts.plan == plan) facts.trials = std::move(trials);
  return facts;
}

std::optional<HostPlan> stored_plan(Disk& disk) {
  auto stored = read_stored_plan(disk);
  return stored ? std::optional(std::move(stored->plan)) : std::nullopt;
}

std::optional<MeshdReport> read_meshd_report(Disk& disk) {
  const auto text = disk.read(paths::kMeshdReport);
  if (!text) return std::nullopt;
  return decode_report(*text);
}

bool meshd_follows_stored_plan(Disk& disk) {
  return follows(read_meshd_report(disk), disk.read(paths::kPlan));
}

std::string this_host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  const std::string_view full = name.data();
  return lower_case(full.substr(0, full.find('.')));
}

}  // namespace mesh
