// A clock, disk, kernel and systemd small enough to reason about. The lab holds the product to the
// real ones.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "mesh/model/host_plan.hpp"
#include "mesh/os/system.hpp"
#include "tests/unit/fake/kernel_without_segments.hpp"

namespace mesh::fake {

// The link with id n has the interface ib<n>, of index 100 + n, at both ends.
int interface_of(const Link& link);

// After a crash, no later step is made either.
enum class Failure { Once, Crash };

class Host : public Clock, public Disk, public KernelWithoutSegments {
 public:
  explicit Host(const HostPlan& plan);  // As booted, with its cables plugged.
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Each change to the disk, the kernel or a unit is a step. This fails the nth from now, from 0.
  void fail_step(int nth, Failure how);
  // Ends that, and says whether the step was reached.
  bool recover();

  Interface& interface(int index);

  Deadline now() override { return now_; }
  std::chrono::sys_seconds date() override {
    return std::chrono::sys_seconds{floor<std::chrono::seconds>(now_.time_since_epoch())};
  }
  void sleep(std::chrono::milliseconds time) override;

  std::optional<std::string> read(const std::string& path) override;
  bool exists(const std::string& path) override;
  bool was_just_written(const std::string&) override { return false; }
  std::vector<std::filesystem::path> list(const std::string& folder) override;
  std::uintmax_t free_bytes(const std::string&) override { return room; }
  std::filesystem::path writable_target(const std::string& path) override {
    return links.contains(path) ? links.at(path) : path;
  }
  void write(const Files& texts, const std::function<bool()>& go_ahead) override;
  void replace_unsynced(const std::string& path, const std::string& text) override {
    replace(path, text);
  }
  bool remove(const std::string& path) override;
  void remove_tree(const std::string& folder) override;

  Network observe(WhichRoutes which) override;
  std::optional<Interface> observe_interface(int index) override;
  std::optional<Route> route_to(Ipv4 address) override;  // By the main table alone.
  bool has_changed() override { return std::exchange(changed_, false); }
  void change(const NetworkChange& change, const Network& seen) override;
  std::optional<std::multiset<std::string>> observe_packet_rules() override;
  void replace_packet_rules(const std::vector<PacketRule>& rules) override;
  bool probe_by_arp(int, Ipv4) override { return resolves(); }
  std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths) override {
    return std::vector<bool>(paths.size());
  }
  void forget_stale_arp(int, Ipv4) override {}
  std::unique_ptr<CableSocket> open_cable_socket(int index) override;
  std::unique_ptr<WaitingSocket> open_waiting_socket() override;

  const System system{*this, *this, *this, [this](const Command& words) { return run(words); }};

  Network network;
  std::vector<PacketRule> packet_rules;
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;
  std::uintmax_t room = 1 << 30;
  std::set<std::string> enabled_units;
  std::set<std::string> active_units;
  std::set<std::string> reloaded_units;
  std::vector<std::string> made;  // A description of each change to the kernel.

  // meshd's packets. By default the far kernel answers each echo, and nothing else comes.
  void deliver(int index, const CablePacket& packet) {
    inboxes[{index, packet.is_urgent}].push_back(packet);
  }
  std::map<std::pair<int, bool>, std::deque<CablePacket>> inboxes;
  std::function<void(int index, const CablePacket&)> transmit = [this](int index,
                                                                       const CablePacket& packet) {
    if (packet.kind != CablePacket::Kind::Echo) return;
    deliver(index, {CablePacket::Kind::EchoReply, packet.to, packet.from, packet.number});
  };

  std::function<void()> while_asleep = [] {};
  std::function<bool()> resolves = [] { return false; };
  std::function<bool(const ProbePath&, Probe)> answers = [](auto&&...) { return true; };

 private:
  void step();
  void make(const NetworkChange& change);
  std::vector<std::string> run(const Command& words);

  Deadline now_{std::chrono::hours(1)};
  bool changed_ = false;
  std::optional<int> steps_to_failure_;
  Failure failure_ = Failure::Once;
};

}  // namespace mesh::fake
