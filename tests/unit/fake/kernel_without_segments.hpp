// What the fake hosts share: neither has a segment or a mount. Only the lab's kernel has those.
#pragma once

#include <optional>
#include <vector>

#include "mesh/os/system.hpp"

namespace mesh::fake {

class KernelWithoutSegments : public Kernel {
 public:
  SegmentState observe_segments() override { return {}; }
  void change_segment(const SegmentChange& /*change*/) override {}
  void send_beacon(const SegmentDevice& /*device*/) override {}
  std::optional<int> interface_towards(const IpPrefix& /*address*/) override { return {}; }
  std::optional<IpPrefix> first_unanswered(const std::vector<IpPrefix>& /*all*/) override {
    return {};
  }
  void wake_nfs_rdma_clients(const std::set<Cidr>& /*networks*/) override {}
};

}  // namespace mesh::fake
