#include "mesh/host/agent.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/callers.hpp"
#include "mesh/host/chronicle.hpp"
#include "mesh/host/commit.hpp"
#include "mesh/host/drain.hpp"
#include "mesh/host/examine.hpp"
#include "mesh/host/machine.hpp"
#include "mesh/host/removal.hpp"
#include "mesh/host/speed_test.hpp"
#include "mesh/host/steer.hpp"
#include "mesh/host/surroundings.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/host/trials.hpp"
#include "mesh/host/uses.hpp"
#include "mesh/media/ethernet/duties.hpp"
#include "mesh/media/modules.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/journal.hpp"
#include "mesh/protocol/first_release.hpp"
#include "mesh/protocol/messages.hpp"
#include "mesh/routing/pins.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

constexpr unsigned kStaleSeconds = 300;

HostPlan require_plan() {
  auto plan = stored_plan();
  if (!plan) throw Error("it holds no plan", "run `meshctl apply`");
  return std::move(*plan);
}

bool active_links_have_masters() {
  return std::ranges::all_of(survey_host().ports, [](const Port& port) {
    if (!port.mesh_sm || port.state != PortState::Active) return true;
    return (port.near && port.near->has_master) || (port.far && port.far->has_master);
  });
}

HostFacts survey(const auto& request) {
  return request.try_traffic ? try_and_survey_host(request.with_ethernet)
                             : survey_host(request.with_ethernet);
}

class Agent {
 public:
  explicit Agent(const std::string& connection) : connection_(connection) {
    for (const auto word : split(connection, " ")) {
      if (const auto address = parse_ipv4(word)) ssh_addresses_.push_back(*address);
    }
  }

  // If so, it must not wait for ever on a connection that has died unnoticed.
  bool holds_anything() const { return lock_ || test_; }

  Reply answer(const std::string& line) {
    try {
      const Request asked = decode_request(line);
      // A roll call outlasts the survey, as the far hosts may not have looked at their links yet.
      if (!std::holds_alternative<request::Call>(asked) &&
          !std::holds_alternative<request::Survey>(asked)) {
        listener_.reset();
      }
      if (!std::holds_alternative<request::EndTest>(asked)) test_.reset();
      return std::visit([&](const auto& request) -> Reply { return serve(request); }, asked);
    } catch (const std::exception& error) {
      return reply::Failure{error.what()};
    }
  }

 private:
  static reply::Done serve(const request::Hello&) { return {}; }

  reply::Done serve(const request::Listen& request) {
    if (request.wake) require_lock();
    listener_.emplace(request, connection_);
    return {};
  }

  reply::Done serve(const request::Call&) {
    if (listener_) listener_->call();
    return {};
  }

  reply::Facts serve(const request::Survey& request) {
    if (request.load_modules &&
        load_missing_modules({.infiniband = !request.with_ethernet || may_have_infiniband()})) {
      await_udev();
    }
    HostFacts facts = survey(request);
    if (listener_) listener_->tell(facts.ports);
    facts.host_name = this_host_name();
    facts.ssh_addresses = ssh_addresses_;
    if (request.list_uses && facts.plan) facts.uses = read_uses(*facts.plan);
    if (request.list_routes && facts.plan) {
      facts.unpinned_links =
          unpinned_links(*facts.plan, this_system().kernel.observe(WhichRoutes::All));
    }
    return {std::move(facts)};
  }

  static reply::Examined serve(const request::Examine& request) {
    const HostFacts facts = survey(request);
    Evidence evidence = examine_host(facts);
    if (facts.plan && facts.trials) add_as_evidence(*facts.plan, *facts.trials, evidence);
    return {evidence};
  }

  reply::Done serve(const request::Lock&) {
    if (lock_) return {};
    sm::Descriptor lock{::open(paths::kLock, O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    if (!lock) throw_errno(paths::kLock);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      throw Error("another apply, drain or destroy is running there", "wait for it");
    }
    lock_ = std::move(lock);
    return {};
  }

  reply::Done serve(const request::Commit& request) const {
    require_lock();
    const auto look_around = [&] {
      Surroundings found = read_surroundings();
      found.ssh_addresses = ssh_addresses_;
      if (has_ethernet(request.plan.mesh)) found.duties = read_duties(connection_);
      return found;
    };
    return {
        commit_plan(this_system(), request.plan,
                    {request.take_over, request.dry_run, look_around, active_links_have_masters})};
  }

  reply::Done serve(const request::Steer& request) const {
    require_lock();
    steer(this_system(), request);
    return {};
  }

  reply::Done serve(const request::SetDrains& request) const {
    require_lock();
    set_drains(this_system(), request.drains);
    return {};
  }

  reply::Done serve(const request::Renumber&) const {
    require_lock();
    renumber_links(this_system(), require_plan());
    return {};
  }

  static reply::Done serve(const request::Prove& request) {
    const HostPlan plan = require_plan();
    return {as_proof(plan, try_traffic(plan), request)};
  }

  reply::Done serve(const request::Destroy& request) const {
    require_lock();
    return {remove_set_up(this_system(), read_surroundings(), request.dry_run)};
  }

  static reply::History serve(const request::Recall& request) {
    const auto since = request.since.empty() ? 0 : parse_journal_time(request.since);
    if (!since) return {.time_is_bad = true};
    Chronicle chronicle;
    read_marks([&](const Mark& mark) { chronicle.add(mark); });
    return {std::move(chronicle).spells(*since)};
  }

  static reply::Equipment serve(const request::Equip&) {
    reply::Equipment equipment{has_tool_for(Transport::Tcp), has_tool_for(Transport::Rdma)};
    for (const Port& port : read_all_ports()) {
      if (port.pci_address.empty()) continue;
      equipment.slots.push_back(read_slot("/sys/bus/pci/devices/" + port.pci_address));
    }
    return equipment;
  }

  reply::Done serve(const request::StartTest& request) {
    test_.emplace(request.test, HostFacts{.ports = read_all_ports(), .plan = require_plan()});
    return {};
  }

  reply::Measured serve(const request::EndTest&) {
    if (!test_) throw Error("the connection broke, and the test with it", "run the command again");
    return {test_->result()};
  }

  void require_lock() const {
    if (!lock_) throw Error("the connection broke, and its lock with it", "run the command again");
  }

  std::string connection_;
  std::vector<Ipv4> ssh_addresses_;
  sm::Descriptor lock_;
  std::optional<Listener> listener_;
  std::optional<RunningTest> test_;
};

[[noreturn]] void restart_through_sudo(const std::string& connection) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  ::execlp("sudo", "sudo", "-n", "--", self.c_str(), "agent", "--via", connection.c_str(), nullptr);
  throw_errno("cannot run sudo");
}

}  // namespace

void run_agent(const std::optional<std::string>& via) {
  const char* const from_sshd = std::getenv("SSH_CONNECTION");
  const std::string connection = via.value_or(from_sshd ? from_sshd : "local");
  if (!via && ::geteuid() != 0) restart_through_sudo(connection);

  // A commit runs to its end, whatever becomes of whoever asked for it.
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE}) std::signal(signal, SIG_IGN);
  ::umask(022);
  ::setenv("PATH", paths::kPrograms, 1);

  Agent agent{connection};
  for (std::string line; std::getline(std::cin, line);) {
    ::alarm(0);
    // The newline ends anything that the login's scripts have printed.
    write_all(STDOUT_FILENO, '\n' + encode_reply(agent.answer(line)), "the reply");
    if (agent.holds_anything()) ::alarm(kStaleSeconds);
  }
}

}  // namespace mesh
