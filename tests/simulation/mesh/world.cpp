#include "tests/simulation/mesh/world.hpp"

#include <algorithm>

#include "mesh/meshctl/apply/apply.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/values.hpp"

namespace mesh::sim {
namespace {

constexpr std::chrono::seconds kApplyTimeout{10};
constexpr Duration kTimeToRest = 3s;

}  // namespace

World::World(const Site& site, Dice dice)
    : cabling_(site.cabling),
      file_(site.cabling),
      fabric_(stage_, cabling_, *this),
      promises_(stage_, fabric_),
      sockets_(stage_, fabric_,
               [this](std::size_t host) { machines_[host].meshd.tell_of_news(); }) {
  stage_.dice = dice;
  for (std::size_t host = 0; host < fabric_.nodes.size(); ++host) {
    const auto journal = [this, host](EventKind kind, int link_id, const std::string& message) {
      stage_.tell("{}: {}", fabric_.nodes[host].name, message);
      if (!is_fault(kind)) return;
      promises_.see_demotion(host, link_id);
      if (forbids_alarms_) promises_.breach("false alarm", message);
    };
    machines_.emplace_back(stage_, fabric_, sockets_, host, journal);
  }
  file_.links.resize(file_.links.size() - site.spares);
  apply();
  await_commands();
  wait(kTimeToRest);
  events_ = 0;
  promises_.begin(file_.balances, file_.links.size());
}

void World::wait(Duration time) {
  stage_.run_for(time);
  promises_.judge_all();
}

void World::await_commands() {
  while (has_command() && !violation()) wait(10ms);
}

void World::note(std::string_view subject, std::string_view event) {
  ++events_;
  stage_.tell("== {} {}", subject, event);
}

Cable& World::note_cable(std::size_t cable, std::string_view event) {
  note(fmt::format("link {}", fabric_.cables[cable].id), event);
  return fabric_.cables[cable];
}

Machine& World::note_host(std::size_t host, std::string_view event) {
  note(fabric_.nodes[host].name, event);
  return machines_[host];
}

void World::pull(std::size_t cable) {
  note_cable(cable, "is pulled").is_pulled = true;
  fabric_.update();
}

void World::lose(std::size_t cable, std::array<double, 2> by_sending_end) {
  const auto [one, other] = fabric_.cables[cable].hosts;
  note_cable(cable, fmt::format("loses {:g}% from {} and {:g}% from {}", 100 * by_sending_end[0],
                                fabric_.nodes[one].name, 100 * by_sending_end[1],
                                fabric_.nodes[other].name))
      .loss = by_sending_end;
  fabric_.update();
}

void World::drop_large_packets(std::size_t cable) {
  note_cable(cable, "drops large packets").drops_large = true;
  fabric_.update();
}

void World::mend_cable(std::size_t cable) {
  Cable& mended = note_cable(cable, "is mended");
  mended.is_pulled = mended.drops_large = false;
  mended.loss = {};
  fabric_.update();
}

void World::crash(std::size_t host, Power power) {
  if (!machines_[host].is_on()) return;
  fabric_.nodes[host].has_crashed = true;
  note_host(host, power == Power::Hung ? "hangs" : "loses power").go_down(power);
}

void World::forward(std::size_t host, Forwards what) {
  note_host(host, what == Forwards::OnlyPing ? "forwards only ping" : "forwards nothing");
  fabric_.nodes[host].forwards = what;
  fabric_.update();
}

void World::drop_ping(std::size_t host) {
  note_host(host, "drops ping");
  fabric_.nodes[host].drops_ping = true;
  fabric_.update();
}

void World::fill_disk(std::size_t host) { note_host(host, "has a full disk").disk.is_full = true; }

void World::freeze_meshd(std::size_t host) { note_host(host, "has meshd frozen").meshd.freeze(); }

void World::kill_meshd(std::size_t host) { note_host(host, "has meshd killed").meshd.kill(); }

void World::kill_meshd_at_work(std::size_t host, std::size_t changes) {
  note_host(host, fmt::format("will have meshd killed after {} changes", changes))
      .meshd.kill_after(changes);
}

void World::delay_meshd(std::size_t host, Duration time) {
  note_host(host, fmt::format("keeps meshd waiting for {} ms", time / 1ms)).meshd.delay(time);
}

void World::lose_news(std::size_t host, std::size_t count) {
  note_host(host, fmt::format("misses its next {} urgent echoes", count));
  sockets_.lose_news(host, count);
}

void World::mend_host(std::size_t host) {
  Machine& machine = note_host(host, "is mended");
  fabric_.nodes[host].forwards = Forwards::All;
  fabric_.nodes[host].drops_ping = false;
  machine.disk.is_full = false;
  if (!machine.is_on()) return machine.boot();
  machine.meshd.start();
  machine.meshd.thaw();
}

void World::stop_meshd(std::size_t host) {
  note_host(host, "stops meshd").meshd.stop([] {});
}

void World::restart_meshd(std::size_t host) {
  MeshdService& meshd = note_host(host, "restarts meshd").meshd;
  meshd.stop([&] { stage_.after(stage_.dice.up_to(100ms), [&] { meshd.start(); }); });
}

void World::shut_down(std::size_t host) {
  if (!machines_[host].is_on()) return;
  Machine& machine = note_host(host, "shuts down");
  machine.meshd.stop([&, host] {
    fabric_.nodes[host].has_crashed = machine.meshd.was_killed();  // Nobody has been warned.
    machine.go_down(Power::Off);
  });
}

std::optional<std::size_t> World::link_in_file(std::size_t cable) const {
  const auto found = std::ranges::find(file_.links, cabling_.links[cable].id, &Link::id);
  if (found == file_.links.end()) return std::nullopt;
  return static_cast<std::size_t>(found - file_.links.begin());
}

Link& World::edit(std::size_t cable) {
  promises_.see_edit(cable);
  const auto link = link_in_file(cable);
  return link ? file_.links[*link] : file_.links.emplace_back(cabling_.links[cable]);
}

void World::set_mtu(std::size_t cable, int mtu) {
  note_cable(cable, fmt::format("is given an MTU of {}", mtu));
  Link& link = edit(cable);
  link.mtu = link.mode() == Mode::Datagram ? std::min(mtu, kMaxDatagramMtu) : mtu;
  apply();
}

void World::set_mode(std::size_t cable, Mode mode) {
  note_cable(cable, fmt::format("is given {} mode", to_string(mode)));
  Link& link = edit(cable);
  std::get<InfiniBand>(link.medium).mode = mode;
  link.mtu.reset();
  apply();
}

void World::add_or_drop(std::size_t cable) {
  Plan without = file_;
  if (std::erase_if(without.links,
                    [&](auto& link) { return link.id == cabling_.links[cable].id; }) == 0) {
    note_cable(cable, "is added to the file");
    edit(cable);
  } else if (shape_flaws(without).empty()) {
    note_cable(cable, "is dropped from the file");
    file_ = without;
    promises_.set_planned(cable, false);
  } else {
    note_cable(cable, "stays in the file");
  }
  apply();
}

// It must succeed if it is all that has happened.
void World::apply() {
  const int events = events_;
  note("meshctl", "apply");
  start_command([this, plan = file_, is_first = events <= 1, events](Terminal& terminal) {
    const Result result =
        apply_plan(terminal, plan, {.force = stage_.dice.one_in(2), .timeout = kApplyTimeout});
    tell_result("apply", result);
    if (!result.problems.empty() && is_first && events_ == events + 1) {
      promises_.breach("apply fails", result.problems.front());
    }
    if (!result.problems.empty() || result.is_partial || plan != file_) return;
    for (std::size_t cable = 0; cable < cabling_.links.size(); ++cable) {
      if (link_in_file(cable)) promises_.set_planned(cable, true);
    }
  });
}

void World::drain(const DrainTarget& target) { change_drains(target, "drain", mesh::drain); }
void World::undrain(const DrainTarget& target) { change_drains(target, "undrain", mesh::undrain); }

void World::change_drains(const DrainTarget& target, std::string_view verb,
                          decltype(mesh::drain)& run) {
  DrainTarget in_file = target;
  if (target.link) {
    in_file.link = link_in_file(*target.link);
    if (!in_file.link) return;
    promises_.see_drain(*target.link);
  }
  note("meshctl", fmt::format("{} {}", verb, to_string(in_file, file_)));
  start_command([this, plan = file_, in_file, verb, &run](Terminal& terminal) {
    tell_result(verb, run(terminal, plan, in_file, {}));
  });
}

void World::kill_commands() {
  note("meshctl", "is killed");
  for (Terminal& terminal : terminals_) terminal.kill();
}

void World::start_command(std::function<void(Terminal&)> command) {
  const auto terminal = terminals_.emplace(terminals_.end(), stage_, fabric_, machines_);
  stage_.spawn([this, terminal, run = std::move(command)] {
    run(*terminal);
    terminals_.erase(terminal);
  });
}

void World::tell_result(std::string_view verb, const Result& result) {
  stage_.tell("meshctl: {} ends: {}", verb,
              result.problems.empty() ? "done" : result.problems.front());
}

}  // namespace mesh::sim
