#include "mesh/meshctl/speed/speed.hpp"

#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/host/speed_test.hpp"
#include "mesh/meshctl/speed/paths.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// QDR, which carries 32 Gb/s, with b's card in a slot of that many lanes of PCIe 3.
SpeedEnds qdr_with_lanes(int lanes) {
  const Port port{
      .state = PortState::Active, .rate = "40 Gb/sec (4X QDR)", .medium = InfinibandFacts{}};
  const Card slot{.lanes = 8, .max_lanes = 8, .gigatransfers = 8, .max_gigatransfers = 8};
  SpeedEnds ends{{{"a", port, slot}, {"b", port, slot}}};
  ends[1].slot.lanes = lanes;
  return ends;
}

TEST(Speed, IsSetBesideTheDataRateAndTheNarrowerSlot) {
  EXPECT_EQ(speeds_text({{4,
                          ceilings_of(qdr_with_lanes(2)),
                          {{"a", "b", Transport::Rdma, 13e9, "why"},
                           {"b", "a", Transport::Rdma, 9e8, "why"}}}}),
            "LINK  FROM  TO  BY    MEASURED   LINK ALLOWS  SLOT ALLOWS\n"
            "4     a     b   rdma  13.0 Gb/s  32.0 Gb/s    15.8 Gb/s\n"
            "4     b     a   rdma  900 Mb/s   32.0 Gb/s    15.8 Gb/s\n"
            "\nlink 4: rdma falls short; the likely cause: why\n");
}

TEST(Speed, BlamesASlotOnlyIfTheFigureIsNearItsLimit) {
  EXPECT_EQ(likely_cause(qdr_with_lanes(8), Transport::Rdma, {27e9}), "");
  EXPECT_THAT(likely_cause(qdr_with_lanes(2), Transport::Rdma, {13e9}),
              HasSubstr("b runs at x2 8 GT/s, but could do x8"));
  EXPECT_THAT(likely_cause(qdr_with_lanes(2), Transport::Tcp, {5e9, 99}), HasSubstr("CPU core"));
  EXPECT_THAT(likely_cause(qdr_with_lanes(0), Transport::Tcp, {5e9, 10, 900}),
              HasSubstr("900 packets again"));
}

TEST(Speed, CountsTheCpuOfEachOfIperfsThreads) {
  for (const auto& [version, percent] : {std::pair{"3.9", 120}, {"3.16", 30}, {"3.18+", 30}}) {
    const std::string json =
        std::string(R"({"start": {"version": "iperf )") + version + R"("}, "end": {
      "cpu_utilization_percent": {"host_total": 120, "remote_total": 80},
      "sum_received": {"bits_per_second": 1}, "sum_sent": {}}})";
    EXPECT_EQ(read_iperf3(json).busiest_cpu, percent) << version;
  }
}

TEST(Speed, MeasuresEachDetourAndTheLongestPaths) {
  const auto paths_of = [](const char* file) {
    HostPlan plan{.mesh = read_topology(file, "t.yaml")};
    plan.wiring.resize(plan.mesh.links.size());
    return paths_to_measure(plan);
  };
  EXPECT_THAT(paths_of("links: [[a:1, b:1], [a:2, b:2]]"), testing::IsEmpty());
  EXPECT_THAT(paths_of("links: [[a:1, b:2], [b:1, c:2]]"),
              testing::ElementsAre(SpeedPath{{0, 2}, {0, 1}}));
  EXPECT_THAT(paths_of("links: [[a:1, b:2], [b:1, c:2], [c:1, a:2]]"),
              testing::ElementsAre(SpeedPath{{0, 1}, {2, 1}}, SpeedPath{{0, 2}, {0, 1}},
                                   SpeedPath{{1, 2}, {0, 2}}));
}

TEST(Speed, TakesNoFailureOfAToolForAFigure) {
  EXPECT_EQ(read_perftest("a warning\n 12.5\n").bits_per_second, 12.5e9);
  for (const char* output : {"", "3 errors\n", "failed: 12.5\n"}) {
    EXPECT_THROW(read_perftest(output), Error) << output;
  }
  EXPECT_THAT([] { read_iperf3(R"({"error": "unable to connect"})"); },
              ThrowsMessage<Error>(HasSubstr("unable to connect")));
  for (const char* output : {"", R"({"end": {}})"}) EXPECT_THROW(read_iperf3(output), Error);
}

}  // namespace
}  // namespace mesh
