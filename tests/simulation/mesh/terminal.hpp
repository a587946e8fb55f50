// Where one meshctl command runs: off the mesh, with ssh to the real Agent of every host.
#pragma once

#include <deque>

#include "mesh/meshctl/ssh/workstation.hpp"
#include "tests/simulation/mesh/machine.hpp"

namespace mesh::sim {

class Terminal : public Workstation, Clock {
 public:
  Terminal(Stage& stage, const Fabric& fabric, std::deque<Machine>& machines)
      : stage_(stage), fabric_(fabric), machines_(machines) {}

  // The agents finish what they are doing, and are asked nothing more.
  void kill() { is_killed_ = true; }

  Clock& clock() override { return *this; }
  std::string host_name() override { return "laptop"; }
  std::optional<Host> applied_identity() override { return std::nullopt; }
  std::unique_ptr<Session> open_session(const Login& login) override;
  void run_concurrently(const std::vector<Action>& jobs) override { stage_.run_together(jobs); }
  void say(const std::string& line) override { stage_.tell("meshctl: {}", line); }

 private:
  class Ssh;

  Deadline now() override { return stage_.now(); }
  std::chrono::sys_seconds date() override { return machines_.front().system.clock.date(); }
  void sleep(std::chrono::milliseconds time) override { wait(time); }
  void wait(Duration time);

  Stage& stage_;
  const Fabric& fabric_;
  std::deque<Machine>& machines_;
  bool is_killed_ = false;
};

}  // namespace mesh::sim
