#pragma once

#include <memory>
#include <utility>

#include "mesh/meshctl/ssh/route.hpp"
#include "mesh/meshctl/ssh/session.hpp"

namespace mesh {

// Speaks to the agent through a child program: ssh, or the agent itself.
class ChildSession : public Session {
 public:
  explicit ChildSession(AgentRoute route) : route_(std::move(route)) {}

  void close() override { agent_.reset(); }

 private:
  Reply exchange(const Request& request) override;

  AgentRoute route_;
  std::unique_ptr<Child> agent_;
};

}  // namespace mesh
