#include "sm/wire/trace.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <string>
#include <utility>

#include "sm/os/log.hpp"

namespace sm {
namespace {

using Name = std::pair<unsigned, const char*>;

constexpr Name kMethodNames[] = {{IB_MAD_METHOD_GET, "Get"},
                                 {IB_MAD_METHOD_SET, "Set"},
                                 {IB_MAD_METHOD_GETTABLE, "GetTable"},
                                 {IB_MAD_METHOD_GETMULTI, "GetMulti"},
                                 {IB_MAD_METHOD_DELETE, "Delete"}};

// In host order, as the specification lists them.
constexpr Name kSmpAttributeNames[] = {{0x02, "Notice"},
                                       {0x10, "NodeDescription"},
                                       {0x11, "NodeInfo"},
                                       {0x14, "GUIDInfo"},
                                       {0x15, "PortInfo"},
                                       {0x16, "P_KeyTable"},
                                       {0x17, "SLtoVLMappingTable"},
                                       {0x18, "VLArbitrationTable"},
                                       {0x20, "SMInfo"}};
constexpr Name kSaAttributeNames[] = {
    {0x01, "ClassPortInfo"},   {0x03, "InformInfo"},     {0x11, "NodeRecord"},
    {0x12, "PortInfoRecord"},  {0x18, "SMInfoRecord"},   {0x20, "LinkRecord"},
    {0x30, "GUIDInfoRecord"},  {0x31, "ServiceRecord"},  {0x33, "P_KeyTableRecord"},
    {0x35, "PathRecord"},      {0x38, "MCMemberRecord"}, {0x3A, "MultiPathRecord"},
    {0xF3, "InformInfoRecord"}};
constexpr Name kStatusNames[] = {{0x0000, "success"},
                                 {0x0001, "busy"},
                                 {0x0004, "bad version"},
                                 {0x0008, "unsupported method"},
                                 {0x000C, "unsupported attribute"},
                                 {0x001C, "invalid field"},
                                 {0x0100, "no resources"},
                                 {0x0200, "invalid request"},
                                 {0x0300, "no records"},
                                 {0x0400, "too many records"},
                                 {0x0500, "invalid GID"},
                                 {0x0600, "insufficient components"}};
constexpr Name kPortStateNames[] = {
    {0, "no change"}, {1, "Down"}, {2, "Init"}, {3, "Armed"}, {4, "Active"}};
constexpr Name kPhysicalStateNames[] = {{0, "no change"}, {1, "Sleep"},    {2, "Polling"},
                                        {3, "Disabled"},  {4, "Training"}, {5, "LinkUp"},
                                        {6, "Recovering"}};
constexpr Name kNodeTypeNames[] = {{1, "card"}, {2, "switch"}, {3, "router"}};
constexpr Name kSmStateNames[] = {
    {0, "NotActive"}, {1, "Discovering"}, {2, "Standby"}, {3, "Master"}};

std::string name_in(std::span<const Name> names, unsigned code) {
  const auto found = std::ranges::find(names, code, &Name::first);
  return found != names.end() ? found->second : fmt::format("{:#06x}", code);
}

std::string text_of(const ib_gid_t& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET6, gid.raw, text.data(), text.size());
}

std::string text_of(const ib_port_info_t& port) {
  return fmt::format(
      "state {}, physical {}, LID {}, SM LID {}, prefix {:#018x}, MTU code {} of {}, VL code {} of "
      "{}, "
      "width {:#x}, speed {:#x}/{:#x}, capabilities {:#010x}{}",
      name_in(kPortStateNames, ib_port_info_get_port_state(&port)),
      name_in(kPhysicalStateNames, ib_port_info_get_port_phys_state(&port)), be16toh(port.base_lid),
      be16toh(port.master_sm_base_lid), be64toh(port.subnet_prefix),
      ib_port_info_get_neighbor_mtu(&port), ib_port_info_get_mtu_cap(&port),
      ib_port_info_get_op_vls(&port), ib_port_info_get_vl_cap(&port), +port.link_width_active,
      port.link_speed >> 4, port.link_speed_ext >> 4, be32toh(port.capability_mask),
      ib_port_info_get_client_rereg(&port) != 0 ? ", ClientReregister" : "");
}

// The fields of an SMP's payload that decisions rest on. Keys stay out of the log.
std::string smp_fields(ib_net16_t attribute, Bytes data) {
  switch (attribute) {
    case IB_MAD_ATTR_PORT_INFO: return " [" + text_of(load<ib_port_info_t>(data)) + ']';
    case IB_MAD_ATTR_NODE_INFO: {
      const auto node = load<ib_node_info_t>(data);
      return fmt::format(
          " [{}, port {}, GUID {:#018x}, device {:#06x}]", name_in(kNodeTypeNames, node.node_type),
          ib_node_info_get_local_port_num(&node), be64toh(node.port_guid), be16toh(node.device_id));
    }
    case IB_MAD_ATTR_SM_INFO: {
      const SmInfo sm = decode_sm_info(data);
      return fmt::format(" [{}, priority {}, GUID {}]",
                         name_in(kSmStateNames, static_cast<unsigned>(sm.state)), sm.priority,
                         to_string(sm.guid));
    }
    case IB_MAD_ATTR_P_KEY_TABLE:
      return fmt::format(" [first key {:#06x}]", be16toh(load<ib_net16_t>(data)));
    default: return "";
  }
}

std::string sa_fields(const ib_sa_mad_t& mad) {
  if (mad.attr_id == IB_MAD_ATTR_PATH_RECORD) {
    const auto path = load<ib_path_rec_t>(mad.data);
    return fmt::format(", from {} LID {}, to {} LID {}, P_Key {:#06x}", text_of(path.sgid),
                       be16toh(path.slid), text_of(path.dgid), be16toh(path.dlid),
                       be16toh(path.pkey));
  }
  if (mad.attr_id != IB_MAD_ATTR_MCMEMBER_RECORD) return "";
  const auto member = load<ib_member_rec_t>(mad.data);
  return fmt::format(
      ", group {}, port {}, join state {:#x}, P_Key {:#06x}, MTU {:#04x}, rate {:#04x}",
      text_of(member.mgid), text_of(member.port_gid), member.scope_state & 0xF,
      be16toh(member.pkey), +member.mtu, +member.rate);
}

std::string text_of(const SaRequest& request) {
  const ib_sa_mad_t& mad = request.mad;
  return fmt::format("LID {} asks {} {} [mask {:#x}{}]", be16toh(request.from.lid),
                     name_in(kMethodNames, mad.method),
                     name_in(kSaAttributeNames, be16toh(mad.attr_id)), be64toh(mad.comp_mask),
                     sa_fields(mad));
}

std::string outcome_of(const Query& query, const Reply& reply) {
  switch (reply.result) {
    case Reply::Result::Answered: return "success" + smp_fields(query.attribute, reply.data);
    case Reply::Result::Refused: return "refused, " + name_in(kStatusNames, be16toh(reply.status));
    case Reply::Result::Unanswered: return "no answer";
    case Reply::Result::Lost: break;
  }
  return "no answer, and no timeout from the kernel";
}

}  // namespace

