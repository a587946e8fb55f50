// The SA, as its clients see it. "Mistake" marks what passes in ibsim, and fails on a card.
#include "tests/unit/sm/pair.hpp"

namespace sm::fake {
namespace {

constexpr std::uint8_t kGet = IB_MAD_METHOD_GET;
constexpr std::uint8_t kSet = IB_MAD_METHOD_SET;
constexpr std::uint8_t kTable = IB_MAD_METHOD_GETTABLE;
constexpr std::uint8_t kDelete = IB_MAD_METHOD_DELETE;
constexpr ib_net16_t kPath = IB_MAD_ATTR_PATH_RECORD;
constexpr ib_net16_t kMember = IB_MAD_ATTR_MCMEMBER_RECORD;
constexpr ib_net16_t kService = IB_MAD_ATTR_SERVICE_RECORD;

// The masks that Linux sends.
constexpr std::uint64_t kBroadcastJoin = 0x10083;
constexpr std::uint64_t kCreatingJoin = 0x130C7;
constexpr std::uint64_t kLeave = 0x10003;

ib_gid_t gid(std::uint64_t high, std::uint64_t low) {
  return {.unicast = {htobe64(high), htobe64(low)}};
}
ib_gid_t ipv6_group(std::uint64_t n) { return gid(0xff12'601b'ffff'0000, n); }

struct Sa : Pair {
  void SetUp() override { start_both(); }

  // Asks as `b`. Gives the status in host order.
  template <typename Record>
  int ask(std::uint8_t method, ib_net16_t attribute, std::uint64_t mask, const Record& record) {
    return send(sa_request(method, attribute, mask, record));
  }

  int send(ib_sa_mad_t mad) {
    mad.sm_key = htobe64(key);
    sent = exchange(a, b, mad);
    reply = load<ib_sa_mad_t>(sent.at(0).bytes);
    return be16toh(reply.status);
  }

  int member(std::uint8_t method, std::uint64_t mask, ib_gid_t mgid, std::uint8_t state) {
    return ask(method, kMember, mask,
               ib_member_rec_t{
                   .mgid = mgid, .port_gid = b.card.gid(), .pkey = 0xFFFF, .scope_state = state});
  }

  // As IPoIB does, with the MTU and rate of the broadcast group that it knows.
  int ipoib_join(std::uint64_t n, std::uint8_t mtu, std::uint8_t rate = 0x90) {
    return ask(kSet, kMember, 0x173F7,
               ib_member_rec_t{.mgid = ipv6_group(n),
                               .port_gid = b.card.gid(),
                               .mtu = mtu,
                               .pkey = 0xFFFF,
                               .rate = rate,
                               .scope_state = 1});
  }

  int subscribe(std::uint16_t trap, std::uint8_t on = 1) {
    ib_inform_info_t info{
        .lid_range_begin = 0xFFFF, .is_generic = 1, .subscribe = on, .trap_type = 0xFFFF};
    info.g_or_v.generic = {
        .trap_num = htobe16(trap), .node_type_msb = 0xFF, .node_type_lsb = 0xFFFF};
    return ask(kSet, IB_MAD_ATTR_INFORM_INFO, 0, info);
  }

  ib_path_rec_t b_to_a() const { return {.dgid = a.card.gid(), .sgid = b.card.gid()}; }
  ib_service_record_t service(std::uint64_t id) const { return {htobe64(id), b.card.gid()}; }
  ib_path_rec_t path() const { return load<ib_path_rec_t>(reply.data); }
  ib_member_rec_t group() const { return load<ib_member_rec_t>(reply.data); }
  std::size_t records() const {
    const std::size_t stride = std::size_t{be16toh(reply.attr_offset)} * 8;
    return stride == 0 ? 0 : (sent.at(0).bytes.size() - IB_SA_MAD_HDR_SIZE) / stride;
  }

  std::uint64_t key = 0;
  std::vector<Packet> sent;
  ib_sa_mad_t reply{};
};

TEST_F(Sa, Mistake2TablesUseRmppAndAreNotPadded) {
  const struct {
    ib_net16_t attribute;
    std::size_t stride, count;
  } tables[] = {
      {IB_MAD_ATTR_NODE_RECORD, 112, 2},
      {IB_MAD_ATTR_PORTINFO_RECORD, 72, 2},
      {IB_MAD_ATTR_SMINFO_RECORD, 32, 2},
      {IB_MAD_ATTR_LINK_RECORD, 8, 2},
      {IB_MAD_ATTR_GUIDINFO_RECORD, 72, 2},
      {IB_MAD_ATTR_PKEY_TBL_RECORD, 72, 2},
      {kPath, 64, 4},
      {kMember, 56, 1},
      {kService, 176, 1},
      {IB_MAD_ATTR_INFORM_INFO_RECORD, 64, 1},
      {IB_MAD_ATTR_LFT_RECORD, 0, 0},
  };
  ask(kSet, kService, 3, service(1));
  member(kSet, kBroadcastJoin, gid(0xff12'401b'ffff'0000, 0xffff'ffff), 1);
  subscribe(64);
  key = 1;
  for (const auto& table : tables) {
    SCOPED_TRACE(be16toh(table.attribute));
    EXPECT_EQ(ask(kTable, table.attribute, 0, 0), 0);
    EXPECT_EQ(reply.method, 0x92);
    EXPECT_EQ(reply.rmpp_flags, IB_RMPP_FLAG_ACTIVE);
    EXPECT_EQ(be64toh(reply.sm_key), 0U);
    EXPECT_EQ(be16toh(reply.attr_offset), table.stride / 8);
    EXPECT_EQ(sent[0].bytes.size(), 56 + table.stride * table.count);
  }
}

TEST_F(Sa, Mistake5TheKernelsJoinsWork) {
  ASSERT_EQ(member(kSet, kBroadcastJoin, gid(0xff12'401b'ffff'0000, 0xffff'ffff), 1), 0);
  EXPECT_EQ(be16toh(group().mlid), 0xC000);
  EXPECT_EQ(be32toh(group().qkey), 0xB1BU);
  EXPECT_EQ(group().mtu, 0x85);
  EXPECT_EQ(group().rate, 0x90);
  EXPECT_EQ(group().pkt_life, 0x90);
  EXPECT_EQ(group().scope_state, 0x21);

  EXPECT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 8), 0);
  EXPECT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 1), 0);
  EXPECT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 1), 0);
  EXPECT_EQ(group().scope_state, 0x29);
}

