// One end of a speed test: iperf3 or perftest, on one of this host's cables.
#pragma once

#include <string_view>

#include "mesh/model/facts.hpp"
#include "mesh/model/speed.hpp"
#include "mesh/os/child.hpp"

namespace mesh {

bool has_tool_for(Transport transport);
bool iperf3_binds_to_devices();

// The program ends with this object. It also has a time limit of its own, for when the agent is
// killed or never hears that its connection has gone.
class RunningTest {
 public:
  // A TCP receiver is listening once this returns. Throws with the cause.
  RunningTest(const SpeedTest& test, const HostFacts& facts);
  RunningTest(const RunningTest&) = delete;
  RunningTest& operator=(const RunningTest&) = delete;
  ~RunningTest() { program_.stop(); }

  // Waits for a sender to finish. Throws with what the program said, if it failed.
  Measurement result();

 private:
  SpeedTest test_;
  Child program_;
};

// These throw Error.
Measurement read_iperf3(std::string_view json);
Measurement read_perftest(std::string_view output);

}  // namespace mesh
