#include "mesh/model/segments.hpp"

#include <gmock/gmock.h>

#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

const std::string kLine =
    "hosts: {a: {networks: 10.10.1.0/24}, b: , c: , nas: {managed: false, address: 10.77.0.9}}\n"
    "links: [[a:1, b:1], [b:2, c:1], [c:2, nas:1]]\nsegments:\n";

TEST(SegmentsInFiles, ComeBackFromTheCopyAndFromThePlan) {
  const Plan plan = read_topology(kLine +
                                      "  Guests: {bridge: vmBr1, hosts: [B, a]}\n  bare:\n"
                                      "  ceph6:\n    addresses:\n      a: FD00:7::01/64\n"
                                      "      c: [fd00:7::3/64, 10.20.0.3/32]\n"
                                      "rdma_detour: true\n",
                                  "t");
  ASSERT_EQ(plan.segments.size(), 4U);
  EXPECT_EQ(plan.segments[0], (Segment{"guests", "vmBr1", {"a", "b"}}));
  EXPECT_EQ(to_string(plan.segments[2].addresses.at("a").at(0)), "fd00:7::1/64");
  EXPECT_EQ(read_topology(write_topology(plan), "t"), plan);

  HostPlan stored{.mesh = plan, .digest = "d"};
  for (std::uint64_t link = 0; link < 3; ++link) {
    stored.wiring.push_back({{sm::Guid{2 * link + 1}, sm::Guid{2 * link + 2}}});
  }
  EXPECT_EQ(decode_host_plan(encode_host_plan(stored)), stored);
}

TEST(SegmentsInFiles, EachBadValueHasItsLineAndAFix) {
  const std::string ok = "  x: {bridge: br0, addresses: {a: 10.20.0.1/24}}\n";
  const std::pair<std::string, const char*> cases[] = {
      {"  elevenchars:", "t:4: 'elevenchars' cannot name a segment; use up to 10"},
      {"  rdma:", "t:4: the segment 'rdma' is the one that rdma_detour makes"},
      {"rdma_detour: true\nmtu: 1300", "t:5: an MTU of 1300 leaves segment rdma too little"},
      {"  x: br0", "t:4: 'x' cannot be 'br0'; write a map"},
      {"  x: {brige: br0}", "t:4: unknown key 'brige'; did you mean 'bridge'?"},
      {"  x:\n    bridge: 'a b'", "t:5: bridge cannot be 'a b'; write the name of a bridge"},
      {"  x: {bridge: mesh-x}", "t:4: bridge cannot be 'mesh-x'"},
      {"  x: {addresses: {a: 10.20.0.0/24}}", "t:4: a segment's address cannot be"},
      {"  x:\n    hosts: [a, d]", "t:5: 'd' is no host of this mesh"},
      {"  x:\n    hosts: [a, nas]", "t:5: nas is unmanaged"},
      {"  x:\n    hosts: [a]", "t:5: segment x has only one host"},
      {"  x:\n    addresses:\n      d: fd00::1/64", "t:6: 'd' is no host of this mesh"},
      {"  x:\n    addresses:\n      a: fd00::1", "t:6: a segment's address cannot be 'fd00::1'"},
      {"  x:\n    addresses:\n      a: fe80::1/64", "t:6: a segment's address cannot be"},
      {"  x:\n    hosts: [a, b]\n    addresses:\n      c: fd00::1/64",
       "t:7: c has an address, but is not among the segment's hosts (see line 5)"},
      {"  x:\n    addresses:\n      a: fd00::1/64\n      b: fd00::1/128",
       "t:7: b's address fd00::1/128 overlaps a's address fd00::1/64 (see line 6)"},
      {"  x: {addresses: {a: 10.77.0.200/32}}",
       "t:4: a's address 10.77.0.200/32 overlaps host_net"},
      {"  x: {addresses: {b: 10.10.0.1/16}}", "t:4: b's address 10.10.0.1/16 overlaps a's network"},
      {ok + "  y: {addresses: {b: 10.20.0.130/25}}",
       "t:5: b's address 10.20.0.130/25 overlaps a's address 10.20.0.1/24 (see line 4)"},
      {ok + "  y: {bridge: br0}", "t:5: br0 would join two segments"},
      {"  ib: {addresses: {a: fd00::1/64}}", "t:4: the name a-ib would stand for two addresses"},
      {"  x: {addresses: {a: fd00::1/64}}\nmtu: 1329",
       "t:5: an MTU of 1329 leaves segment x too little for IPv6; give link 1 an `mtu` of at "
       "least 1330"},
  };
  for (const auto& [yaml, start] : cases) {
    const auto read = [text = kLine + yaml] { read_topology(text, "t"); };
    EXPECT_THAT(read, testing::ThrowsMessage<InvalidTopology>(testing::AllOf(
                          testing::StartsWith(start), testing::Not(testing::HasSubstr("\nt:")))))
        << yaml;
  }
  EXPECT_NO_THROW(read_topology(kLine + "  x: {addresses: {a: fd00::1/64}}\nmtu: 1330", "t"));
}

// Hosts of different releases must agree on it.
TEST(SegmentsInFiles, AnIdFollowsFromTheName) { EXPECT_EQ(vni_of({"guests"}), 11456053U); }

}  // namespace
}  // namespace mesh
