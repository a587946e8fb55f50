// Observes, compares and changes, until the host is as desired or nothing more can be done.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/network/backoff.hpp"
#include "mesh/network/changes.hpp"
#include "mesh/network/segments.hpp"
#include "mesh/os/system.hpp"

namespace mesh {

// Empty before the first apply. Throws Error if it cannot be read.
Ledger read_ledger(Disk& disk);

struct Repairs {
  std::vector<std::string> made;  // But for routes, which are too many to name.
  int routes_changed = 0;
  std::vector<std::string> problems;  // What is left, each with its cause.
};

class Reconciler {
 public:
  using Observe = std::function<Network()>;
  using Desire = std::function<DesiredNetwork(const Network&)>;

  explicit Reconciler(const System& system) : system_(system) {}

  // Returns the network as it leaves it. Throws, having changed nothing, if the ledger is
  // from a newer release.
  Network reconcile(const Observe& observe, const Desire& desire, Repairs& repairs);

  // Moves the traffic at once, trusting that the network is still as it was `seen`, which it keeps
  // up to date. It leaves whatever fails to the next `reconcile`.
  void reroute(const std::vector<Route>& desired, Network& seen);

  // Returns whether they are in force.
  bool reconcile_packet_rules(const std::vector<PacketRule>& rules, Repairs& repairs);

  // Returns them as it leaves them.
  SegmentState reconcile_segments(const DesiredSegments& desired, Repairs& repairs);

  // An empty block removes the one that is there.
  void reconcile_hosts_file(std::string_view block, Repairs& repairs);

  // Makes a repair outside the kernel, at the pace of the others. Returns whether it was made.
  bool repair(const std::string& what, bool routine, const std::function<void()>& make,
              Repairs& repairs);

  void forgive() { backoff_.forgive(); }

 private:
  bool make_changes(const std::vector<NetworkChange>& changes, const Network& network,
                    std::map<std::string, bool>& tried, Repairs& repairs);
  bool attempt(const std::string& what, bool routine, const std::function<void()>& make);
  void record(Ledger ledger);

  const System& system_;
  Backoff backoff_;
  // Interfaces, with the MTU to which IPoIB has cut ours. It raises that by itself when it can, and
  // setting it again would rebuild an mlx5 card's queues each time.
  std::set<std::pair<int, int>> clamped_;
  std::optional<Ledger> ledger_;  // As on disk.
  std::string ledger_failure_;
};

// Undoes all that meshd and its BIRD did, both of which must have stopped. It needs no plan, and
// may be repeated. Does all that it can, then throws Error if anything is left.
void tear_down(const System& system);

}  // namespace mesh