TEST_F(Sa, Mistake5PathsIgnoreServiceAndQosAndLoopBack) {
  ib_path_rec_t asked = b_to_a();
  asked.service_id = htobe64(0x1061144);
  asked.qos_class_sl = htobe16(0x120);
  asked.tclass = 0x60;
  asked.pkey = 0xFFFF;
  for (const std::uint64_t mask : {0x340CU, 0x780FU, 0x3C0FU, 0x300FU, 0xCU}) {
    ASSERT_EQ(ask(kGet, kPath, mask, asked), 0) << mask;
    EXPECT_EQ(std::pair(be16toh(path().slid), be16toh(path().dlid)),
              (std::pair<std::uint16_t, std::uint16_t>(4, 3)));
    EXPECT_EQ(path().hop_flow_raw, 0U);
    EXPECT_EQ(path().pkt_life, 0x90);
  }
  asked.dgid = asked.sgid;
  ASSERT_EQ(ask(kGet, kPath, 0x340C, asked), 0);
  EXPECT_EQ(path().pkt_life, 0x80);
}

TEST_F(Sa, PathsAndGroupsHaveTheMastersPacketLifetime) {
  a.settings.packet_lifetime = 19;
  world.start(a);
  world.run_for(1s);
  constexpr std::uint8_t kExactly19 = 0x93;

  ASSERT_EQ(ask(kGet, kPath, 0xC, b_to_a()), 0);
  EXPECT_EQ(path().pkt_life, kExactly19);
  const ib_multipath_rec_t both{
      .sgid_count = 1, .dgid_count = 1, .gids = {b.card.gid(), a.card.gid()}};
  ASSERT_EQ(ask(IB_MAD_METHOD_GETMULTI, IB_MAD_ATTR_MULTIPATH_RECORD,
                be64toh(IB_MPR_COMPMASK_SGIDCOUNT | IB_MPR_COMPMASK_DGIDCOUNT), both),
            0);
  EXPECT_EQ(path().pkt_life, kExactly19);
  ASSERT_EQ(member(kSet, kBroadcastJoin, gid(0xff12'401b'ffff'0000, 0xffff'ffff), 1), 0);
  EXPECT_EQ(group().pkt_life, kExactly19);
  ASSERT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 1), 0);
  EXPECT_EQ(group().pkt_life, kExactly19);
  ASSERT_EQ(ask(kGet, kPath, 0x4, ib_path_rec_t{.dgid = ipv6_group(1)}), 0);
  EXPECT_EQ(path().pkt_life, kExactly19);
}

