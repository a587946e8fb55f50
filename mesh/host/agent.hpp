// What a host does for meshctl, over the life of one connection.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mesh/host/platform.hpp"
#include "mesh/host/speed_test.hpp"
#include "mesh/os/system.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

class Agent {
 public:
  Agent(const System& system, std::unique_ptr<Platform> platform)
      : system_(system), platform_(std::move(platform)) {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();  // Ends its holds.

  // Whatever goes wrong is a reply::Failure.
  Reply answer(const Request& request);

  // If so, it must not wait for ever on a connection that has died unnoticed.
  bool keeps_anything() const { return is_locked_ || test_; }

 private:
  static reply::Done serve(const request::Hello& request);
  reply::Done serve(const request::Listen& request);
  reply::Done serve(const request::Call& request);
  reply::Facts serve(const request::Survey& request);
  reply::Examined serve(const request::Examine& request);
  reply::Done serve(const request::Lock& request);
  reply::Done serve(const request::Commit& request);
  reply::Routes serve(const request::Hold& request);
  reply::Done serve(const request::StopBird& request);
  reply::Done serve(const request::SetDrains& request);
  reply::Done serve(const request::Renumber& request);
  reply::Done serve(const request::ForgetArp& request);
  reply::Done serve(const request::Destroy& request);
  reply::History serve(const request::Recall& request);
  reply::Counts serve(const request::Count& request);
  static reply::Equipment serve(const request::Equip& request);
  reply::Done serve(const request::StartTest& request);
  reply::Measured serve(const request::EndTest& request);

  void require_lock() const;
  HostPlan require_plan() const;

  const System& system_;
  std::unique_ptr<Platform> platform_;
  bool is_locked_ = false;
  bool is_holding_ = false;
  std::unique_ptr<Listener> listener_;
  std::optional<RunningTest> test_;
};

// The far end of meshctl's ssh: answers requests on standard input until that ends.
// `via` is the value of SSH_CONNECTION, or "local". Without it the agent reads that variable and,
// if it is not root, starts itself again through sudo, which would drop it.
void run_agent(const std::optional<std::string>& via);

}  // namespace mesh
