#include "mesh/os/system.hpp"

#include <unistd.h>

#include <list>
#include <thread>

#include "mesh/base/error.hpp"
#include "mesh/os/arp.hpp"
#include "mesh/os/bulk_probe.hpp"
#include "mesh/os/change.hpp"
#include "mesh/os/connect.hpp"
#include "mesh/os/files.hpp"
#include "mesh/os/nfs_clients.hpp"
#include "mesh/os/nftables.hpp"
#include "mesh/os/observe.hpp"
#include "mesh/os/packet_socket.hpp"
#include "mesh/os/vxlan.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

struct RealClock : Clock {
  Deadline now() override { return Deadline::clock::now(); }
  std::chrono::sys_seconds date() override {
    return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  }
  void sleep(std::chrono::milliseconds time) override { std::this_thread::sleep_for(time); }
};

struct RootDisk : Disk {
  std::optional<std::string> read(const std::string& path) override { return read_file(path); }
  bool exists(const std::string& path) override { return fs::exists(path); }
  std::vector<fs::path> list(const std::string& folder) override { return list_folder(folder); }
  void remove_tree(const std::string& folder) override { fs::remove_all(folder); }
  std::uintmax_t free_bytes(const std::string& folder) override { return fs::space(folder).free; }

  fs::path writable_target(const std::string& path) override {
    if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw_errno("cannot write " + path);
    return fs::weakly_canonical(path);
  }

  bool was_just_written(const std::string& path) override {
    std::error_code absent;
    const auto written = fs::last_write_time(path, absent);
    return !absent &&
           std::chrono::abs(std::chrono::file_clock::now() - written) < std::chrono::seconds(1);
  }

  void write(const Files& files, const std::function<bool()>& go_ahead) override {
    std::list<Draft> drafts;
    for (const auto& [path, text] : files) drafts.emplace_back(path, text);
    if (!go_ahead()) return;
    for (Draft& draft : drafts) draft.publish();
  }

  void replace_unsynced(const std::string& path, const std::string& text) override {
    if (read(path) != text) Draft{path, text, Sync::No}.publish();
  }

  bool remove(const std::string& path) override {
    return fs::is_directory(path) ? ::rmdir(path.c_str()) == 0 : fs::remove(path);
  }
};

class Linux : public Kernel {
  Network observe(WhichRoutes which) override { return observe_network(which); }
  std::optional<Interface> observe_interface(int index) override {
    return mesh::observe_interface(index);
  }
  std::optional<Route> route_to(Ipv4 address) override { return mesh::route_to(address); }
  bool has_changed() override { return (events_ ? *events_ : events_.emplace()).any(); }
  void change(const NetworkChange& change, const Network& network) override {
    make_change(change, network);
  }
  std::optional<std::multiset<std::string>> observe_packet_rules() override {
    return mesh::observe_packet_rules();
  }
  void replace_packet_rules(const std::vector<PacketRule>& rules) override {
    mesh::replace_packet_rules(rules);
  }
  SegmentState observe_segments() override { return mesh::observe_segments(); }
  void change_segment(const SegmentChange& change) override { make_segment_change(change); }
  void send_beacon(const SegmentDevice& device) override { mesh::send_beacon(device); }
  std::optional<int> interface_towards(const IpPrefix& address) override {
    return mesh::interface_towards(address);
  }
  std::optional<IpPrefix> first_unanswered(const std::vector<IpPrefix>& addresses) override {
    return mesh::first_unanswered(addresses);
  }
  bool probe_by_arp(int index, Ipv4 far) override { return mesh::probe_by_arp(index, far); }
  std::vector<bool> find_bulk_losses(const std::vector<ProbePath>& paths) override {
    return mesh::find_bulk_losses(paths);
  }
  void forget_stale_arp(int index, Ipv4 far) override { mesh::forget_stale_arp(index, far); }
  void wake_nfs_rdma_clients(const std::set<Cidr>& networks) override {
    mesh::wake_nfs_rdma_clients(networks);
  }
  std::unique_ptr<CableSocket> open_cable_socket(int index) override {
    return mesh::open_cable_socket(index);
  }
  std::unique_ptr<WaitingSocket> open_waiting_socket() override {
    return mesh::open_waiting_socket();
  }

  std::optional<NetworkEvents> events_;
};

}  // namespace

const System& this_system() {
  static RealClock clock;
  static RootDisk disk;
  static Linux kernel;
  static const System system{clock, disk, kernel, run_command};
  return system;
}

}  // namespace mesh
