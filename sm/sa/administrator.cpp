#include "sm/sa/administrator.hpp"

#include "sm/sa/inventory.hpp"
#include "sm/sa/paths.hpp"
#include "sm/wire/trace.hpp"

namespace sm {
namespace {

Answer just_one(Answer answer) {
  if (answer.status != 0 || answer.count() == 1) return answer;
  if (answer.count() == 0) return {IB_SA_MAD_STATUS_NO_RECORDS};
  return {IB_SA_MAD_STATUS_TOO_MANY_RECORDS};
}

}  // namespace

void Administrator::serve(const SaRequest& message, const Subnet& subnet,
                          std::vector<Packet>& out) {
  const auto asker = subnet.link.end_with_lid(message.from.lid);
  const std::uint64_t key = be64toh(message.mad.sm_key);
  if (!asker) return trace_ignored(message, "neither port has that LID");
  if (key != 0 && key != subnet.sm.key) return trace_ignored(message, "it has another SM_Key");

  groups_.provide_broadcast(subnet);
  const Request request{message.mad, message.from, *asker, key != 0};
  if (joined_under_another_sm(request, subnet.link)) stale_client_ = true;
  const Answer result = answer(request, subnet);
  const bool table =
      message.mad.method == IB_MAD_METHOD_GETTABLE || message.mad.method == IB_MAD_METHOD_GETMULTI;
  if (table && !tables_.spend(subnet.now, MAD_BLOCK_SIZE + std::ssize(result.records))) {
    // Clients ask again after silence, but not after an error.
    return trace_ignored(message, "too many tables are being asked for");
  }
  trace(message, result.status, result.count());
  out.push_back(respond(message, result.status, result.records, result.stride));

  if (const auto change = groups_.take_change()) {
    announce(change->created ? SubnetEvent::GroupCreated : SubnetEvent::GroupDeleted, change->mgid,
             subnet, out);
  }
}

void Administrator::forward(const Trap& trap, const Subnet& subnet, std::vector<Packet>& out) {
  const auto issuer = subnet.link.end_with_lid(trap.from.lid);
  if (!issuer || trap.smp.attr_id != IB_MAD_ATTR_NOTICE) return;
  auto notice = load<ib_mad_notice_attr_t>(trap.smp.data);
  notice.issuer_lid = subnet.link[*issuer].info.base_lid;
  notice.issuer_gid = subnet.link[*issuer].gid();
  subscriptions_.publish(notice, subnet, out);
}

void Administrator::link_up(const Subnet& subnet, std::vector<Packet>& out) {
  if (const auto gone = std::exchange(departed_, std::nullopt)) {
    announce(SubnetEvent::PortGone, *gone, subnet, out);
  }
  if (!std::exchange(peer_, subnet.link.peer.gid())) {
    announce(SubnetEvent::PortUp, *peer_, subnet, out);
  }
}

void Administrator::link_lost() {
  forget_groups();
  subscriptions_.forget_peer();
  if (!peer_) return;
  departed_ = std::exchange(peer_, std::nullopt);
  services_.forget(Guid{be64toh(departed_->unicast.interface_id)});
}

Answer Administrator::answer(const Request& request, const Subnet& subnet) {
  const ib_net16_t attribute = request.mad.attr_id;
  switch (request.mad.method) {
    case IB_MAD_METHOD_GET: return just_one(query(request, subnet));
    case IB_MAD_METHOD_GETTABLE: return query(request, subnet);
    case IB_MAD_METHOD_GETMULTI:
      if (attribute == IB_MAD_ATTR_MULTIPATH_RECORD) return query_multipath(request, subnet);
      break;
    case IB_MAD_METHOD_SET:
      if (attribute == IB_MAD_ATTR_MCMEMBER_RECORD) return groups_.join(request, subnet);
      if (attribute == IB_MAD_ATTR_SERVICE_RECORD) return services_.set(request, subnet);
      if (attribute == IB_MAD_ATTR_INFORM_INFO) return subscriptions_.set(request);
      break;
    case IB_MAD_METHOD_DELETE:
      if (attribute == IB_MAD_ATTR_MCMEMBER_RECORD) return groups_.leave(request, subnet.link);
      if (attribute == IB_MAD_ATTR_SERVICE_RECORD) return services_.remove(request, subnet.now);
      break;
    default: return {IB_MAD_STATUS_UNSUP_METHOD};
  }
  // Alias GUIDs, a Set or Delete of GUIDInfoRecord, end here too. ClassPortInfo does not offer
  // them.
  return {IB_MAD_STATUS_UNSUP_METHOD_ATTR};
}

Answer Administrator::query(const Request& request, const Subnet& subnet) {
  switch (request.mad.attr_id) {
    case IB_MAD_ATTR_PATH_RECORD: return query_paths(request, subnet, groups_);
    case IB_MAD_ATTR_MCMEMBER_RECORD: return groups_.query(request, subnet.link);
    case IB_MAD_ATTR_SERVICE_RECORD: return services_.query(request, subnet.now);
    case IB_MAD_ATTR_INFORM_INFO_RECORD: return subscriptions_.query(request, subnet.link);
    default: return query_inventory(request, subnet);
  }
}

void Administrator::announce(SubnetEvent event, const ib_gid_t& subject, const Subnet& subnet,
                             std::vector<Packet>& out) {
  subscriptions_.publish(notice_of(event, subject, subnet.link.local), subnet, out);
}

}  // namespace sm
