// Ethernet links in the topology file and in what is stored.
#include <gmock/gmock.h>

#include "mesh/os/files.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::HasSubstr;

std::string problems_in(const std::string& yaml) {
  try {
    read_topology(yaml, "t");
  } catch (const InvalidTopology& error) {
    return error.what();
  }
  return {};
}

TEST(EthernetFile, InfinibandsSettingsAtTheTopLeaveEthernetAlone) {
  const Plan plan = read_topology(
      "{medium: Ethernet, mode: datagram, subnet_prefix: per-link, links: [\n"
      "{endpoints: [a:eth0, b:0C-42-A1-00-00-01], mtu: 9000},\n"
      "{endpoints: [a:1, b:1], medium: infiniband}]}",
      "t");
  EXPECT_TRUE(plan.links[0].is_ethernet());
  EXPECT_EQ(plan.links[0].mode(), std::nullopt);
  EXPECT_FALSE(plan.links[0].has_own_sm() || plan.links[0].external_sm());
  EXPECT_EQ(plan.links[1].mode(), Mode::Datagram);
  EXPECT_EQ(read_topology(write_topology(plan), "t"), plan);
}

TEST(EthernetFile, RefusalsNameThePlaceAndTheFix) {
  const std::pair<const char*, const char*> cases[] = {
      {"medium: ethernet\nlinks:\n- endpoints: [a:eth0, b:eth0]\n  mode: connected",
       "t:4: an Ethernet link has no mode; take that out, or give the link `medium: infiniband`"},
      {"links:\n- {endpoints: [a:eth0, b:eth0], medium: ethernet, sm: external}",
       "t:2: an Ethernet link has no sm; take that out, or give the link `medium: infiniband`"},
      {"medium: ethernet\nlinks:\n- [a:eth0, b:1]",
       "t:3: b:1 names an InfiniBand port, but this link is Ethernet; write its interface "
       "(enp1s0f0), its MAC address or its RDMA device (mlx5_0/1), or give the link `medium: "
       "infiniband`"},
      {"links:\n- [a:1, b:0c:42:a1:00:00:01]",
       "t:2: b:0c:42:a1:00:00:01 names an Ethernet port, but this link is InfiniBand; give the "
       "link `medium: ethernet`, with an Ethernet port at both ends"},
      {"medium: roce\nlinks:\n- [a:eth0, b:0c:42:a1:00:00:01]",
       "t:1: medium cannot be 'roce'; write infiniband, or ethernet, which covers RoCE and "
       "Thunderbolt"}};
  for (const auto& [yaml, message] : cases) EXPECT_EQ(problems_in(yaml), message);
}

TEST(EthernetFile, FormatTwoStaysReadable) {
  const HostPlan plan = decode_host_plan(*read_file(SOURCE_DIR "/tests/unit/plan/format-2.json"));
  EXPECT_EQ(plan.wiring[0],
            (Wiring{{*parse_mac("0c:42:a1:00:00:01"), DevicePath{"device/fe300000.ethernet/0"}},
                    std::nullopt,
                    9000,
                    true}));
  EXPECT_TRUE(plan.wiring[1].ports[0]->is_thunderbolt());
  EXPECT_EQ(decode_host_plan(encode_host_plan(plan)), plan);
}

TEST(EthernetIdentity, IsWhatOutlastsTheInterface) {
  const auto identity = [](const char* mac, const std::string& path, int port = 0) {
    const auto id = ethernet_identity({parse_mac(mac), "../../devices/" + path, port});
    EXPECT_EQ(id, id ? parse_port_id(to_string(*id)) : std::nullopt);
    return id ? to_string(*id) : "none";
  };
  const std::string socket = "thunderbolt/0000:00:0d.2/3";
  EXPECT_EQ(identity("02:11:11:11:11:11",
                     "pci0000:00/0000:00:0d.2/domain0/0-0/0-3/0-3.0/net/thunderbolt0"),
            socket);
  EXPECT_EQ(identity("02:22:22:22:22:22", "pci0000:00/0000:00:0d.2/domain1/1-0/1-3/1-3.1/net/en05"),
            socket);
  EXPECT_EQ(identity("0c:42:a1:00:00:01", "pci0000:00/0000:03:00.0/net/eth0"), "0c:42:a1:00:00:01");
  EXPECT_EQ(identity("", "pci0000:00/0000:03:00.1/net/eth1", 1), "device/0000:03:00.1/1");
  EXPECT_EQ(identity("", "platform/odd name/net/eth1"), "none");
  EXPECT_EQ(identity("", "virtual/net/tap0"), "none");
}

}  // namespace
}  // namespace mesh
