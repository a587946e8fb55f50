// meshd as systemd runs it: the real Daemon, in a loop like that of its main().
#pragma once

#include <optional>

#include "mesh/meshd/daemon.hpp"
#include "tests/simulation/mesh/fabric.hpp"

namespace mesh::sim {

class MeshdService {
 public:
  MeshdService(Stage& stage, Fabric& fabric, std::size_t host, const System& system,
               Announce journal);

  bool is_running() const { return daemon_.has_value(); }
  bool is_ready() const { return daemon_ && daemon_->has_started(); }
  bool is_frozen() const { return is_frozen_; }
  bool was_killed() const { return was_killed_; }

  void start();
  void reload();
  void stop(Action then);  // By SIGTERM. `then` is called once it has ended.
  void kill();
  void lose_power();  // As kill, but nothing follows from it.
  void freeze();
  void thaw();

  // The scheduler keeps it waiting, once.
  void delay(Duration time) { runs_from_ = stage_.now() + time; }

  void tell_of_link();
  void tell_of_news();

  // It is killed between two of its next changes to the kernel, which calls `count_change`.
  void kill_after(std::size_t changes) { changes_left_ = changes; }
  void count_change();

 private:
  void wake_by(Time time);
  void run();
  void end();
  void show_state();

  Stage& stage_;
  Fabric& fabric_;
  std::size_t host_;
  const System& system_;
  Announce journal_;

  std::optional<Daemon> daemon_;
  Alarm alarm_;
  bool must_reload_ = false;
  bool must_leave_ = false;
  Action once_stopped_;  // Set from SIGTERM on.
  bool is_frozen_ = false;
  bool was_killed_ = false;
  bool is_working_ = false;
  std::optional<std::size_t> changes_left_;
  Time runs_from_;
  Time wakes_at_ = Time::max();
};

}  // namespace mesh::sim
