// A running mesh, and all that a story can do to it. Hosts and cables go by their indexes.
#pragma once

#include <deque>
#include <list>

#include "mesh/meshctl/drain/drain.hpp"
#include "tests/simulation/mesh/promises.hpp"
#include "tests/simulation/mesh/terminal.hpp"

namespace mesh::sim {

struct Site {
  Plan cabling;            // Every cable that is plugged in.
  std::size_t spares = 0;  // That many, at the end, are not in the topology file.
};

class World : Fabric::Observer {
 public:
  // Applies the topology, and lets the mesh come to rest.
  World(const Site& site, Dice dice);

  Stage& stage() { return stage_; }
  const Fabric& fabric() const { return fabric_; }
  const Plan& file() const { return file_; }
  const std::optional<std::string>& violation() const { return promises_.violation(); }
  bool has_command() const { return !terminals_.empty(); }

  void wait(Duration time);
  void await_commands();
  void forbid_alarms() { forbids_alarms_ = true; }  // Even where the promises allow one.

  void pull(std::size_t cable);
  void lose(std::size_t cable, std::array<double, 2> by_sending_end);
  void silence(std::size_t cable) { lose(cable, {1, 1}); }
  void drop_large_packets(std::size_t cable);
  void mend_cable(std::size_t cable);

  void crash(std::size_t host, Power power);
  void forward(std::size_t host, Forwards what);
  void drop_ping(std::size_t host);
  void fill_disk(std::size_t host);
  void freeze_meshd(std::size_t host);
  void kill_meshd(std::size_t host);
  void kill_meshd_at_work(std::size_t host, std::size_t changes);
  void delay_meshd(std::size_t host, Duration time);
  void lose_news(std::size_t host, std::size_t count);
  void mend_host(std::size_t host);

  void stop_meshd(std::size_t host);
  void restart_meshd(std::size_t host);
  void shut_down(std::size_t host);

  // Each of these four edits the file, and starts an apply. A cable that the file lacks is added.
  void set_mtu(std::size_t cable, int mtu);
  void set_mode(std::size_t cable, Mode mode);
  void add_or_drop(std::size_t cable);  // Not one that the mesh needs to be whole.
  void apply();

  void drain(const DrainTarget& target);
  void undrain(const DrainTarget& target);
  void kill_commands();

 private:
  void see_conditions_change() override { promises_.see_conditions_change(); }
  void see_routes_change(std::size_t host, Cidr to) override {
    promises_.see_routes_change(host, to);
  }
  void see_carrier_change(std::size_t host) override { machines_[host].see_carrier_change(); }
  void see_run_of_losses(std::size_t cable) override { promises_.see_run_of_losses(cable); }

  void note(std::string_view subject, std::string_view event);
  Cable& note_cable(std::size_t cable, std::string_view event);
  Machine& note_host(std::size_t host, std::string_view event);
  std::optional<std::size_t> link_in_file(std::size_t cable) const;
  Link& edit(std::size_t cable);
  void change_drains(const DrainTarget& target, std::string_view verb, decltype(mesh::drain)& run);
  void start_command(std::function<void(Terminal&)> command);
  void tell_result(std::string_view verb, const Result& result);

  const Plan cabling_;
  Plan file_;
  Stage stage_;
  Fabric fabric_;
  Promises promises_;
  CableSockets sockets_;
  std::deque<Machine> machines_;
  std::list<Terminal> terminals_;
  bool forbids_alarms_ = false;
  int events_ = 0;
};

}  // namespace mesh::sim
