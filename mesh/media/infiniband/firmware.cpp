#include "mesh/media/infiniband/firmware.hpp"

#include <infiniband/mad.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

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

}  // namespace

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

}  // namespace mesh
