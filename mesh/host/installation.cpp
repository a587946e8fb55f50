#include "mesh/host/installation.hpp"

#include <algorithm>
#include <set>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/network/stored_state.hpp"

namespace mesh {
namespace {

// By their options and by their units, since either may be lost.
std::vector<sm::Guid> find_sm_ports(Disk& disk) {
  std::set<sm::Guid> ports;
  for (const auto& file : disk.list(paths::kSmFolder)) {
    if (const auto guid = sm::parse_guid(file.stem().string())) ports.insert(*guid);
  }
  for (const auto& link : disk.list(paths::kEnabledUnits)) {
    const std::string name = link.stem();
    const auto guid = sm::parse_guid(name.substr(name.find('@') + 1));
    if (guid && link.filename() == sm_unit(*guid)) ports.insert(*guid);
  }
  return {ports.begin(), ports.end()};
}

}  // namespace

Installation read_installation(const System& system, const std::vector<sm::Guid>& more_sm_ports) {
  Installation present{.sm_ports = find_sm_ports(system.disk),
                       .has_network_manager = system.disk.exists("/etc/NetworkManager/conf.d"),
                       .unfinished = system.disk.exists(paths::kUnfinished)};
  std::vector<std::string> files{paths::kPlan, paths::kSparePlan, paths::kTopology,
                                 paths::kPreviousTopology, paths::kNetworkManagerSettings};
  std::set<std::string> units{kMeshdUnit, kBirdUnit, kOnlineUnit, kModulesUnit, kApplyUnit};
  for (const sm::Guid guid : present.sm_ports) {
    files.push_back(sm_options_file(guid));
    units.insert(sm_unit(guid));
  }
  for (const sm::Guid guid : more_sm_ports) units.insert(sm_unit(guid));

  for (const auto& path : files) {
    if (auto text = system.disk.read(path)) present.files[path] = std::move(*text);
  }
  present.units = read_units(system.run, {units.begin(), units.end()});
  // Until its next reload, systemd does not see that a link was deleted.
  const auto links = system.disk.list(paths::kEnabledUnits);
  for (auto& [name, unit] : present.units) {
    unit.enabled &=
        std::ranges::count(links, std::filesystem::path(paths::kEnabledUnits) / name) > 0;
  }
  return present;
}

std::vector<int> read_bird_version(const System& system) {
  const std::string program = "/usr/sbin/bird";
  if (!system.disk.exists(program)) return {};
  // It prints "BIRD version 2.0.12" on standard error.
  const auto lines = system.run({"sh", "-c", program + " --version 2>&1"});
  std::vector<int> version;
  for (const auto word : split(lines.at(0), " .-+v")) {
    if (const auto number = parse_number<int>(word)) version.push_back(*number);
  }
  return version;
}

}  // namespace mesh