TEST_F(Sa, Mistake5AnSmThatIsNotMasterIsSilentNotBusy) {
  const auto request = sa_request(kGet, IB_MAD_ATTR_CLASS_PORT_INFO, 0, 0);
  EXPECT_TRUE(exchange(b, a, request).empty());
  world.start(a);
  EXPECT_TRUE(exchange(a, b, request).empty());
}

TEST_F(Sa, Mistake8RepliesKeepTheAddressAndUseTheRightMethod) {
  for (const auto& [method, answer] : {std::pair(kSet, 0x81), {kGet, 0x81}, {kDelete, 0x95}}) {
    auto mad = sa_request(method, kService, 3, service(1));
    mad.trans_id = 0x1122'3344'5566'7788;
    mad.rmpp_flags = 0xFF;
    Packet request = packet_from(b.card.info.base_lid, mad);
    request.address.qkey = IB_QP1_WELL_KNOWN_Q_KEY;
    request.address.sl = 3;
    request.address.pkey_index = 2;
    request.address.grh_present = 1;
    request.address.gid_index = 1;
    request.address.gid[15] = 7;
    world.deliver(a, request);
    const Packet& response = a.sa_output.back();
    reply = load<ib_sa_mad_t>(response.bytes);
    EXPECT_TRUE(std::ranges::equal(bytes_of(response.address), bytes_of(request.address)));
    EXPECT_EQ(response.timeout, 0ms);
    EXPECT_EQ(reply.method, answer);
    EXPECT_EQ(reply.status, 0);
    EXPECT_EQ(reply.rmpp_flags, 0);
    EXPECT_TRUE(reply.trans_id == mad.trans_id);
  }
}

TEST_F(Sa, Mistake9SelectorsCompareQuantitiesNotCodes) {
  // The link is 100 Gb/s, code 16. Codes 10, 19 and 9 are 120, 28 and 80 Gb/s. 0 means no path.
  for (const auto& [demand, rate] :
       {std::pair(0x0A, 0), {0x13, 16}, {0x50, 9}, {0x93, 19}, {0x8A, 0}, {0xC0, 16}, {0x42, 0}}) {
    ib_path_rec_t asked = b_to_a();
    asked.rate = static_cast<std::uint8_t>(demand);
    EXPECT_EQ(ask(kGet, kPath, 0xC000C, asked), rate == 0 ? 0x300 : 0) << demand;
    if (rate == 0) continue;
    EXPECT_EQ(code_in(path().rate), rate) << demand;
  }
}

TEST(Rates, Mistake9EveryWidthAndSpeedHasItsCode) {
  const struct {
    std::uint8_t width, speed, extended, code;
  } cases[] = {{1, 1, 0, 2},  {2, 4, 0, 7},  {8, 2, 0, 8},   {16, 4, 4, 16}, {2, 4, 1, 12},
               {2, 4, 2, 16}, {2, 4, 8, 21}, {16, 4, 1, 19}, {0, 0, 0, 22},  {2, 8, 0, 22}};
  for (const auto& c : cases) {
    EXPECT_EQ(rate_of({.capability_mask = IB_PORT_CAP_HAS_EXT_SPEEDS,
                       .link_width_active = c.width,
                       .link_speed = static_cast<std::uint8_t>(c.speed << 4),
                       .link_speed_ext = static_cast<std::uint8_t>(c.extended << 4)}),
              c.code);
  }
}

