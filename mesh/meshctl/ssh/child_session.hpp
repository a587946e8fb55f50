// How the agent on a host is started and spoken to, and what it means when that fails.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mesh/base/ipv4.hpp"
#include "mesh/meshctl/ssh/session.hpp"
#include "mesh/os/child.hpp"

namespace mesh {

struct AgentRoute {
  Command command;
  std::string destination;  // For ssh; empty on this machine.
};

AgentRoute over_ssh(const std::string& destination, std::chrono::seconds connect_timeout);
// The same login at another address, through `jump` unless that is empty. The host must show the
// key that it always does. `settings` is what `ssh -G` prints for the destination.
AgentRoute at_address(AgentRoute route, const std::vector<std::string>& settings, Ipv4 address,
                      const std::string& jump);
AgentRoute on_this_machine(const std::string& meshctl, bool through_sudo);

// Whether sshd hung up before the login, as a jump host does with more than ten at once.
bool was_turned_away(int status, std::string_view errors);

// Throws Error, for an agent that ended unasked.
[[noreturn]] void explain_exit(const AgentRoute& route, int status, std::string_view errors);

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
