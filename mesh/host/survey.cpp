#include "mesh/host/survey.hpp"

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/damage.hpp"
#include "mesh/host/segment_facts.hpp"
#include "mesh/host/trials.hpp"
#include "mesh/protocol/report.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

std::map<int, std::string> read_egress(Kernel& kernel, const HostPlan& plan) {
  std::map<int, std::string> egress;
  for (const auto& cable : attachments(plan)) {
    const auto address = plan.mesh.hosts[cable.far.host].address;
    const auto route = kernel.route_to(address.value_or(cable.far.address.address));
    if (const auto interface =
            route ? kernel.observe_interface(route->interface_index) : std::nullopt) {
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

void add_plan(Disk& disk, HostFacts& facts) {
  facts.drains = read_drains(disk);
  auto stored = read_stored_plan(disk);
  if (!stored) return;
  facts.meshd_follows_plan = follows(facts.meshd, stored->text);
  facts.damaged_files = damaged_files(disk, *stored);
  facts.plan = std::move(stored->plan);
}

}  // namespace

HostFacts survey_host(const System& system, Platform& platform, bool with_ethernet) {
  HostFacts facts{.version = IBMESH_VERSION,
                  .host_name = platform.host_name(),
                  .meshd = read_meshd_report(system.disk),
                  .ssh_addresses = platform.ssh_addresses()};
  facts.meshd_is_stuck = facts.meshd && !platform.meshd_has_heartbeat();
  try {
    add_plan(system.disk, facts);
  } catch (const Error& error) {
    facts.plan_problem = error.cause();
    facts.plan_is_damaged = dynamic_cast<const NewerFormat*>(&error) == nullptr;
  } catch (const std::exception& error) {
    facts.plan_problem = error.what();
  }
  facts.ports = platform.ports(with_ethernet || (facts.plan && has_ethernet(facts.plan->mesh)));
  if (!facts.plan) return facts;
  const Network network = system.kernel.observe(WhichRoutes::Meshd);
  facts.unforwarded = unforwarded_interfaces(facts.plan->mesh.hosts[facts.plan->self], network);
  facts.segments = survey_segments(system.kernel, *facts.plan, false);
  facts.egress = read_egress(system.kernel, *facts.plan);
  facts.bird_is_stopped =
      facts.plan->mesh.routing == Routing::Bird &&
      !system.disk.exists(std::filesystem::path(paths::kBirdSocket).parent_path());
  return facts;
}

HostFacts try_and_survey_host(const System& system, Platform& platform, bool with_ethernet) {
  std::optional<HostPlan> plan;
  std::optional<std::vector<Trial>> trials;
  try {
    plan = stored_plan(system.disk);
    if (plan) trials = try_traffic(system, *plan);
  } catch (const std::runtime_error&) {
    plan.reset();  // The survey reports a bad plan, and the judge that traffic went untried.
  }
  HostFacts facts = survey_host(system, platform, with_ethernet);
  if (facts.plan == plan) facts.trials = std::move(trials);
  if (facts.trials) facts.segments = survey_segments(system.kernel, *facts.plan, true);
  // Or else it is known already that the names may be missing.
  if (facts.meshd_follows_plan && facts.meshd->problems.empty() && facts.plan->mesh.has_names) {
    facts.misnamed = platform.misnamed(*facts.plan);
  }
  return facts;
}

std::vector<Use> survey_uses(const System& system, Platform& platform,
                             const std::optional<HostPlan>& plan) {
  const UseTables tables = platform.use_tables();
  if (plan) {
    std::vector<Use> uses = find_uses(mesh_networks(*plan), plan->mesh, tables);
    std::ranges::move(find_segment_uses(system.kernel, *plan, tables), std::back_inserter(uses));
    return uses;
  }
  std::set<Cidr> networks;
  const Network network = system.kernel.observe(WhichRoutes::Meshd);
  for (const Route& route : network.routes) {
    if (route.table == RT_TABLE_MAIN) networks.insert(route.destination);
  }
  return find_uses(networks, {}, tables);
}

std::optional<MeshdReport> read_meshd_report(Disk& disk) {
  const auto text = disk.read(paths::kMeshdReport);
  if (!text) return std::nullopt;
  return decode_report(*text);
}

std::vector<HostState> read_shared_states(Disk& disk) {
  const auto text = disk.read(paths::kSharedStates);
  return text ? decode_states(*text) : std::vector<HostState>{};
}

bool meshd_follows_stored_plan(Disk& disk) {
  return follows(read_meshd_report(disk), disk.read(paths::kPlan));
}

}  // namespace mesh
