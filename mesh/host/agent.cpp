#include "mesh/host/agent.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/commit.hpp"
#include "mesh/host/episode_log.hpp"
#include "mesh/host/examine.hpp"
#include "mesh/host/pci.hpp"
#include "mesh/host/removal.hpp"
#include "mesh/host/rerouting.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/os/arp.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/journal.hpp"

namespace mesh {
namespace {

constexpr unsigned kStaleSeconds = 300;

[[noreturn]] void restart_through_sudo(const std::string& connection) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  ::execlp("sudo", "sudo", "-n", "--", self.c_str(), "agent", "--via", connection.c_str(), nullptr);
  throw_errno("cannot run sudo");
}

}  // namespace

Agent::~Agent() {
  try {
    if (is_holding_) hold_ports(system_, {});
  } catch (const std::exception& error) {
    log_warning("the holds are left to expire: {}", error.what());
  }
}

Reply Agent::answer(const Request& request) try {
  // A roll call outlasts the survey, as the far hosts may not have looked at their links yet.
  if (!std::holds_alternative<request::Call>(request) &&
      !std::holds_alternative<request::Survey>(request)) {
    listener_.reset();
  }
  if (!std::holds_alternative<request::EndTest>(request)) test_.reset();
  return std::visit([&](const auto& each) -> Reply { return serve(each); }, request);
} catch (const std::exception& error) {
  return reply::Failure{error.what()};
}

reply::Done Agent::serve(const request::Hello&) { return {}; }

reply::Done Agent::serve(const request::Listen& request) {
  if (request.wake) require_lock();
  listener_ = platform_->listen(request);
  return {};
}

reply::Done Agent::serve(const request::Call&) {
  if (listener_) listener_->call();
  return {};
}

reply::Facts Agent::serve(const request::Survey& request) {
  if (request.load_modules) platform_->load_modules(request.with_ethernet);
  HostFacts facts = request.try_traffic
                        ? try_and_survey_host(system_, *platform_, request.with_ethernet)
                        : survey_host(system_, *platform_, request.with_ethernet);
  if (listener_) listener_->tell(facts.ports);
  if (request.list_uses) facts.uses = survey_uses(system_, *platform_, facts.plan);
  if (request.with_states && !facts.meshd_is_stuck) facts.states = read_shared_states(system_.disk);
  return {std::move(facts)};
}

reply::Examined Agent::serve(const request::Examine& request) {
  return {examine_host(survey_host(system_, *platform_, request.with_ethernet))};
}

reply::Done Agent::serve(const request::Lock&) {
  is_locked_ = is_locked_ || platform_->try_lock();
  if (!is_locked_) throw Error("another apply, drain or destroy is running there", "wait for it");
  return {};
}

reply::Done Agent::serve(const request::Commit& request) {
  require_lock();
  const CommitOptions options{
      .take_over = request.take_over,
      .dry_run = request.dry_run,
      .look_around = [&] { return platform_->surroundings(has_ethernet(request.plan.mesh)); },
      .links_have_masters =
          [&] { return std::ranges::none_of(platform_->ports(false), awaits_master); }};
  return {commit_plan(system_, request.plan, options)};
}

reply::Routes Agent::serve(const request::Hold& request) {
  require_lock();
  is_holding_ |= !request.ports.empty();
  hold_ports(system_, request.ports);
  return {await_routes(system_)};
}

reply::Done Agent::serve(const request::StopBird&) {
  require_lock();
  if (require_plan().mesh.routing != Routing::Bird) stop_bird(system_);
  return {};
}

reply::Done Agent::serve(const request::SetDrains& request) {
  require_lock();
  set_drains(system_, request.drains);
  return {};
}

reply::Done Agent::serve(const request::Renumber&) {
  require_lock();
  renumber_links(system_, require_plan());
  return {};
}

reply::Done Agent::serve(const request::ForgetArp&) {
  require_lock();
  const HostPlan plan = require_plan();
  const Network network = system_.kernel.observe(WhichRoutes::Meshd);
  for (const Attachment& cable : attachments(plan)) {
    const Interface* const interface = network.interface(cable.port);
    if (interface != nullptr && cable.link.has_own_sm()) forget_arp(interface->index);
  }
  return {};
}

reply::Done Agent::serve(const request::Destroy& request) {
  require_lock();
  return {remove_set_up(system_, platform_->surroundings(false), request.dry_run)};
}

reply::History Agent::serve(const request::Recall& request) {
  const auto since = request.since.empty() ? 0 : parse_journal_time(request.since);
  if (!since) return {.time_is_bad = true};
  const std::int64_t now = 1000 * system_.clock.date().time_since_epoch().count();
  EpisodeLog log;
  read_marks([&](const Mark& mark) { log.add(mark); });
  if (!request.after) return {std::move(log).episodes(*since)};
  return {
      .episodes = std::move(log).episodes(*request.after + (*request.after < 0 ? now : 0), false),
      .now = now};
}

reply::Counts Agent::serve(const request::Count&) {
  const HostPlan plan = require_plan();
  const std::vector<Port> ports = read_all_ports();
  const auto time = system_.clock.now().time_since_epoch();
  reply::Counts counts{std::chrono::duration_cast<std::chrono::milliseconds>(time).count()};
  for (const Attachment& cable : attachments(plan)) {
    const Port* const port = find_port(ports, cable.port);
    if (port != nullptr) counts.links.push_back(read_bytes(cable.link.id, *port));
  }
  return counts;
}

reply::Equipment Agent::serve(const request::Equip&) {
  reply::Equipment equipment{has_tool_for(Transport::Tcp), has_tool_for(Transport::Rdma)};
  equipment.binds_to_devices = equipment.iperf3 && iperf3_binds_to_devices();
  for (const Port& port : read_all_ports()) {
    if (port.pci_address.empty()) continue;
    equipment.slots.push_back(read_slot("/sys/bus/pci/devices/" + port.pci_address));
  }
  return equipment;
}

reply::Done Agent::serve(const request::StartTest& request) {
  test_.emplace(request.test, HostFacts{.ports = read_all_ports(), .plan = require_plan()});
  return {};
}

reply::Measured Agent::serve(const request::EndTest&) {
  if (!test_) throw Error("the connection broke, and the test with it", "run the command again");
  return {test_->result()};
}

void Agent::require_lock() const {
  if (!is_locked_) {
    throw Error("the connection broke, and its lock with it", "run the command again");
  }
}

HostPlan Agent::require_plan() const {
  auto plan = stored_plan(system_.disk);
  if (!plan) throw Error("it holds no plan", "run `meshctl apply`");
  return std::move(*plan);
}

void run_agent(const std::optional<std::string>& via) {
  const char* const from_sshd = std::getenv("SSH_CONNECTION");
  const std::string connection = via.value_or(from_sshd ? from_sshd : "local");
  if (!via && ::geteuid() != 0) restart_through_sudo(connection);

  // A commit runs to its end, whatever becomes of whoever asked for it.
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE}) std::signal(signal, SIG_IGN);
  ::umask(022);
  ::setenv("PATH", paths::kPrograms, 1);

  Agent agent{this_system(), this_platform(connection)};
  const auto answer = [&](const Request& request) { return agent.answer(request); };
  for (std::string line; std::getline(std::cin, line);) {
    ::alarm(0);
    // The newline ends anything that the login's scripts have printed.
    write_all(STDOUT_FILENO, '\n' + answer_line(line, answer), "the reply");
    if (agent.keeps_anything()) ::alarm(kStaleSeconds);
  }
}

}  // namespace mesh
