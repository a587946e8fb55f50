#include "tests/simulation/mesh/meshd_service.hpp"

#include <utility>

namespace mesh::sim {
namespace {

constexpr Duration kRestartSec = 500ms;
constexpr auto kLongestWakeUp = 300us;

struct Sigkill {};  // No std::exception, so that the daemon cannot catch it.

}  // namespace

MeshdService::MeshdService(Stage& stage, Fabric& fabric, std::size_t host, const System& system,
                           Announce journal)
    : stage_(stage), fabric_(fabric), host_(host), system_(system), journal_(std::move(journal)) {}

void MeshdService::start() {
  if (daemon_ || fabric_.nodes[host_].power != Power::On) return;
  stage_.tell("{}: meshd starts", fabric_.nodes[host_].name);
  was_killed_ = false;
  daemon_.emplace(system_, journal_);
  reload();
  show_state();
}

void MeshdService::reload() {
  must_reload_ = true;
  wake_by(stage_.now());
}

void MeshdService::stop(Action then) {
  if (!daemon_) return then();
  must_leave_ = !once_stopped_;
  once_stopped_ = std::move(then);
  thaw();  // systemd follows SIGTERM with SIGCONT.
}

void MeshdService::kill() {
  if (!daemon_) return;
  was_killed_ = true;
  if (!once_stopped_) stage_.after(kRestartSec, [this] { start(); });
  end();
}

void MeshdService::lose_power() {
  once_stopped_ = nullptr;
  end();
}

void MeshdService::freeze() {
  is_frozen_ = daemon_ && !once_stopped_;
  show_state();
}

void MeshdService::thaw() {
  is_frozen_ = false;
  wake_by(stage_.now());
  show_state();
}

void MeshdService::tell_of_link() {
  alarm_.link_changed = true;
  wake_by(stage_.now());
}

void MeshdService::tell_of_news() {
  alarm_.has_news = true;
  wake_by(stage_.now());
}

void MeshdService::count_change() {
  if (is_working_ && changes_left_ && (*changes_left_)-- == 0) throw Sigkill{};
}

void MeshdService::wake_by(Time time) {
  time += stage_.dice.up_to(kLongestWakeUp);
  if (!daemon_ || time >= wakes_at_) return;
  wakes_at_ = time;
  stage_.at(time, [this] {
    if (stage_.now() < wakes_at_) return;  // An alarm came first.
    wakes_at_ = Time::max();
    if (stage_.now() < runs_from_) return wake_by(runs_from_);
    if (!is_frozen_) run();
  });
}

void MeshdService::run() try {
  stage_.speaker = fabric_.nodes[host_].name;
  is_working_ = true;
  daemon_->hear(std::exchange(alarm_, {}));
  if (std::exchange(must_reload_, false)) daemon_->load_plan();
  if (std::exchange(must_leave_, false)) daemon_->leave();
  const Time next = daemon_->work();
  is_working_ = false;
  if (daemon_->has_left()) return end();
  wake_by(stage_.now() + std::chrono::ceil<std::chrono::milliseconds>(next - stage_.now()));
} catch (const Sigkill&) {
  kill();
}

void MeshdService::end() {
  if (daemon_) stage_.tell("{}: meshd ends", fabric_.nodes[host_].name);
  daemon_.reset();
  system_.disk.remove_tree("/run/ibmesh");
  alarm_ = {};
  must_leave_ = is_frozen_ = is_working_ = false;
  changes_left_.reset();
  wakes_at_ = Time::max();
  const Action then = std::exchange(once_stopped_, nullptr);
  show_state();
  if (then) then();
}

void MeshdService::show_state() {
  fabric_.nodes[host_].has_meshd = daemon_ && !is_frozen_ && !once_stopped_;
  fabric_.update();
}

}  // namespace mesh::sim
