#include "mesh/network/segments.hpp"

#include <gmock/gmock.h>

#include "mesh/network/hosts_file.hpp"
#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

IpPrefix prefix(const char* text) { return parse_ip_prefix(text).value(); }

class Segments : public testing::Test {
 protected:
  Segments() {
    const auto& hosts = plan.mesh.hosts;
    plan.mesh.segments = {{"x",
                           "br0",
                           {},
                           {{hosts[0].name, {prefix("fd00::1/128")}},
                            {hosts[1].name, {prefix("fd00::2/128"), prefix("10.20.0.2/24")}}}}};
  }

  // As it should be, with no bridge.
  SegmentState settled() const {
    const DesiredSegment own = desired_segments(plan).at("mesh-x");
    return {.devices = {{"mesh-x", {7, own.vni, own.local, 4042, true, 0, own.peers}}},
            .addresses = {{7, prefix("fd00::1/128")}},
            .routes = {{7, prefix("fd00::2/128"), prefix("fd00::1/128")}}};
  }

  std::vector<std::string> steps_from(const SegmentState& state) const {
    std::vector<std::string> words;
    std::ranges::transform(segment_steps(desired_segments(plan), state), std::back_inserter(words),
                           &SegmentStep::what);
    return words;
  }

  HostPlan plan = plan_of(3, {{0, 1}, {1, 2, 4092}});
};

TEST_F(Segments, OneThatIsAsPlannedIsLeftAloneBesideANewOne) {
  EXPECT_THAT(steps_from(settled()), IsEmpty());
  const SegmentState before = settled();
  plan.mesh.segments.insert(plan.mesh.segments.begin(), {"new"});
  EXPECT_THAT(steps_from(before), ElementsAre("add the segment mesh-new"));
}

TEST_F(Segments, AddressesMoveToTheBridgeWhenItComes) {
  SegmentState state = settled();
  state.bridges["br0"] = {.index = 9};
  EXPECT_THAT(steps_from(state), ElementsAre("set mesh-x up with MTU 4042, as a port of br0",
                                             "remove the segment route to fd00::2/128",
                                             "remove the segment address fd00::1/128",
                                             "add the segment address fd00::1/128",
                                             "add the segment route to fd00::2/128"));
}

TEST_F(Segments, ABridgeWithAnUplinkIsNotJoined) {
  SegmentState state = settled();
  state.bridges["br0"] = {.index = 9, .uplink = "eno1"};
  EXPECT_THAT(steps_from(state), IsEmpty());
  state.devices["mesh-x"].bridge_index = 9;
  EXPECT_THAT(steps_from(state), ElementsAre("set mesh-x up with MTU 4042"));
}

TEST_F(Segments, AHostThatLeavesGetsNoMoreFrames) {
  const SegmentState before = settled();
  plan.mesh.segments[0].hosts = {plan.mesh.hosts[0].name, plan.mesh.hosts[1].name};
  EXPECT_THAT(steps_from(before), ElementsAre("withdraw mesh-x from 10.77.0.3"));
  plan.mesh.segments.clear();
  EXPECT_THAT(steps_from(before),
              ElementsAre(HasSubstr("remove the segment route"),
                          HasSubstr("remove the segment address"), "remove the segment mesh-x"));
}

TEST_F(Segments, EachAddressHasItsName) {
  const std::string name = plan.mesh.hosts[1].name + "-x\n";
  EXPECT_THAT(hosts_block(plan), HasSubstr("fd00::2\t" + name + "10.20.0.2\t" + name));
}

}  // namespace
}  // namespace mesh::model
