#include "sm/sa/groups.hpp"

#include <bitset>

namespace sm {
namespace {

constexpr std::uint16_t kMemberLayout[] = {128, 128, 32, 16, 2,  6, 8, 16, 2,
                                           6,   2,   6,  4,  20, 8, 4, 4,  1};

constexpr ib_net64_t kMtu = IB_MCR_COMPMASK_MTU_SEL | IB_MCR_COMPMASK_MTU;
constexpr ib_net64_t kRate = IB_MCR_COMPMASK_RATE_SEL | IB_MCR_COMPMASK_RATE;
constexpr ib_net64_t kLifetime = IB_MCR_COMPMASK_LIFE_SEL | IB_MCR_COMPMASK_LIFE;
constexpr ib_net64_t kToJoin =
    IB_MCR_COMPMASK_MGID | IB_MCR_COMPMASK_PORT_GID | IB_MCR_COMPMASK_JOIN_STATE;
constexpr ib_net64_t kTraffic =
    IB_MCR_COMPMASK_QKEY | IB_MCR_COMPMASK_TCLASS | IB_MCR_COMPMASK_SL | IB_MCR_COMPMASK_FLOW;
constexpr ib_net64_t kToCreate = kToJoin | kTraffic | IB_MCR_COMPMASK_PKEY;

constexpr std::uint8_t kFullStates = IB_JOIN_STATE_FULL | IB_JOIN_STATE_SEND_ONLY_FULL;
constexpr std::uint8_t kLinkLocal = IB_MC_SCOPE_LINK_LOCAL;
constexpr std::uint16_t kIpv4Signature = 0x401B;
constexpr std::uint16_t kIpv6Signature = 0x601B;
constexpr std::uint16_t kSaSignature = 0xA01B;
constexpr std::uint32_t kBroadcastQKey = 0x0B1B;
constexpr ib_gid_t kBroadcast{
    {0xFF, 0x12, 0x40, 0x1B, 0xFF, 0xFF, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF}};
constexpr unsigned kMlids = IB_LID_MCAST_END_HO - IB_LID_MCAST_START_HO + 1;

bool is_broadcast(const ib_gid_t& mgid) { return std::ranges::equal(mgid.raw, kBroadcast.raw); }
std::uint16_t signature_of(const ib_gid_t& mgid) {
  return be16toh(load<ib_net16_t>(Bytes(mgid.raw).subspan(2)));
}
std::uint8_t scope_of(const ib_gid_t& mgid) { return mgid.raw[1] & 0xF; }
std::uint8_t state_in(const ib_member_rec_t& record) { return record.scope_state & 0xF; }

// The MLID follows from the MGID alone (by FNV-1a), so that a restarted SM gives a latecomer the
// one that earlier members use. Groups may share an MLID. This must never change between versions.
ib_net16_t mlid_of(const ib_gid_t& mgid) {
  if (is_broadcast(mgid)) return IB_LID_MCAST_START;
  std::uint32_t hash = 2166136261;
  for (const std::uint8_t byte : mgid.raw) hash = (hash ^ byte) * 16777619;
  return htobe16(static_cast<std::uint16_t>(IB_LID_MCAST_START_HO + 1 + hash % (kMlids - 1)));
}

bool may_be_requested(const ib_gid_t& mgid) {
  const bool reserved_flags = (mgid.raw[1] & 0xE0) != 0;
  const bool sa_only = signature_of(mgid) == kSaSignature && scope_of(mgid) == kLinkLocal;
  return ib_gid_is_multicast(&mgid) && !reserved_flags && !sa_only;
}

// Whether the group's parameters are those that the request names.
bool suits(const ib_member_rec_t& group, const Request& request) {
  const auto asked = request.record<ib_member_rec_t>();
  return request.selects(group, kMemberLayout, ~(kTraffic | IB_MCR_COMPMASK_HOP)) &&
         (!request.has(IB_MCR_COMPMASK_PKEY) ||
          ib_pkey_get_base(asked.pkey) == ib_pkey_get_base(group.pkey)) &&
         satisfies(kMtus, code_in(group.mtu), request.demand(kMtu, asked.mtu)) &&
         satisfies(kRates, code_in(group.rate), request.demand(kRate, asked.rate));
}

// Whether it is an IPoIB join that names an MTU and a rate.
bool copies_broadcast(const Request& request) {
  if (request.mad.attr_id != IB_MAD_ATTR_MCMEMBER_RECORD ||
      request.mad.method != IB_MAD_METHOD_SET || !request.has(kMtu | kRate)) {
    return false;
  }
  const std::uint16_t signature = signature_of(request.record<ib_member_rec_t>().mgid);
  return signature == kIpv4Signature || signature == kIpv6Signature;
}

bool fits(const ib_member_rec_t& record, const Link& link) {
  return satisfies(kMtus, link.mtu(), record.mtu) && satisfies(kRates, link.rate(), record.rate);
}

}  // namespace

bool joined_under_another_sm(const Request& request, const Link& link) {
  return copies_broadcast(request) && !fits(request.record<ib_member_rec_t>(), link);
}

ib_member_rec_t Groups::Group::record_for(End end, const ib_gid_t& gid) const {
  const Member& holder = members[static_cast<std::size_t>(end)];
  ib_member_rec_t result = record;
  result.port_gid = gid;
  result.scope_state |= holder.state;
  result.proxy_join = holder.by_proxy;
  return result;
}

void Groups::provide_broadcast(const Subnet& subnet) {
  groups_[std::to_array(kBroadcast.raw)].record = {.mgid = kBroadcast,
                                                   .qkey = htobe32(kBroadcastQKey),
                                                   .mlid = mlid_of(kBroadcast),
                                                   .mtu = exactly(subnet.link.mtu()),
                                                   .pkey = IB_DEFAULT_PKEY,
                                                   .rate = exactly(subnet.link.rate()),
                                                   .pkt_life = exactly(subnet.packet_lifetime),
                                                   .scope_state = kLinkLocal << 4};
}

Answer Groups::join(const Request& request, const Subnet& subnet) {
  const Link& link = subnet.link;
  if (!request.has(kToJoin)) return {IB_SA_MAD_STATUS_INSUF_COMPS};
  auto asked = request.record<ib_member_rec_t>();
  const auto end = link.end_with_gid(asked.port_gid);
  if (!end || state_in(asked) == 0) return {IB_SA_MAD_STATUS_REQ_INVALID};

  // A join that was under way at a ClientReregister still has the last SM's MTU and rate. The group
  // that it creates gives way to the join that follows.
  const auto existing = with_mgid(asked.mgid);
  const bool outdated =
      existing && !fits(*existing, link) && copies_broadcast(request) && fits(asked, link);
  if (existing && !outdated) {
    if (!suits(*existing, request)) return {IB_SA_MAD_STATUS_REQ_INVALID};
  } else if (const ib_net16_t status = create(request, asked, subnet); status != 0) {
    return {status};
  }
  Group& group = groups_.at(std::to_array(asked.mgid.raw));
  Member& member = group.member(*end);
  if (member.state == 0) member.by_proxy = *end != request.asker;
  if (*end != request.asker && !member.by_proxy) return {IB_SA_MAD_STATUS_REQ_INVALID};
  member.state |= state_in(asked);
  return Answer::of(group.record_for(*end, asked.port_gid));
}

Answer Groups::leave(const Request& request, const Link& link) {
  if (!request.has(kToJoin)) return {IB_SA_MAD_STATUS_INSUF_COMPS};
  const auto asked = request.record<ib_member_rec_t>();
  const auto end = link.end_with_gid(asked.port_gid);
  const auto found = groups_.find(std::to_array(asked.mgid.raw));
  if (!end || found == groups_.end()) return {IB_SA_MAD_STATUS_REQ_INVALID};

  Group& group = found->second;
  Member& member = group.member(*end);
  const std::uint8_t leaving = state_in(asked);
  if (leaving == 0 || (member.state & leaving) != leaving ||
      (*end != request.asker && !member.by_proxy)) {
    return {IB_SA_MAD_STATUS_REQ_INVALID};
  }
  member.state ^= leaving;
  Answer answer = Answer::of(group.record_for(*end, asked.port_gid));

  const auto is_full = [](const Member& one) { return (one.state & kFullStates) != 0; };
  if (std::ranges::none_of(group.members, is_full) && !is_broadcast(asked.mgid)) {
    groups_.erase(found);
    change_ = {asked.mgid, false};
  }
  return answer;
}

Answer Groups::query(const Request& request, const Link& link) const {
  const auto asked = request.record<ib_member_rec_t>();
  const bool by_port = request.has(IB_MCR_COMPMASK_PORT_GID);
  constexpr ib_net64_t kExact = IB_MCR_COMPMASK_MGID | IB_MCR_COMPMASK_MLID |
                                IB_MCR_COMPMASK_SCOPE | IB_MCR_COMPMASK_JOIN_STATE |
                                IB_MCR_COMPMASK_PROXY;
  const auto wanted = [&](const Group& group, End end) {
    const ib_member_rec_t record = group.record_for(end, link[end].gid());
    return state_in(record) != 0 && (!by_port || link[end].has_gid(asked.port_gid)) &&
           request.selects(record, kMemberLayout, ~kExact);
  };

  Answer answer;
  for (const auto& [mgid, group] : groups_) {
    if (!suits(group.record, request)) continue;
    if (request.trusted) {
      for (const End end : kEnds) {
        if (wanted(group, end)) answer.add(group.record_for(end, link[end].gid()));
      }
    } else if (wanted(group, End::Local) || wanted(group, End::Peer) ||
               (!by_port && request.selects(group.record, kMemberLayout, ~kExact))) {
      answer.add(group.record);  // Without the key, one sees groups but not who is in them.
    }
  }
  return answer;
}

std::optional<ib_member_rec_t> Groups::with_mgid(const ib_gid_t& mgid) const {
  const auto found = groups_.find(std::to_array(mgid.raw));
  if (found == groups_.end()) return std::nullopt;
  return found->second.record;
}

std::optional<ib_member_rec_t> Groups::with_mlid(ib_net16_t mlid) const {
  if (be16toh(mlid) < IB_LID_MCAST_START_HO) return std::nullopt;
  for (const auto& [mgid, group] : groups_) {
    if (group.record.mlid == mlid) return group.record;
  }
  return std::nullopt;
}

// An MGID whose MLID is free, and which is therefore free itself. Most MLIDs always are.
ib_gid_t Groups::invent_mgid(std::uint8_t scope, const Link& link) const {
  const auto slot = [](ib_net16_t mlid) -> std::size_t {
    return be16toh(mlid) - std::size_t{IB_LID_MCAST_START_HO};
  };
  std::bitset<kMlids> taken;
  for (const auto& [mgid, group] : groups_) taken.set(slot(group.record.mlid));

  ib_gid_t mgid{{0xFF, static_cast<std::uint8_t>(0x10 | scope), 0xA0, 0x1B}};
  std::copy_n(link.local.gid().raw, sizeof(SubnetPrefix), &mgid.raw[4]);
  for (std::uint32_t serial = 0;; ++serial) {
    std::ranges::copy(bytes_of(htobe32(serial)), &mgid.raw[12]);
    if (!taken.test(slot(mlid_of(mgid)))) return mgid;
  }
}

// Gives a status. Fills in the MGID where the request leaves it to the SA.
ib_net16_t Groups::create(const Request& request, ib_member_rec_t& asked, const Subnet& subnet) {
  const Link& link = subnet.link;
  if ((state_in(asked) & kFullStates) == 0) return IB_SA_MAD_STATUS_REQ_INVALID;
  if (!request.has(kToCreate)) return IB_SA_MAD_STATUS_INSUF_COMPS;
  const auto mtu = best_up_to(kMtus, link.mtu(), request.demand(kMtu, asked.mtu));
  const auto rate = best_up_to(kRates, link.rate(), request.demand(kRate, asked.rate));
  const auto lifetime =
      best_up_to(kLifetimes, subnet.packet_lifetime, request.demand(kLifetime, asked.pkt_life));
  const bool named = !is_zero(asked.mgid);
  if (!mtu || !rate || !lifetime || !link.shares_partition(asked.pkey) ||
      (named && !may_be_requested(asked.mgid))) {
    return IB_SA_MAD_STATUS_REQ_INVALID;
  }
  if (groups_.size() >= kMaxGroups) return IB_SA_MAD_STATUS_NO_RESOURCES;

  if (!named) {
    const auto scope = static_cast<std::uint8_t>(asked.scope_state >> 4);
    asked.mgid = invent_mgid(request.has(IB_MCR_COMPMASK_SCOPE) ? scope : kLinkLocal, link);
  }
  Group& group = groups_[std::to_array(asked.mgid.raw)] = {};
  group.record = {.mgid = asked.mgid,
                  .qkey = asked.qkey,
                  .mlid = mlid_of(asked.mgid),
                  .mtu = exactly(*mtu),
                  .tclass = asked.tclass,
                  .pkey = asked.pkey,
                  .rate = exactly(*rate),
                  .pkt_life = exactly(*lifetime),
                  .sl_flow_hop = asked.sl_flow_hop,
                  .scope_state = static_cast<std::uint8_t>(scope_of(asked.mgid) << 4)};
  change_ = {asked.mgid, true};
  return 0;
}

}  // namespace sm
