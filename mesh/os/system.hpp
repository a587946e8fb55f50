// The operating system, as the code that changes a host sees it. Unit tests hand that code another.
// Failures throw std::runtime_error.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "mesh/model/network_change.hpp"
#include "mesh/model/packet_rule.hpp"
#include "mesh/model/segments.hpp"
#include "mesh/os/cable_socket.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/probe.hpp"

namespace mesh {

struct Clock {
  virtual ~Clock() = default;
  virtual Deadline now() = 0;
  virtual std::chrono::sys_seconds date() = 0;
  virtual void sleep(std::chrono::milliseconds time) = 0;
};

using Files = std::vector<std::pair<std::string, std::string>>;  // Paths and their texts.

struct Disk {
  virtual ~Disk() = default;
  virtual std::optional<std::string> read(const std::string& path) = 0;
  virtual bool exists(const std::string& path) = 0;
  virtual bool was_just_written(const std::string& path) = 0;
  virtual std::vector<std::filesystem::path> list(const std::string& folder) = 0;
  virtual std::uintmax_t free_bytes(const std::string& folder) = 0;

  // Where the path leads, past any links. Throws if a file is there that even root may not write.
  virtual std::filesystem::path writable_target(const std::string& path) = 0;

  // Drafts all, so that a full disk changes none. Then publishes them in order, if `go_ahead`.
  virtual void write(const Files& files, const std::function<bool()>& go_ahead) = 0;

  // For a file that is made anew after a crash. A sync can take seconds on a busy disk.
  virtual void replace_unsynced(const std::string& path, const std::string& text) = 0;

  // A file, or a folder if it is empty. Returns whether anything went.
  virtual bool remove(const std::string& path) = 0;
  virtual void remove_tree(const std::string& folder) = 0;

  void replace(const std::string& path, const std::string& text) {
    if (read(path) != text) write({{path, text}}, [] { return true; });
  }
};

// A router may hold a million routes. meshd needs only its own and its BIRD's.
enum class WhichRoutes { All, Meshd };

// The other headers of this folder describe these.
struct Kernel {
  virtual ~Kernel() = default;
  virtual Network observe(WhichRoutes which) = 0;
  virtual std::optional<Interface> observe_interface(int index) = 0;
  virtual std::optional<Route> route_to(Ipv4 address) = 0;
  virtual bool has_changed() = 0;
  virtual void change(const NetworkChange& change, const Network& network) = 0;
  virtual std::optional<std::multiset<std::string>> observe_packet_rules() = 0;
  virtual void replace_packet_rules(const std::vector<PacketRule>& rules) = 0;
  virtual SegmentState observe_segments() = 0;
  virtual void change_segment(const SegmentChange& change) = 0;
  virtual void send_beacon(const SegmentDevice& device) = 0;
  virtual std::optional<int> interface_towards(const IpPrefix& address) = 0;
  virtual std::optional<IpPrefix> first_unanswered(const std::vector<IpPrefix>& addresses) = 0;
  virtual bool probe_by_arp(int interface_index, Ipv4 neighbour) = 0;
  virtual std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths) = 0;
  virtual void forget_stale_arp(int interface_index, Ipv4 neighbour) = 0;
  virtual void wake_nfs_rdma_clients(const std::set<Cidr>& networks) = 0;
  virtual std::unique_ptr<CableSocket> open_cable_socket(int interface_index) = 0;
  virtual std::unique_ptr<WaitingSocket> open_waiting_socket() = 0;
};

using Run = std::function<std::vector<std::string>(const Command&)>;  // As run_command.

struct System {
  Clock& clock;
  Disk& disk;
  Kernel& kernel;
  Run run;
};

const System& this_system();

bool comes_true(const System& system, const auto& condition, std::chrono::seconds within) {
  const Deadline deadline = system.clock.now() + within;
  while (!condition()) {
    if (system.clock.now() >= deadline) return false;
    system.clock.sleep(std::chrono::milliseconds(50));
  }
  return true;
}

}  // namespace mesh
