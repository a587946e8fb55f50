#include "mesh/host/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/model/segments.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

// It goes by the permanent address, and by only the last 8 bytes of IPoIB's, so renames do not
// matter. It cannot go by a device's path, and a name might pass to the management port.
std::string network_manager_match(const Attachment& cable) {
  if (cable.port.mac()) return ",mac:" + to_string(cable.port);
  if (cable.port.is_thunderbolt()) return ",driver:thunderbolt-net";
  if (cable.port.path()) return "";
  std::string match = ",mac:00:00:00:00:fe:80:00:00:00:00:00:00";
  for (int shift = 56; shift >= 0; shift -= 8) {
    match += fmt::format(":{:02x}", static_cast<std::uint64_t>(cable.port.guid()) >> shift & 0xff);
  }
  return match;
}

std::string network_manager_settings(const HostPlan& plan) {
  std::string text =
      "# Written by meshctl, to keep NetworkManager off the InfiniBand mesh.\n"
      "[keyfile]\nunmanaged-devices+=interface-name:";
  text += kDummyName;
  for (const Segment* segment : own_segments(plan)) {
    text += ",interface-name:" + interface_of(*segment);
  }
  for (const auto& cable : attachments(plan)) text += network_manager_match(cable);
  return text + '\n';
}

// Someone who edits the copy and applies it should keep their comments.
bool copy_says(const Plan& plan, const Installation& present) {
  const auto copy = present.files.find(paths::kTopology);
  try {
    return copy != present.files.end() && read_topology(copy->second, copy->first) == plan;
  } catch (const InvalidTopology&) {
    return false;
  }
}

// A plan that is stored in an older format stays so, as an upgrade alone is no change.
std::string plan_text(const HostPlan& plan, const Installation& present) {
  const auto stored = present.files.find(paths::kPlan);
  const bool says_the_same =
      stored != present.files.end() &&
      unless_damaged([&] { return decode_host_plan(stored->second); }) == plan;
  return says_the_same ? stored->second : encode_host_plan(plan);
}

class Planner {
 public:
  Planner(const HostPlan& plan, const Installation& present) : plan_(plan), present_(present) {}

  Steps steps() && {
    const std::string text = plan_text(plan_, present_);
    const bool plan_changes = want_file(paths::kPlan, text);
    keep_topology_copies();
    keep_subnet_managers();
    const bool meshd_runs = want_enabled(kMeshdUnit).active;
    steps_.start_meshd = !meshd_runs;
    // meshd writes the spare whenever it reads the plan.
    steps_.reload_meshd = meshd_runs && (plan_changes || !present_.meshd_follows_plan ||
                                         !holds(paths::kSparePlan, text));
    want_enabled(kOnlineUnit);
    keep_bird();
    steps_.reload_network_manager =
        present_.has_network_manager &&
        want_file(paths::kNetworkManagerSettings, network_manager_settings(plan_));
    return std::move(steps_);
  }

 private:
  bool holds(const std::string& path, const std::string& text) const {
    const auto found = present_.files.find(path);
    return found != present_.files.end() && found->second == text;
  }

  // Returns whether its reader must read it again.
  bool want_file(const std::string& path, std::string text) {
    if (holds(path, text)) return present_.unfinished;
    steps_.write.emplace_back(path, std::move(text));
    return true;
  }

  UnitState want_enabled(const std::string& name) {
    const UnitState unit = present_.units.at(name);
    if (!unit.installed) {
      throw Error(name + " is missing or masked", "install ibmesh there again, or unmask it");
    }
    if (!unit.enabled) steps_.enable.push_back(name);
    return unit;
  }

  void keep_topology_copies() {
    if (present_.plan && present_.plan->mesh != plan_.mesh) {
      want_file(paths::kPreviousTopology, write_topology(present_.plan->mesh));
    }
    if (!copy_says(plan_.mesh, present_)) want_file(paths::kTopology, write_topology(plan_.mesh));
  }

  void keep_subnet_managers() {
    steps_.retire = present_.sm_ports;
    for (const auto& cable : attachments(plan_)) {
      if (!cable.link.has_own_sm()) continue;
      std::erase(steps_.retire, cable.port.guid());
      const bool options_change =
          want_file(sm_options_file(cable.port.guid()), sm_options(plan_.mesh, cable));
      const std::string unit = sm_unit(cable.port.guid());
      if (!want_enabled(unit).active) {
        steps_.start.push_back(unit);
      } else if (options_change) {
        steps_.restart.push_back(unit);
      }
    }
  }

  void keep_bird() {
    if (plan_.mesh.routing != Routing::Bird) {
      const UnitState unit = present_.units.at(kBirdUnit);
      steps_.stop_bird = unit.enabled || unit.active;
      return;
    }
    // Earlier ones lack BFD's `strict bind`.
    if (present_.bird_version < std::vector{2, 0, 10}) {
      throw Error("BIRD 2.0.10 or later is not installed, and this topology is routed by it",
                  "install it there (Ubuntu 22.04's own is too old, and EL9 has it in EPEL); on "
                  "Debian, run `apt install bird2`");
    }
    steps_.start_bird = !want_enabled(kBirdUnit).active;
  }

  const HostPlan& plan_;
  const Installation& present_;
  Steps steps_;
};

}  // namespace

std::string sm_unit(sm::Guid guid) { return fmt::format("mesh-sm@{}.service", to_string(guid)); }

std::vector<sm::Guid> sm_ports_of(const HostPlan& plan) {
  std::vector<sm::Guid> ports;
  for (const auto& cable : attachments(plan)) {
    if (cable.link.has_own_sm()) ports.push_back(cable.port.guid());
  }
  return ports;
}

Steps steps_towards(const HostPlan& plan, const Installation& present) {
  return Planner(plan, present).steps();
}

std::vector<std::string> describe(const Steps& steps) {
  std::vector<std::string> lines;
  std::ranges::transform(steps.write, std::back_inserter(lines),
                         [](const auto& file) { return "write " + file.first; });
  for (const auto& unit : steps.enable) lines.push_back("enable " + unit);
  for (const auto guid : steps.retire) lines.push_back("stop and disable " + sm_unit(guid));
  for (const auto& unit : steps.restart) lines.push_back("restart " + unit);
  for (const auto& unit : steps.start) lines.push_back("start " + unit);
  if (steps.reload_network_manager) lines.emplace_back("reload NetworkManager");
  if (steps.start_meshd) lines.push_back(fmt::format("start {}", kMeshdUnit));
  if (steps.reload_meshd) lines.push_back(fmt::format("reload {}", kMeshdUnit));
  if (steps.start_bird) lines.push_back(fmt::format("start {}", kBirdUnit));
  if (steps.stop_bird) lines.push_back(fmt::format("stop and disable {}", kBirdUnit));
  return lines;
}

}  // namespace mesh