void trace(const Query& query, const Reply& reply) {
  if (!is_logged(LogLevel::Debug)) return;
  log_debug("{} {}({:#x}) of the {} port{}: {}", query.set ? "Set" : "Get",
            name_in(kSmpAttributeNames, be16toh(query.attribute)), query.modifier,
            query.end == End::Local ? "own" : "far",
            query.set ? smp_fields(query.attribute, *query.set) : "", outcome_of(query, reply));
}

void trace(const SmpRequest& request, ib_net16_t status) {
  if (!is_logged(LogLevel::Debug)) return;
  const ib_smp_t& smp = request.smp;
  log_debug("asked {} {}({:#x}){}: {}", name_in(kMethodNames, smp.method),
            name_in(kSmpAttributeNames, be16toh(smp.attr_id)), be32toh(smp.attr_mod),
            smp.method == IB_MAD_METHOD_SET ? smp_fields(smp.attr_id, smp.data) : "",
            name_in(kStatusNames, be16toh(status)));
}

void trace(const Trap& trap) {
  log_debug("LID {} sends trap {}", be16toh(trap.from.lid),
            be16toh(load<ib_mad_notice_attr_t>(trap.smp.data).g_or_v.generic.trap_num));
}

void trace(const SaRequest& request, ib_net16_t status, std::size_t records) {
  if (!is_logged(LogLevel::Debug)) return;
  log_debug("{}: {}, records {}", text_of(request), name_in(kStatusNames, be16toh(status)),
            records);
}

void trace_ignored(const SaRequest& request, std::string_view why) {
  if (is_logged(LogLevel::Debug)) log_debug("{}: ignored, as {}", text_of(request), why);
}

}  // namespace sm
