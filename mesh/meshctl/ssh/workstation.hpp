// The machine that a command runs on: its way to the hosts' agents, its clock and its terminal.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mesh/meshctl/ssh/session.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

enum class Purpose { Look, Change };

// How to get to an agent.
struct Login {
  std::string destination;  // For ssh; empty for this machine.
  Purpose purpose = Purpose::Look;
  std::optional<Ipv4> address;  // In the place of the destination's own.
  std::string jump;             // The way to that address, unless it is empty.

  bool is_local() const { return destination.empty(); }
};

struct Workstation {
  virtual ~Workstation() = default;
  virtual Clock& clock() = 0;
  virtual std::string host_name() = 0;

  // This machine's entry in the plan that it holds, if it holds one that can be read.
  virtual std::optional<Host> applied_identity() = 0;

  // Connects to nothing yet.
  virtual std::unique_ptr<Session> open_session(const Login& login) = 0;

  // Returns when all have ended. They do not throw.
  virtual void run_concurrently(const std::vector<std::function<void()>>& jobs) = 0;

  // A line of progress, or a warning. Any job may call it.
  virtual void say(const std::string& line) = 0;
};

Workstation& this_workstation();

}  // namespace mesh
