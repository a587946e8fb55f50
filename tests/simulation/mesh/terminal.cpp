#include "tests/simulation/mesh/terminal.hpp"

#include <algorithm>
#include <tuple>

#include "mesh/host/agent.hpp"
#include "tests/simulation/mesh/cards.hpp"

namespace mesh::sim {

class Terminal::Ssh : public Session {
 public:
  Ssh(Terminal& terminal, std::size_t host)
      : terminal_(terminal), host_(host), machine_(terminal.machines_[host]) {}

  void close() override {
    // One that went down with its host must not tidy up after the next boot.
    if (boot_ != machine_.boots()) std::ignore = agent_.release();
    agent_.reset();
  }

 private:
  Reply exchange(const Request& request) override try {
    Dice& dice = terminal_.stage_.dice;
    terminal_.wait(dice.up_to(dice.one_in(20) ? 50ms : 3ms));
    if (!machine_.is_on() || (agent_ && boot_ != machine_.boots())) throw PowerCut{};
    if (!agent_) {
      boot_ = machine_.boots();
      agent_ =
          std::make_unique<Agent>(machine_.system, platform_of(terminal_.fabric_, machine_, host_));
    }
    return agent_->answer(request);
  } catch (const PowerCut&) {
    close();
    throw NoConnection("ssh cannot reach it", "switch it on");
  }

  Terminal& terminal_;
  std::size_t host_;
  Machine& machine_;
  int boot_ = 0;
  std::unique_ptr<Agent> agent_;
};

std::unique_ptr<Session> Terminal::open_session(const Login& login) {
  const auto node = std::ranges::find(fabric_.nodes, login.destination, &Node::name);
  return std::make_unique<Ssh>(*this, static_cast<std::size_t>(node - fabric_.nodes.begin()));
}

void Terminal::wait(Duration time) {
  if (!is_killed_) stage_.sleep(time);
  if (is_killed_) throw std::runtime_error("it was killed");
}

}  // namespace mesh::sim
