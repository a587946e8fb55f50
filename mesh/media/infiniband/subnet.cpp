#include "mesh/media/infiniband/subnet.hpp"

#include <infiniband/mad.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

constexpr unsigned kTimeoutMs = 200;
constexpr int kTries = 3;
constexpr unsigned kHasExtendedSpeeds = 0x4000;
constexpr unsigned kBaseSpeeds = 3;
constexpr unsigned kSmStateMaster = 3;

// libibmad prints a warning for each query that is lost, and cannot be told not to.
class QuietErrors {
 public:
  QuietErrors() {
    const sm::Descriptor nowhere{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
    ::dup2(nowhere.get(), STDERR_FILENO);
  }
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors() { ::dup2(errors_.get(), STDERR_FILENO); }

 private:
  sm::Descriptor errors_{::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
};

class Attribute {
 public:
  std::uint8_t* data() { return bytes_.data(); }
  unsigned field(MAD_FIELDS name) { return mad_get_field(data(), 0, name); }
  std::uint64_t wide_field(MAD_FIELDS name) { return mad_get_field64(data(), 0, name); }
  std::string text() const { return {bytes_.begin(), std::ranges::find(bytes_, 0)}; }

 private:
  std::array<std::uint8_t, IB_SMP_DATA_SIZE> bytes_{};
};

std::optional<Firmware> ask(const ibmad_port* client, ib_portid_t route) {
  const auto get = [&](unsigned id, unsigned modifier = 0) -> std::optional<Attribute> {
    // libibmad's own retries seldom happen: it stops listening just before the kernel gives up.
    for (int tries = 0, refusal = 0; tries < kTries && refusal == 0; ++tries) {
      Attribute answer;
      if (smp_query_status_via(answer.data(), &route, id, modifier, kTimeoutMs, &refusal, client)) {
        return answer;
      }
    }
    return std::nullopt;
  };
  auto node = get(IB_ATTR_NODE_INFO);
  if (!node) return std::nullopt;
  const unsigned number = node->field(IB_NODE_LOCAL_PORT_F);
  auto port = get(IB_ATTR_PORT_INFO, number);
  if (!port) return std::nullopt;
  const bool has_sm = (port->field(IB_PORT_CAPMASK_F) & kIsSm) != 0;
  auto sm_info = has_sm ? get(IB_ATTR_SMINFO) : std::nullopt;
  const auto speeds = [&](MAD_FIELDS base, MAD_FIELDS extended) {
    const bool has_extended = (port->field(IB_PORT_CAPMASK_F) & kHasExtendedSpeeds) != 0;
    return port->field(base) | (has_extended ? port->field(extended) << kBaseSpeeds : 0);
  };
  const unsigned all_widths = port->field(IB_PORT_LINK_WIDTH_SUPPORTED_F);
  const unsigned all_speeds =
      speeds(IB_PORT_LINK_SPEED_SUPPORTED_F, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F);
  return Firmware{.guid = sm::Guid{node->wide_field(IB_NODE_PORT_GUID_F)},
                  .is_switch = node->field(IB_NODE_TYPE_F) == IB_NODE_SWITCH,
                  .description = get(IB_ATTR_NODE_DESC).value_or(Attribute{}).text(),
                  .number = static_cast<int>(number),
                  .lid = static_cast<int>(port->field(IB_PORT_LID_F)),
                  .prefix = sm::SubnetPrefix{port->wide_field(IB_PORT_GID_PREFIX_F)},
                  .mtu_cap = 128 << std::clamp(port->field(IB_PORT_MTU_CAP_F), 1U, 5U),
                  .has_sm = has_sm,
                  .has_master = sm_info && sm_info->field(IB_SMINFO_STATE_F) == kSmStateMaster,
                  .sm_is_mute = has_sm && !sm_info,
                  .supported_widths = all_widths,
                  .supported_speeds = all_speeds,
                  .active_width = port->field(IB_PORT_LINK_WIDTH_ACTIVE_F),
                  .active_speed = std::bit_floor(
                      speeds(IB_PORT_LINK_SPEED_ACTIVE_F, IB_PORT_LINK_SPEED_EXT_ACTIVE_F)),
                  .disabled_widths = all_widths & ~port->field(IB_PORT_LINK_WIDTH_ENABLED_F),
                  .disabled_speeds = all_speeds & ~speeds(IB_PORT_LINK_SPEED_ENABLED_F,
                                                          IB_PORT_LINK_SPEED_EXT_ENABLED_F)};
}

// Fills in an InfiniBand port's `near` and `far`, as far as they answer. It only reads, and needs
// root.
void ask_firmware(Port& port) {
  const QuietErrors quiet;
  int directed_route = IB_SMI_DIRECT_CLASS;
  const std::unique_ptr<ibmad_port, decltype(&mad_rpc_close_port)> client{
      mad_rpc_open_port(port.device.data(), port.number, &directed_route, 1), mad_rpc_close_port};
  if (!client) return;
  mad_rpc_set_retries(client.get(), 1);

  ib_portid_t route{};
  port.infiniband()->near = ask(client.get(), route);
  if (port.state == PortState::Down) return;
  route.drpath.cnt = 1;
  route.drpath.p[1] = static_cast<std::uint8_t>(port.number);
  port.infiniband()->far = ask(client.get(), route);
}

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
