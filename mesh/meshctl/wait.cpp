#include "mesh/meshctl/wait.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/base/deadline.hpp"
#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/names.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/observe.hpp"
#include "mesh/os/try_paths.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// By host id. A host with no address is reached only by its neighbours, on their lowest cable.
std::map<int, Ipv4> reachable_addresses(const HostPlan& plan) {
  std::map<int, Ipv4> addresses;
  for (const Host& host : plan.mesh.hosts) {
    if (host.address) addresses[host.id] = *host.address;
  }
  for (const auto& [host, address] : neighbour_addresses(plan.mesh, plan.self)) {
    addresses.emplace(plan.mesh.hosts[host].id, address);
  }
  return addresses;
}

// A Thunderbolt interface has been seen to come 12 s after its driver.
constexpr auto kTimeToAppear = 20s;

// By id, a sentence for each host that answers neither an echo nor a knock.
std::map<int, std::string> unanswered(const HostPlan& plan, const std::vector<int>& ids) {
  const auto addresses = reachable_addresses(plan);
  std::vector<ProbePath> paths;
  for (const int id : ids) {
    const auto route = route_to(addresses.at(id));
    paths.push_back({addresses.at(id), route ? route->source.value_or(Ipv4{}) : Ipv4{}});
  }
  const std::vector<Reach> reaches = try_paths(*open_waiting_socket(), paths, 1s);
  std::map<int, std::string> lines;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (reaches[i].small) continue;
    lines.emplace(ids[i], fmt::format("{} does not answer at {}; `meshctl doctor` tells why",
                                      std::ranges::find(plan.mesh.hosts, ids[i], &Host::id)->name,
                                      to_string(paths[i].address)));
  }
  return lines;
}

// Whether all its cables to that host end in Ethernet ports that are not there, as Thunderbolt's
// are not without a cable.
bool lies_behind_absent_ports(const HostPlan& plan, const std::optional<MeshdReport>& report,
                              int host_id) {
  bool has_cable = false;
  for (const Attachment& cable : attachments(plan)) {
    if (plan.mesh.hosts[cable.far.host].id != host_id) continue;
    const LinkReport* link = report ? report->link(cable.link.id) : nullptr;
    if (!may_come_and_go(cable.link) || !link || link->health != LinkHealth::Absent) return false;
    has_cable = true;
  }
  return has_cable;
}

// All that says, before any of it has happened, what is to be mounted or attached at boot.
std::string read_storage_settings() {
  std::string text;
  for (const char* pattern :
       {"/etc/fstab", "/etc/systemd/system/*.mount", "/etc/nvme/discovery.conf",
        "/etc/nvme/config.json", "/etc/iscsi/nodes/*/*/*", "/var/lib/iscsi/nodes/*/*/*"}) {
    for (const std::string& path : matching_paths(pattern)) text += read_attribute(path) + '\n';
  }
  return text;
}

}  // namespace

std::vector<int> hosts_to_await(const HostPlan& plan, const std::vector<std::string>& names,
                                bool neighbours) {
  const auto addresses = reachable_addresses(plan);
  const auto& hosts = plan.mesh.hosts;
  std::vector<int> ids;
  for (const auto& name : names) {
    const auto host = std::ranges::find_if(hosts, [&, typed = lower_case(name)](const Host& each) {
      return typed == each.name || typed == each.name + plan.mesh.suffix;
    });
    if (host == hosts.end() || !addresses.contains(host->id)) {
      throw UsageError(fmt::format("'{}' is no host that this one can reach", printable(name)),
                       "`meshctl status` lists the mesh");
    }
    ids.push_back(host->id);
  }
  if (neighbours) {
    for (const auto& cable : attachments(plan)) ids.push_back(hosts[cable.far.host].id);
  } else if (names.empty()) {
    for (const auto& [id, address] : addresses) ids.push_back(id);
  }
  return ids;
}

std::vector<int> hosts_needed_at_boot(const HostPlan& plan, std::string_view storage_settings) {
  const Plan& mesh = plan.mesh;
  std::set<Ipv4> named;
  const std::vector<MeshName> names = names_on(mesh, plan.self);
  for (const auto line : split(storage_settings, "\n")) {
    const auto words = split(line, " \t=:,/\"");
    if (words.empty() || words[0].starts_with('#')) continue;
    for (const auto word : words) {
      const auto name = std::ranges::find(names, lower_case(word), &MeshName::name);
      if (name != names.end()) named.insert(name->address);
      if (const auto address = parse_ipv4(word)) named.insert(*address);
    }
  }
  std::set<int> ids;
  for (const Attachment& cable : attachments(plan)) {
    if (mesh.hosts[cable.far.host].managed()) ids.insert(mesh.hosts[cable.far.host].id);
  }
  const auto within_reach = reachable_addresses(plan);
  for (const Ipv4 address : named) {
    const auto owner = owner_of(address, mesh);
    if (!owner || mesh.hosts[*owner].managed()) continue;
    if (within_reach.contains(mesh.hosts[*owner].id)) ids.insert(mesh.hosts[*owner].id);
  }
  return {ids.begin(), ids.end()};
}

bool is_steady_neighbour(const HostPlan& plan, const std::optional<MeshdReport>& report,
                         int host_id) {
  return report && std::ranges::any_of(attachments(plan), [&](const Attachment& cable) {
           const Host& far = plan.mesh.hosts[cable.far.host];
           const LinkReport* link = report->link(cable.link.id);
           // An unmanaged host's cable may be up long before its address.
           return far.id == host_id && (far.managed() || !far.address) && link &&
                  link->health == LinkHealth::Steady;
         });
}

ExitStatus run_wait(const Arguments& arguments) {
  const auto plan = stored_plan();
  if (!plan) throw Error("this host holds no plan", "apply a topology file to it first");
  const auto hosts = arguments.boot ? hosts_needed_at_boot(*plan, read_storage_settings())
                                    : hosts_to_await(*plan, arguments.hosts, arguments.neighbours);
  const Deadline deadline = deadline_in(arguments.options.timeout);
  const Deadline all_have_appeared = deadline_in(kTimeToAppear);
  const bool is_as_at_boot = arguments.boot || (arguments.neighbours && arguments.hosts.empty());
  while (true) {
    auto silent = unanswered(*plan, hosts);
    const auto report = is_as_at_boot ? read_meshd_report() : std::nullopt;
    // A firewall that drops probes must not hold up every boot. meshd can go by ARP.
    std::erase_if(silent,
                  [&](const auto& host) { return is_steady_neighbour(*plan, report, host.first); });
    if (silent.empty()) return kDone;
    bool is_in_vain = has_passed(all_have_appeared);
    std::vector<std::string> lines;
    for (const auto& [id, line] : silent) {
      is_in_vain &= lies_behind_absent_ports(*plan, report, id);
      lines.push_back(line);
    }
    if (is_in_vain || has_passed(deadline)) throw Refusal(std::move(lines));
  }
}

}  // namespace mesh
