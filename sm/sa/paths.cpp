#include "sm/sa/paths.hpp"

namespace sm {
namespace {

constexpr std::uint8_t kReversible = 0x80;

// What a request asks of any path. ServiceID, QoSClass, TClass and flow label restrict nothing.
struct Wishes {
  ib_net64_t service = 0;
  ib_net16_t pkey = IB_DEFAULT_PKEY;
  std::uint8_t sl = 0;
  Demand mtu;
  Demand rate;
  Demand lifetime;

  bool valid() const { return is_valid(kMtus, mtu) && is_valid(kRates, rate); }
};

Wishes wishes_in(const Request& request, const ib_path_rec_t& asked) {
  Wishes wishes{.mtu = request.demand(IB_PR_COMPMASK_MTUSELEC | IB_PR_COMPMASK_MTU, asked.mtu),
                .rate = request.demand(IB_PR_COMPMASK_RATESELEC | IB_PR_COMPMASK_RATE, asked.rate),
                .lifetime = request.demand(
                    IB_PR_COMPMASK_PKTLIFETIMESELEC | IB_PR_COMPMASK_PKTLIFETIME, asked.pkt_life)};
  if (request.has(IB_PR_COMPMASK_SERVICEID)) wishes.service = asked.service_id;
  if (request.has(IB_PR_COMPMASK_PKEY)) wishes.pkey = asked.pkey;
  if (request.has(IB_PR_COMPMASK_SL)) wishes.sl = ib_path_rec_sl(&asked);
  return wishes;
}

Wishes wishes_in(const Request& request, const ib_multipath_rec_t& asked) {
  Wishes wishes{
      .mtu = request.demand(IB_MPR_COMPMASK_MTUSELEC | IB_MPR_COMPMASK_MTU, asked.mtu),
      .rate = request.demand(IB_MPR_COMPMASK_RATESELEC | IB_MPR_COMPMASK_RATE, asked.rate),
      .lifetime = request.demand(IB_MPR_COMPMASK_PKTLIFETIMESELEC | IB_MPR_COMPMASK_PKTLIFETIME,
                                 asked.pkt_life)};
  if (request.has(IB_MPR_COMPMASK_PKEY)) wishes.pkey = asked.pkey;
  if (request.has(IB_MPR_COMPMASK_SL)) wishes.sl = ib_multipath_rec_sl(&asked);
  return wishes;
}

// The hop limit stays 0: any other makes clients add a global route header.
std::optional<ib_path_rec_t> unicast_path(const Subnet& subnet, End from, End to,
                                          const Wishes& wishes) {
  const Link& link = subnet.link;
  const auto mtu = best_up_to(kMtus, link.mtu(), wishes.mtu);
  const auto rate = best_up_to(kRates, link.rate(), wishes.rate);
  const auto lifetime =
      best_up_to(kLifetimes, from == to ? 0 : subnet.packet_lifetime, wishes.lifetime);
  if (!mtu || !rate || !lifetime) return std::nullopt;
  if (!link[from].has_partition(wishes.pkey) || !link[to].has_partition(wishes.pkey)) {
    return std::nullopt;
  }
  return ib_path_rec_t{.service_id = wishes.service,
                       .dgid = link[to].gid(),
                       .sgid = link[from].gid(),
                       .dlid = link[to].info.base_lid,
                       .slid = link[from].info.base_lid,
                       .num_path = kReversible,
                       .pkey = wishes.pkey,
                       .qos_class_sl = htobe16(wishes.sl),
                       .mtu = exactly(*mtu),
                       .rate = exactly(*rate),
                       .pkt_life = exactly(*lifetime)};
}

bool is_source(const Port& port, const Request& request, const ib_path_rec_t& asked) {
  if (request.has(IB_PR_COMPMASK_SGID)) return port.has_gid(asked.sgid);
  return !request.has(IB_PR_COMPMASK_SLID) || port.has_lid(asked.slid);
}

bool is_destination(const Port& port, const Request& request, const ib_path_rec_t& asked) {
  if (request.has(IB_PR_COMPMASK_DGID)) return port.has_gid(asked.dgid);
  return !request.has(IB_PR_COMPMASK_DLID) || port.has_lid(asked.dlid);
}

Answer multicast_path(const Request& request, const ib_path_rec_t& asked, const Link& link,
                      const ib_member_rec_t& group) {
  const Wishes wishes = wishes_in(request, asked);
  const End other = request.asker == End::Local ? End::Peer : End::Local;
  const Port& source = link[is_source(link[request.asker], request, asked) ? request.asker : other];
  if (!is_source(source, request, asked) || !satisfies(kMtus, code_in(group.mtu), wishes.mtu) ||
      !satisfies(kRates, code_in(group.rate), wishes.rate)) {
    return {};
  }
  const std::uint32_t sl_flow_hop = be32toh(group.sl_flow_hop);
  return Answer::of(
      ib_path_rec_t{.dgid = group.mgid,
                    .sgid = request.has(IB_PR_COMPMASK_SGID) ? asked.sgid : source.gid(),
                    .dlid = group.mlid,
                    .slid = source.info.base_lid,
                    .hop_flow_raw = htobe32(sl_flow_hop & 0x0FFF'FFFF),
                    .tclass = group.tclass,
                    .pkey = group.pkey,
                    .qos_class_sl = htobe16(static_cast<std::uint16_t>(sl_flow_hop >> 28)),
                    .mtu = group.mtu,
                    .rate = group.rate,
                    .pkt_life = group.pkt_life});
}

Answer unicast_paths(const Request& request, const ib_path_rec_t& asked, const Subnet& subnet) {
  const Link& link = subnet.link;
  const Wishes wishes = wishes_in(request, asked);
  Answer answer;
  for (const End from : kEnds) {
    for (const End to : kEnds) {
      if (!is_source(link[from], request, asked) || !is_destination(link[to], request, asked)) {
        continue;
      }
      auto path = unicast_path(subnet, from, to, wishes);
      if (!path) continue;
      // Answer with the prefix that was asked: the kernel looks the source up in its own GID cache.
      if (request.has(IB_PR_COMPMASK_SGID)) path->sgid = asked.sgid;
      if (request.has(IB_PR_COMPMASK_DGID)) path->dgid = asked.dgid;
      answer.add(*path);
      if (request.mad.method == IB_MAD_METHOD_GET) return answer;
    }
  }
  return answer;
}

}  // namespace

Answer query_paths(const Request& request, const Subnet& subnet, const Groups& groups) {
  const auto asked = request.record<ib_path_rec_t>();
  if (!wishes_in(request, asked).valid()) return {IB_SA_MAD_STATUS_REQ_INVALID};
  std::optional<ib_member_rec_t> group;
  if (request.has(IB_PR_COMPMASK_DGID)) {
    if (ib_gid_is_multicast(&asked.dgid)) group = groups.with_mgid(asked.dgid);
  } else if (request.has(IB_PR_COMPMASK_DLID)) {
    group = groups.with_mlid(asked.dlid);
  }
  return group ? multicast_path(request, asked, subnet.link, *group)
               : unicast_paths(request, asked, subnet);
}

Answer query_multipath(const Request& request, const Subnet& subnet) {
  if (!request.has(IB_MPR_COMPMASK_SGIDCOUNT | IB_MPR_COMPMASK_DGIDCOUNT)) {
    return {IB_SA_MAD_STATUS_INSUF_COMPS};
  }
  const auto asked = request.record<ib_multipath_rec_t>();
  const Wishes wishes = wishes_in(request, asked);
  const std::size_t count = std::size_t{asked.sgid_count} + asked.dgid_count;
  if (asked.sgid_count == 0 || asked.dgid_count == 0 || count > std::size(asked.gids) ||
      !wishes.valid()) {
    return {IB_SA_MAD_STATUS_REQ_INVALID};
  }

  std::vector<End> ends;
  for (std::size_t i = 0; i < count; ++i) {
    const auto end = subnet.link.end_with_gid(asked.gids[i]);
    if (!end) return {IB_SA_MAD_STATUS_INVALID_GID};
    ends.push_back(*end);
  }
  const std::size_t most = request.has(IB_MPR_COMPMASK_NUMBPATH) ? asked.num_path & 0x7FU : 0x7F;
  Answer answer;
  for (std::size_t from = 0; from < asked.sgid_count; ++from) {
    for (std::size_t to = asked.sgid_count; to < count && answer.count() < most; ++to) {
      auto path = unicast_path(subnet, ends[from], ends[to], wishes);
      if (!path) continue;
      path->sgid = asked.gids[from];
      path->dgid = asked.gids[to];
      answer.add(*path);
    }
  }
  return answer;
}

}  // namespace sm
