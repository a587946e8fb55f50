#include "mesh/host/uses.hpp"

#include <gmock/gmock.h>

#include "mesh/routing/routes.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;

std::vector<std::string> uses_in(const UseTables& tables) {
  const HostPlan plan{
      .mesh = read_topology(
          "hosts: {a: {networks: [10.10.1.0/24]}, b: {networks: [10.10.2.0/24]}, c:}\n"
          "links: [[a:1, b:2], [b:1, c:2], [c:1, a:2]]",
          "t.yaml")};
  std::vector<std::string> words;
  std::ranges::transform(find_uses(mesh_networks(plan), plan.mesh, tables),
                         std::back_inserter(words), &Use::what);
  return words;
}

TEST(Uses, MountsAreKnownByAnAddressOfTheMesh) {
  EXPECT_THAT(
      uses_in({.mounts = R"(/dev/sda1 / ext4 rw 0 0
b-ib:/srv /mnt/nfs nfs4 rw,proto=tcp,clientaddr=10.77.0.1,addr=10.77.0.2 0 0
b-rdma:/srv /mnt/rdma nfs rw,proto=rdma,addr=10.77.16.2 0 0
10.77.0.2:6789,10.77.0.3:6789:/ /mnt/ceph ceph rw,name=admin 0 0
nas:/srv /mnt/10.77.0.2 nfs4 rw,addr=10.77.1.200 0 0
own:/srv /mnt/own nfs4 rw,addr=10.10.1.5 0 0
far:/srv /mnt/far nfs4 rw,addr=10.10.2.5 0 0
)"}),
      ElementsAre("/mnt/nfs is mounted from b-ib:/srv", "/mnt/rdma is mounted from b-rdma:/srv",
                  testing::StartsWith("/mnt/ceph"), "/mnt/far is mounted from far:/srv"));
}

TEST(Uses, SoAreBlockDevicesWhoseSettingsAreNotShown) {
  EXPECT_THAT(
      uses_in({.devices = {{"0", "10.77.0.2:6789,10.77.0.3:6789 name=admin,secret=x rbd i -"},
                           {"connection1:0", "10.77.0.3"},
                           {"nvme0", "0000:01:00.0"},
                           {"nvme1", "traddr=10.77.16.2,trsvcid=4420"}}}),
      ElementsAre("0 is attached", "connection1:0 is attached", "nvme1 is attached"));
}

TEST(Uses, ASegmentsAddressesCountInEitherFamily) {
  const Segment segment{.name = "x", .addresses = {{"b", {*parse_ip_prefix("fd00::2/64")}}}};
  const UseTables tables{
      .mounts = "[fd00::2]:6789:/ /mnt ceph rw 0 0\n[fd00::9]:/ /other nfs4 addr=fd00::9 0 0",
      .sockets =
          "0: 000000FD000000000000000001000000:D000 000000FD000000000000000002000000:0CE4 01 0:0"};
  EXPECT_THAT(
      find_uses_of(segment, tables),
      ElementsAre(testing::Field(&Use::what, "/mnt is mounted from [fd00::2]:6789:/"),
                  testing::Field(&Use::what, "it has 1 TCP connection with b on port 3300")));
}

TEST(Uses, ConnectionsAreCountedByTheirEndsAndServersPort) {
  EXPECT_THAT(
      uses_in({.sockets = R"(  sl  local_address rem_address   st tx_queue
   0: 00000000:0016 00000000:0000 0A 00000000:00000000
   1: 01004D0A:0016 03004D0A:D431 01 00000000:00000000
   2: 01004D0A:02F0 02004D0A:0801 01 00000000:00000000
   3: 01004D0A:02F1 02004D0A:0801 06 00000000:00000000
   4: 0B0200C0:0016 010200C0:D431 01 00000000:00000000
   5: 01004D0A:0016 010200C0:D431 01 00000000:00000000
   0: 0000000000000000FFFF000001004D0A:D000 0000000000000000FFFF000002004D0A:0801 01 0:0
   1: 000080FE000000000000000001004D0A:D000 000080FE000000000000000002004D0A:0801 01 0:0
)",
               .rdma_ids = {{*parse_ipv4("10.77.16.1"), *parse_ipv4("10.77.16.2")}}}),
      ElementsAre("it has 1 RDMA connection with b", "it has 2 TCP connections with b on port 2049",
                  "it has 1 TCP connection with c on port 22",
                  "it has 1 TCP connection with 192.0.2.1 on port 22"));
}

}  // namespace
}  // namespace mesh
