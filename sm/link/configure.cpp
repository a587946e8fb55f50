#include "sm/link/configure.hpp"

namespace sm {
namespace {

constexpr std::uint32_t kSmKnowsExtendedSpeeds = 1U << 31;
constexpr std::uint8_t kKeepPhysicalStateAndPoll = 0x02;
// These two are OpenSM's values. The timeout paces a port's traps and management queries, so it
// does not follow the packet lifetime.
constexpr std::uint8_t kSubnetTimeout = 18;
constexpr std::uint8_t kErrorThreshold = 8;

// A PortInfo that changes nothing when written. The states as read are not writable values.
ib_port_info_t unchanged(const Port& port) {
  ib_port_info_t info = port.info;
  ib_port_info_set_port_state(&info, IB_LINK_NO_CHANGE);
  info.state_info2 = kKeepPhysicalStateAndPoll;
  ib_port_info_set_client_rereg(&info, 0);
  return info;
}

Query write(End end, const Port& port, const ib_port_info_t& info) {
  const std::uint32_t flags = port.can(IB_PORT_CAP_HAS_EXT_SPEEDS) ? kSmKnowsExtendedSpeeds : 0;
  return {end, IB_MAD_ATTR_PORT_INFO, port.number() | flags, load<Block>(bytes_of(info))};
}

std::optional<Query> transition(End end, const Port& port, PortState from, PortState to) {
  if (port.state() != from) return std::nullopt;
  ib_port_info_t info = unchanged(port);
  ib_port_info_set_port_state(&info, static_cast<std::uint8_t>(to));
  return write(end, port, info);
}

std::optional<Query> default_partition(End end, const Port& port) {
  Block keys = port.table({IB_MAD_ATTR_P_KEY_TABLE});
  if (load<ib_net16_t>(keys) == IB_DEFAULT_PKEY) return std::nullopt;
  keys[0] = keys[1] = 0xFF;
  return Query{end, IB_MAD_ATTR_P_KEY_TABLE, 0, keys};
}

// OpenSM takes a link down unless its MTU and VLs are exactly these minima.
void set_link_parameters(ib_port_info_t& info, const Link& link) {
  const auto least = [&](auto capacity) {
    return std::clamp<std::uint8_t>(std::min(capacity(&link.local.info), capacity(&link.peer.info)),
                                    1, 5);
  };
  ib_port_info_set_neighbor_mtu(&info, least(ib_port_info_get_mtu_cap));
  ib_port_info_set_op_vls(&info, least(ib_port_info_get_vl_cap));
  ib_port_info_set_timeout(&info, kSubnetTimeout);
  ib_port_info_set_phy_and_overrun_err_thd(&info, kErrorThreshold, kErrorThreshold);
  ib_port_info_set_master_smsl(&info, 0);
  info.m_key = 0;
  info.m_key_lease_period = 0;
  info.mkey_lmc = 0;
}

bool usable(const Numbering& numbering) {
  return Lid::unicast(numbering.lid) && Lid::unicast(numbering.peer_lid) &&
         numbering.lid != numbering.peer_lid;
}

}  // namespace

Numbering present_numbering(const Link& link) {
  return {link.local.lid(), link.peer.lid(), link.local.prefix(), link.peer.prefix()};
}

Numbering planned_numbering(const Link& link, const Settings& settings) {
  const auto keep_or_choose = [](const Port& port, std::uint16_t taken) -> std::uint16_t {
    if (Lid::unicast(port.lid()) && port.lid() != taken) return port.lid();
    return taken == 1 ? 2 : 1;
  };
  const std::uint16_t promised = settings.peer_lid ? settings.peer_lid->value() : 0;
  std::uint16_t lid = 0;
  if (settings.lid) {
    lid = settings.lid->value();
  } else {
    const bool has_lid = Lid::unicast(link.local.lid()).has_value();
    lid = keep_or_choose(link.local, promised != 0 || has_lid ? promised : link.peer.lid());
  }
  return {lid, promised != 0 ? promised : keep_or_choose(link.peer, lid), settings.prefix,
          settings.prefix};
}

bool renumbers(const Link& link, const Settings& settings, Orders orders) {
  const Numbering present = present_numbering(link);
  return link.partly_active() && (orders.renumber || !usable(present)) &&
         present != planned_numbering(link, settings);
}

bool changes_lanes(const Link& link) {
  return !link.partly_active() && std::ranges::any_of(kEnds, [&](End end) {
    const ib_port_info_t& present = link[end].info;
    ib_port_info_t wanted = present;
    set_link_parameters(wanted, link);
    return ib_port_info_get_neighbor_mtu(&wanted) != ib_port_info_get_neighbor_mtu(&present) ||
           ib_port_info_get_op_vls(&wanted) != ib_port_info_get_op_vls(&present);
  });
}

Configuration::Configuration(const Link& link, const Settings& settings, Orders orders)
    : in_use_(link.partly_active()), orders_(orders), numbering_(present_numbering(link)) {
  if (!in_use_ || renumbers(link, settings, orders)) numbering_ = planned_numbering(link, settings);
}

std::optional<Query> Configuration::next(const Link& link) {
  constexpr std::array kSteps{Step::ReadKeys, Step::WriteKeys, Step::Parameters,
                              Step::Retrain,  Step::Arm,       Step::Activate};
  while (position_ < kSteps.size() * kEnds.size() && !has_taken_link_down_) {
    const std::size_t at = position_++;
    const Step step = kSteps[at / kEnds.size()];
    if (auto query = query_for(step, kEnds[at % kEnds.size()], link)) {
      has_taken_link_down_ = step == Step::Retrain;
      return query;
    }
  }
  return std::nullopt;
}

bool Configuration::achieved(const Link& link) const { return link.active() && numbered(link); }

bool Configuration::numbered(const Link& link) const {
  return link.names_local_sm() && present_numbering(link) == numbering_;
}

std::optional<Query> Configuration::query_for(Step step, End end, const Link& link) const {
  switch (step) {
    case Step::ReadKeys:
      return in_use_ ? std::nullopt : std::optional(Query{end, IB_MAD_ATTR_P_KEY_TABLE});
    case Step::WriteKeys: return in_use_ ? std::nullopt : default_partition(end, link[end]);
    case Step::Parameters: return parameters(end, link);
    case Step::Retrain:
      // The own port goes first, and its answer needs no link.
      if (!orders_.retrain || link.partly_active()) return std::nullopt;
      return transition(end, link[end], link[end].state(), PortState::Down);
    case Step::Arm:
    case Step::Activate: break;
  }
  if (!numbered(link)) return std::nullopt;  // A port dropped its numbers, or was reset meanwhile.
  return step == Step::Arm ? transition(end, link[end], PortState::Init, PortState::Armed)
                           : transition(end, link[end], PortState::Armed, PortState::Active);
}

std::optional<Query> Configuration::parameters(End end, const Link& link) const {
  const Port& port = link[end];
  const bool local = end == End::Local;
  const SubnetPrefix prefix = local ? numbering_.prefix : numbering_.peer_prefix;
  const ib_port_info_t before = unchanged(port);

  ib_port_info_t info = before;
  info.base_lid = htobe16(local ? numbering_.lid : numbering_.peer_lid);
  info.master_sm_base_lid = htobe16(numbering_.lid);
  info.subnet_prefix = htobe64(static_cast<std::uint64_t>(prefix));
  if (port.sm_lid() != numbering_.lid) ib_port_info_set_master_smsl(&info, 0);
  if (info.base_lid != before.base_lid) ib_port_info_set_lmc(&info, 0);
  if (port.state() != PortState::Active) set_link_parameters(info, link);

  // Mellanox cards raise no event for a new SM LID, and some raise none for a new prefix.
  const bool clients_misled = port.sm_lid() != numbering_.lid || port.prefix() != prefix;
  if ((clients_misled || orders_.reregister) && port.can(IB_PORT_CAP_HAS_CLIENT_REREG)) {
    ib_port_info_set_client_rereg(&info, 1);
  }
  if (std::ranges::equal(bytes_of(info), bytes_of(before))) return std::nullopt;
  return write(end, port, info);
}

}  // namespace sm
