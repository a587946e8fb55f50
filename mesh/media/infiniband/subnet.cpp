#include "mesh/media/infiniband/subnet.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/media/infiniband/firmware.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

constexpr std::chrono::seconds kSaTime{6};
constexpr int kSaIsAtFault = 1;

// systemd removes each daemon's folder under /run when it ends, so a report is a sign of life.
std::optional<SmReport> read_sm_report(sm::Guid guid) {
  const auto text = read_file(std::filesystem::path(paths::kSmRun) / to_string(guid) / "status");
  if (!text) return std::nullopt;
  return SmReport{.role = std::string(value_of(*text, "role")),
                  .reason = std::string(value_of(*text, "reason")),
                  .failovers = parse_number<int>(value_of(*text, "failovers")).value_or(0)};
}

bool has_master(const InfinibandFacts& cable) {
  return (cable.near && cable.near->has_master) || (cable.far && cable.far->has_master);
}

}  // namespace

void ask_subnet(Port& port) {
  if (!port.infiniband() || port.virtual_function) return;
  port.infiniband()->mesh_sm = read_sm_report(port.guid);
  if (::geteuid() == 0) ask_firmware(port);
}

std::string ask_administrator(const Port& port) {
  const InfinibandFacts* const cable = port.infiniband();
  if (!cable || port.state != PortState::Active) return {};
  const sm::Guid far = cable->far && !cable->faces_switch() ? cable->far->guid : port.guid;
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / IBMESH_SA_CHECK;
  Child child{{program.lexically_normal(), to_string(port.guid), to_string(far)}};
  const auto verdict = child.read_line(deadline_in(kSaTime));
  const int status = child.finish();
  if (status == 0) return {};
  if (status == kSaIsAtFault && verdict) return *verdict;
  throw std::runtime_error(verdict.value_or(fmt::format("sa-check ended with status {}", status)));
}

std::optional<SmReport> sm_report(const Port& port) {
  return port.infiniband() ? port.infiniband()->mesh_sm : std::nullopt;
}

std::optional<bool> master_is_near(const Port& port) {
  if (!port.infiniband()) return std::nullopt;
  const auto& [mesh_sm, near, far] = *port.infiniband();
  if (near ? near->has_master : mesh_sm && mesh_sm->role == "master") return true;
  return far && far->has_master ? std::optional(false) : std::nullopt;
}

bool awaits_master(const Port& port) {
  return sm_report(port) && port.state == PortState::Active && !has_master(*port.infiniband());
}

bool is_coming_up(const Port& port) {
  const InfinibandFacts* const cable = port.infiniband();
  if (!cable || port.state == PortState::Down) return false;
  const bool is_active = port.state == PortState::Active;
  if (!cable->near || !cable->far || cable->faces_switch()) return !is_active;
  return !(is_active && has_master(*cable)) && (cable->near->has_sm || cable->far->has_sm);
}

}  // namespace mesh
