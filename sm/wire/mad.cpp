#include "sm/wire/mad.hpp"

namespace sm {
namespace {

using namespace std::chrono_literals;

constexpr std::uint8_t kBaseVersion = 1;
constexpr std::uint8_t kSmpVersion = 1;
constexpr std::uint8_t kSaVersion = 2;
constexpr int kRetries = 3;

template <typename Mad>
Packet packet_of(const ib_mad_addr_t& address, const Mad& mad) {
  static_assert(sizeof mad == MAD_BLOCK_SIZE);
  const Bytes bytes = bytes_of(mad);
  return {address, {bytes.begin(), bytes.end()}};
}

// The kernel keeps the upper half of a request's transaction id for itself.
std::uint32_t transaction_of(const ib_smp_t& smp) {
  return static_cast<std::uint32_t>(be64toh(smp.trans_id));
}

std::optional<Message> decode_smp(const Packet& packet) {
  const auto smp = load<ib_smp_t>(packet.bytes);
  const bool directed = smp.mgmt_class == IB_MCLASS_SUBN_DIR;
  const bool asks = smp.method == IB_MAD_METHOD_GET || smp.method == IB_MAD_METHOD_SET;
  if (packet.timed_out) {
    if (!directed || !asks) return std::nullopt;
    return Response{transaction_of(smp), smp.attr_id, {Reply::Result::Unanswered}};
  }
  if (packet.bytes.size() < sizeof smp || smp.class_ver != kSmpVersion) return std::nullopt;
  if (asks) return SmpRequest{packet.address, smp};
  if (smp.method == IB_MAD_METHOD_TRAP && !directed) return Trap{packet.address, smp};
  if (smp.method != IB_MAD_METHOD_GET_RESP || !directed) return std::nullopt;
  const ib_net16_t status = smp.status & IB_SMP_STATUS_MASK;
  const auto result = status == 0 ? Reply::Result::Answered : Reply::Result::Refused;
  return Response{transaction_of(smp), smp.attr_id, {result, load<Block>(smp.data), status}};
}

std::optional<Message> decode_sa(const Packet& packet) {
  // A request that came by RMPP may be shorter or longer than one MAD.
  if (packet.timed_out || packet.bytes.size() < IB_SA_MAD_HDR_SIZE) return std::nullopt;
  const auto mad = load<ib_sa_mad_t>(packet.bytes);
  if (mad.class_ver != kSaVersion || (mad.method & IB_MAD_METHOD_RESP_MASK)) return std::nullopt;
  return SaRequest{packet.address, mad};
}

}  // namespace

SmInfo decode_sm_info(Bytes bytes) {
  const auto info = load<ib_sm_info_t>(bytes);
  const int state = info.pri_state & 0xF;
  return {Guid{be64toh(info.guid)}, be64toh(info.sm_key), be32toh(info.act_count),
          ib_sminfo_get_priority(&info),
          state <= IB_SMINFO_STATE_MASTER ? static_cast<SmState>(state) : SmState::NotActive};
}

ib_sm_info_t encode(const SmInfo& info) {
  return {htobe64(static_cast<std::uint64_t>(info.guid)), htobe64(info.key), htobe32(info.activity),
          static_cast<std::uint8_t>(info.priority << 4 | static_cast<int>(info.state))};
}

std::optional<Message> decode(const Packet& packet) {
  const auto header = load<ib_mad_t>(packet.bytes);
  if (packet.bytes.size() < sizeof header || header.base_ver != kBaseVersion) return std::nullopt;
  switch (header.mgmt_class) {
    case IB_MCLASS_SUBN_DIR:
    case IB_MCLASS_SUBN_LID: return decode_smp(packet);
    case IB_MCLASS_SUBN_ADM: return decode_sa(packet);
    default: return std::nullopt;
  }
}

Packet encode(const Query& query, std::uint8_t port, std::uint32_t transaction) {
  ib_smp_t smp{.base_ver = kBaseVersion,
               .mgmt_class = IB_MCLASS_SUBN_DIR,
               .class_ver = kSmpVersion,
               .method = IB_MAD_METHOD_GET,
               .trans_id = htobe64(transaction),
               .attr_id = query.attribute,
               .attr_mod = htobe32(query.modifier),
               .dr_slid = IB_LID_PERMISSIVE,
               .dr_dlid = IB_LID_PERMISSIVE};
  if (query.end == End::Peer) {
    smp.hop_count = 1;
    smp.initial_path[1] = port;
  }
  if (query.set) {
    smp.method = IB_MAD_METHOD_SET;
    std::ranges::copy(*query.set, smp.data);
  }
  Packet packet = packet_of({.lid = IB_LID_PERMISSIVE}, smp);
  // A write is never repeated blindly: by then the port may no longer be as it was read.
  const bool writes_port = query.set && query.attribute != IB_MAD_ATTR_SM_INFO;
  packet.timeout = writes_port ? 500ms : 250ms;
  packet.retries = writes_port ? 0 : kRetries;
  return packet;
}

Packet respond(const SmpRequest& request, ib_net16_t status, Bytes data) {
  ib_smp_t smp = request.smp;
  smp.method = IB_MAD_METHOD_GET_RESP;
  smp.status = status;
  std::ranges::copy(load<Block>(data), smp.data);
  if (smp.mgmt_class == IB_MCLASS_SUBN_DIR) smp.status |= IB_SMP_DIRECTION;
  return packet_of(request.from, smp);
}

Packet repress(const Trap& trap) {
  ib_smp_t smp = trap.smp;
  smp.method = IB_MAD_METHOD_TRAP_REPRESS;
  smp.status = 0;
  return packet_of(trap.from, smp);
}

Packet respond(const SaRequest& request, ib_net16_t status, Bytes records, std::size_t stride) {
  const ib_sa_mad_t& asked = request.mad;
  const bool multipath = asked.method == IB_MAD_METHOD_GETMULTI;
  const bool table = status == 0 && (multipath || asked.method == IB_MAD_METHOD_GETTABLE);
  const int method = asked.method == IB_MAD_METHOD_SET ? IB_MAD_METHOD_GET : asked.method;
  ib_sa_mad_t mad{
      .base_ver = kBaseVersion,
      .mgmt_class = IB_MCLASS_SUBN_ADM,
      .class_ver = kSaVersion,
      .method = static_cast<std::uint8_t>(method | IB_MAD_METHOD_RESP_MASK),
      .status = status,
      .trans_id = asked.trans_id,
      .attr_id = multipath ? ib_net16_t{IB_MAD_ATTR_PATH_RECORD} : asked.attr_id,
      .attr_mod = asked.attr_mod,
      .attr_offset = htobe16(static_cast<std::uint16_t>(records.empty() ? 0 : stride / 8)),
      .comp_mask = asked.comp_mask};
  if (table) mad.rmpp_flags = IB_RMPP_FLAG_ACTIVE;  // The kernel does the rest of RMPP.

  Packet packet = packet_of(request.from, mad);
  packet.address.qkey = IB_QP1_WELL_KNOWN_Q_KEY;
  if (table) {
    // Clients count records by the length, so a table is never padded.
    packet.bytes.resize(IB_SA_MAD_HDR_SIZE + records.size());
    packet.retries = kRetries;
  }
  // An error has the request's record: mlx4 with SR-IOV finds the group that it is for by that.
  if (status != 0) records = asked.data;
  std::copy_n(records.begin(), std::min(records.size(), packet.bytes.size() - IB_SA_MAD_HDR_SIZE),
              packet.bytes.begin() + IB_SA_MAD_HDR_SIZE);
  return packet;
}

Packet report(const ib_mad_addr_t& to, const ib_mad_notice_attr_t& notice,
              std::uint32_t transaction) {
  ib_sa_mad_t mad{.base_ver = kBaseVersion,
                  .mgmt_class = IB_MCLASS_SUBN_ADM,
                  .class_ver = kSaVersion,
                  .method = IB_MAD_METHOD_REPORT,
                  .trans_id = htobe64(transaction),
                  .attr_id = IB_MAD_ATTR_NOTICE};
  std::ranges::copy(bytes_of(notice), mad.data);
  Packet packet = packet_of(to, mad);
  packet.address.qkey = IB_QP1_WELL_KNOWN_Q_KEY;
  packet.timeout = 500ms;
  packet.retries = kRetries;
  return packet;
}

}  // namespace sm