TEST(Rates, XdrIsInAFieldThatOnlySomePortsHave) {
  ib_port_info_t port{.capability_mask = IB_PORT_CAP_HAS_EXT_SPEEDS | IB_PORT_CAP_HAS_CAP_MASK2,
                      .link_width_active = IB_LINK_WIDTH_ACTIVE_4X,
                      .link_rt_latency = htobe32(0x2000'0000),
                      .link_speed_ext = 0x80};
  EXPECT_EQ(rate_of(port), 21);
  port.capability_mask2 = htobe16(0x1800);
  EXPECT_EQ(rate_of(port), 23);
  port.link_rt_latency = htobe32(0x4000'0000);
  EXPECT_EQ(rate_of(port), 22) << "whatever comes after XDR";
}

TEST_F(Sa, AnErrorEchoesTheRequestsRecord) {
  const ib_member_rec_t unknown{.mgid = gid(0xff12'401b'0000'0000, 7), .port_gid = b.card.gid()};
  const auto replies = exchange(
      a, b, sa_request(IB_MAD_METHOD_DELETE, IB_MAD_ATTR_MCMEMBER_RECORD, 0x1'0003, unknown));
  const auto error = load<ib_sa_mad_t>(replies.at(0).bytes);
  EXPECT_NE(error.status, 0);
  EXPECT_TRUE(std::ranges::equal(bytes_of(load<ib_member_rec_t>(error.data)), bytes_of(unknown)));
}

TEST_F(Sa, PathsAreAnsweredWithThePrefixAsked) {
  ASSERT_EQ(ask(kGet, kPath, 0xC, ib_path_rec_t{.dgid = gid(0xfec0, 0xA), .sgid = gid(7, 0xB)}), 0);
  EXPECT_EQ(be64toh(path().dgid.unicast.prefix), 0xfec0U);
  EXPECT_EQ(be64toh(path().sgid.unicast.prefix), 7U);
}

TEST_F(Sa, ComponentsSelectByFieldsOfAnyWidth) {
  ib_portinfo_record_t asked{};
  asked.port_info.state_info1 = 0xF0 | IB_LINK_ACTIVE;
  asked.port_info.link_speed_ext = 0x2F;
  const auto count = [&](std::uint64_t mask) {
    ask(kTable, IB_MAD_ATTR_PORTINFO_RECORD, mask, asked);
    return records();
  };
  EXPECT_EQ(count(be64toh(IB_PIR_COMPMASK_PORTSTATE)), 2U);
  EXPECT_EQ(count(be64toh(IB_PIR_COMPMASK_LNKSPEEDSUPPORT)), 0U);
  EXPECT_EQ(count(be64toh(IB_PIR_COMPMASK_LINKSPDEXTACT)), 2U);
  EXPECT_EQ(count(be64toh(IB_PIR_COMPMASK_LINKSPDEXTSUPP)), 0U);
}

TEST_F(Sa, RefusalsHaveTheRightStatus) {
  EXPECT_EQ(ask(kGet, IB_MAD_ATTR_NODE_RECORD, 0, 0), 0x400);
  EXPECT_EQ(ask(kGet, IB_MAD_ATTR_NODE_RECORD, 1, htobe16(9)), 0x300);
  EXPECT_EQ(ask(kGet, kPath, 0xC, ib_path_rec_t{.dgid = gid(1, 2), .sgid = b.card.gid()}), 0x300);
  EXPECT_EQ(ask(kGet, kPath, 0x2000, ib_path_rec_t{.pkey = htobe16(0x8002)}), 0x300);
  EXPECT_EQ(ask(kTable, IB_MAD_ATTR_PKEY_TBL_RECORD, 0, 0), 0x200);
  EXPECT_EQ(ask(kTable, htobe16(0x7777), 0, 0), 0xC);
  EXPECT_EQ(member(kSet, kBroadcastJoin, ipv6_group(1), 1), 0x600);
  EXPECT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 2), 0x200);
  EXPECT_EQ(member(kDelete, kLeave, ipv6_group(1), 1), 0x200);
  EXPECT_EQ(subscribe(256), 0x200);
  EXPECT_EQ(subscribe(64, 0), 0x200);

  auto wrong_key = sa_request(kTable, IB_MAD_ATTR_NODE_RECORD, 0, 0);
  wrong_key.sm_key = htobe64(2);
  EXPECT_TRUE(exchange(a, b, wrong_key).empty());
}

TEST_F(Sa, AliasGuidsAreNeitherOfferedNorTaken) {
  const int written = writes();
  EXPECT_EQ(ask(kSet, IB_MAD_ATTR_GUIDINFO_RECORD, 0x23, a.card.info.base_lid), 0xC);
  EXPECT_EQ(ask(kDelete, IB_MAD_ATTR_GUIDINFO_RECORD, 0x23, a.card.info.base_lid), 0xC);
  ASSERT_EQ(ask(kGet, IB_MAD_ATTR_CLASS_PORT_INFO, 0, 0), 0);
  const auto info = load<ib_class_port_info_t>(reply.data);
  EXPECT_EQ(ib_class_cap_mask2(&info) & 1 << 5, 0U);
  EXPECT_EQ(writes(), written);
}

TEST_F(Sa, AGroupKeepsItsMlidThroughRestartsAndVersions) {
  member(kSet, kCreatingJoin, ipv6_group(2), 1);
  world.start(a);
  world.run_for(1s);
  member(kSet, kCreatingJoin, ipv6_group(1), 1);
  member(kSet, kCreatingJoin, ipv6_group(2), 8);
  EXPECT_EQ(be16toh(group().mlid), 0xDC8A);
}

TEST_F(Sa, AClientWithAnotherSmsGroupsIsToldOnceToRejoin) {
  const auto reregistrations_after_join = [&](std::uint64_t n, std::uint8_t mtu) {
    EXPECT_EQ(ipoib_join(n, mtu), 0);
    world.run_for(2s);
    return b.card.reregistrations;
  };
  EXPECT_EQ(reregistrations_after_join(1, 0x85), 1);
  EXPECT_EQ(reregistrations_after_join(2, 0x84), 2);
  EXPECT_EQ(reregistrations_after_join(3, 0x84), 2);
}

// The kernel leaves nothing before it rejoins. The second stale join is one that was under way.
TEST_F(Sa, AStaleJoinDoesNotBarTheRejoin) {
  for (const std::uint64_t n : {1U, 2U}) {
    ASSERT_EQ(ipoib_join(n, 0x84, 0x83), 0);
    world.run_for(2s);
    EXPECT_EQ(ipoib_join(n, 0x85), 0) << n;
    EXPECT_EQ(group().mtu, 0x85);
    EXPECT_EQ(ipoib_join(n, 0x84, 0x83), 0x200);
  }
}

TEST_F(Sa, AReregistrationForgetsTheGroups) {
  ASSERT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 1), 0);
  world.deliver(a, Reregister{});
  world.run_for(1s);
  EXPECT_EQ(member(kGet, 1, ipv6_group(1), 0), 0x300);
}

TEST_F(Sa, GroupsAreReportedAsTheyComeAndGo) {
  subscribe(66);
  subscribe(67);
  const auto reported = [&] {
    const auto report = load<ib_sa_mad_t>(sent.at(1).bytes);
    EXPECT_EQ(report.method, IB_MAD_METHOD_REPORT);
    return be16toh(load<ib_mad_notice_attr_t>(report.data).g_or_v.generic.trap_num);
  };
  member(kSet, kCreatingJoin, ipv6_group(1), 3);
  EXPECT_EQ(reported(), 66);
  member(kDelete, kLeave, ipv6_group(1), 2);
  EXPECT_EQ(sent.size(), 1U);
  member(kDelete, kLeave, ipv6_group(1), 1);
  EXPECT_EQ(reported(), 67);
  EXPECT_EQ(subscribe(66, 0), 0);
  member(kSet, kCreatingJoin, ipv6_group(1), 1);
  EXPECT_EQ(sent.size(), 1U);
}

TEST_F(Sa, ALeaseRunsOut) {
  ib_service_record_t leased = service(1);
  leased.service_lease = htobe32(10);
  ask(kSet, kService, 0x13, leased);
  ask(kSet, kService, 0x3, service(2));
  world.run_for(7s);
  ASSERT_EQ(ask(kGet, kService, 1, leased), 0);
  EXPECT_EQ(be32toh(load<ib_service_record_t>(reply.data).service_lease), 3U);
  world.run_for(3s);
  EXPECT_EQ(ask(kGet, kService, 1, leased), 0x300);
  EXPECT_EQ(ask(kGet, kService, 1, service(2)), 0);
}

TEST_F(Sa, APeerThatLeavesTakesItsRecordsAlong) {
  ask(kSet, kService, 3, service(1));
  member(kSet, kCreatingJoin, ipv6_group(1), 1);
  subscribe(64);
  world.plug(a, b);
  world.run_for(2s);
  key = 1;
  for (const ib_net16_t attribute :
       {kService, kMember, ib_net16_t{IB_MAD_ATTR_INFORM_INFO_RECORD}}) {
    EXPECT_EQ(ask(kTable, attribute, 0, 0), 0);
    EXPECT_EQ(records(), 0U);
  }
}

TEST_F(Sa, EveryTableHasItsLimit) {
  for (std::uint16_t n = 1; n <= 1100; ++n) {
    ASSERT_EQ(member(kSet, kCreatingJoin, ipv6_group(n), 1), n < 1024 ? 0 : 0x100);
    ASSERT_EQ(ask(kSet, kService, 3, service(n)), n <= 256 ? 0 : 0x100);
    ASSERT_EQ(subscribe(1000 + n), n <= 64 ? 0 : 0x100);
  }
  EXPECT_EQ(ask(kSet, kService, 3, service(1)), 0);
  EXPECT_EQ(member(kSet, kCreatingJoin, ipv6_group(1), 8), 0);

  int tables = 0;
  while (tables < 100 && !exchange(a, b, sa_request(kTable, kService, 0, 0)).empty()) ++tables;
  EXPECT_EQ(tables, 23);  // One mebibyte.
  world.run_for(1s);
  EXPECT_EQ(ask(kTable, kService, 0, 0), 0);
}

}  // namespace
}  // namespace sm::fake
