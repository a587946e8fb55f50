#include "tests/simulation/card.hpp"

#include <utility>

namespace sm::fake {
namespace {

constexpr std::uint8_t kLinkUpAndPolling = 0x52;

PortState state_in(const ib_port_info_t& info) {
  return static_cast<PortState>(ib_port_info_get_port_state(&info));
}

}  // namespace

Card::Card(Guid guid, std::uint8_t number) {
  node = {.base_version = 1,
          .class_version = 1,
          .node_type = IB_NODE_TYPE_CA,
          .num_ports = 2,
          .node_guid = htobe64(static_cast<std::uint64_t>(guid) << 8),
          .port_guid = htobe64(static_cast<std::uint64_t>(guid)),
          .partition_cap = htobe16(32),
          .port_num_vendor_id = htobe32(std::uint32_t{number} << 24)};
  info = {.subnet_prefix = IB_DEFAULT_SUBNET_PREFIX,
          .capability_mask = IB_PORT_CAP_HAS_CLIENT_REREG | IB_PORT_CAP_HAS_EXT_SPEEDS,
          .local_port_num = number,
          .link_width_active = IB_LINK_WIDTH_ACTIVE_4X,
          .state_info1 = IB_LINK_DOWN,
          .state_info2 = kLinkUpAndPolling,
          .link_speed = 0x40,
          .mtu_smsl = 0x10,
          .vl_cap = 0x40,
          .mtu_cap = IB_MTU_LEN_4096,
          .vl_enforce = 0x10,
          .guid_cap = 8,
          .link_speed_ext = 0x20};
  tables = {{{IB_MAD_ATTR_P_KEY_TABLE}, {0xFF, 0xFF}},
            {{IB_MAD_ATTR_NODE_DESC}, {'c', 'a', 'r', 'd'}},
            {{IB_MAD_ATTR_GUID_INFO}, load<Block>(bytes_of(gid().unicast).subspan(8))}};
}

void Card::answer(ib_smp_t& smp) {
  const bool set = smp.method == IB_MAD_METHOD_SET;
  const std::uint32_t modifier = be32toh(smp.attr_mod);
  ++queries;
  writes += set ? 1 : 0;

  ib_net16_t status = 0;
  Block data{};
  if (smp.attr_id == IB_MAD_ATTR_NODE_INFO) {
    data = load<Block>(bytes_of(node));
  } else if (smp.attr_id == IB_MAD_ATTR_PORT_INFO && (modifier & 0xFF) == number()) {
    if (set) status = write(load<ib_port_info_t>(smp.data));
    ib_port_info_t shown = info;
    if (set) shown.subnet_timeout = load<ib_port_info_t>(smp.data).subnet_timeout;  // With bit 7.
    data = load<Block>(bytes_of(shown));
  } else if (const auto table = tables.find({smp.attr_id, modifier}); table != tables.end()) {
    if (set) table->second = load<Block>(smp.data);
    data = table->second;
  } else {
    status = IB_MAD_STATUS_INVALID_FIELD;
  }
  smp.method = IB_MAD_METHOD_GET_RESP;
  smp.status = status | IB_SMP_DIRECTION;
  std::ranges::copy(data, smp.data);
}

std::string_view Card::fault_in(const ib_port_info_t& wanted) const {
  if (ib_port_info_get_port_phys_state(&wanted) != 0) return "a physical state";
  if (state_in(wanted) == PortState::Init) return "a state that cannot be written";
  if (!Lid::unicast(be16toh(wanted.base_lid)) ||
      !Lid::unicast(be16toh(wanted.master_sm_base_lid))) {
    return "a LID that is not unicast";
  }
  if (ib_port_info_get_neighbor_mtu(&wanted) > ib_port_info_get_mtu_cap(&info) ||
      ib_port_info_get_op_vls(&wanted) > ib_port_info_get_vl_cap(&info)) {
    return "an MTU or VLs beyond the port's ability";
  }
  return {};
}

void Card::set_state(PortState state) {
  ib_port_info_set_port_state(&info, static_cast<std::uint8_t>(state));
}

void Card::set_is_sm(bool is_sm) {
  info.capability_mask =
      (info.capability_mask & ~IB_PORT_CAP_IS_SM) | (is_sm ? IB_PORT_CAP_IS_SM : 0);
}

ib_net16_t Card::write(const ib_port_info_t& wanted) {
  const PortState next = state_in(wanted);
  if (!fault_in(wanted).empty()) return IB_MAD_STATUS_INVALID_FIELD;
  if (next != PortState::NoChange) {
    if (next != PortState::Down && static_cast<int>(next) != static_cast<int>(state()) + 1) {
      return IB_MAD_STATUS_INVALID_FIELD;
    }
    set_state(next);
    return 0;  // A card may ignore the parameters that come with a change of state.
  }
  reregistrations += ib_port_info_get_client_rereg(&wanted);
  const ib_port_info_t before = std::exchange(info, wanted);
  // These are read-only.
  info.capability_mask = before.capability_mask;
  info.mtu_cap = before.mtu_cap;
  info.vl_cap = before.vl_cap;
  info.state_info1 = before.state_info1;
  info.state_info2 = before.state_info2;
  ib_port_info_set_client_rereg(&info, 0);
  return 0;
}

}  // namespace sm::fake
