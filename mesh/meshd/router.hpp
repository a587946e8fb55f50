// Watches the host's cables, shares their state with the other hosts, and chooses the next hops.
#pragma once

#include <list>
#include <optional>
#include <set>
#include <vector>

#include "mesh/meshd/adjacency.hpp"
#include "mesh/meshd/cable.hpp"
#include "mesh/meshd/rdma_hold_down.hpp"
#include "mesh/meshd/transit_check.hpp"
#include "mesh/model/drains.hpp"
#include "mesh/routing/tables.hpp"

namespace mesh {

// After any of the calls that feed it, call `decide`, and `confirm` once the kernel has the
// choices.
class Router {
 public:
  explicit Router(const System& system) : system_(system) {}

  // Keeps what it knows of the cables that stay. The plan must outlive this, or the next call.
  void follow(const HostPlan& plan, const Drained& drained, const Network& network);
  void see(const Network& network);  // Throws if it cannot listen on a cable.
  void hold(const std::set<PortId>& ports);
  void lack_rdma(const std::set<PortId>& ports);
  void leave() { is_leaving_ = true; }

  void reread_carriers();
  void read_news();
  void judge_probes();  // Those that are due. `decide` sends the next.

  // Passes on any news. Returns whether the choices have changed.
  bool decide();
  // `is_converged` is false while another program has yet to change its routes.
  void confirm(bool is_converged);

  Deadline next_probe() const;

  // A meshd that has just started first hears its neighbours out, and leaves all routes alone.
  bool is_listening() const { return is_listening_; }
  bool awaits_neighbours() const;
  // Whether this host and its neighbours have all acted on the latest state.
  bool is_settled() const;

  std::uint64_t view() const { return view_; }
  const MeshState& state() const { return state_; }
  const Choices& choices() const { return choices_; }
  const Graph& graph() const { return *graph_; }
  const Ways& ways() const { return ways_; }
  std::vector<LinkReport> reports();

 private:
  struct Port {
    PortId id;
    Cable cable;
    std::optional<Ipv4> neighbour;  // Its host address.
    bool is_managed = true;
    Adjacency adjacency;
    bool is_drained = false;
    bool is_held = false;
    bool is_due = false;  // For a probe.
    bool lacks_rdma = false;
    bool can_stand_in = false;
    RdmaHoldDown rdma;

    bool has_adjacency() const { return is_managed && cable.is_alive() && adjacency.is_up(); }
  };

  void receive(Port& port, bool with_urgent);
  void learn(HostState state, const Port* source);
  void publish_own_state();
  void take_up_view();
  bool choose();
  bool note_own_cables();
  bool has_way_to(Ipv4 host, std::optional<Ipv4> but_by = {}) const;
  bool carries_rdma(const Port& port) const;
  Word ask(Ipv4 neighbour, Ipv4 destination) const;
  bool needs_word(const Port& port) const;
  bool is_in_doubt(const Port& port) const;
  bool is_in_doubt() const;
  bool has_meshd(const Port& port) const;  // At its far end, unless that has said otherwise.
  void send_tests();
  void send_hellos();

  const System& system_;
  const HostPlan* plan_ = nullptr;
  std::list<Port> ports_;
  std::vector<Ipv4> neighbours_;
  std::set<Ipv4> destinations_;
  TransitCheck transit_check_;

  Ipv4 self_{};
  std::int64_t started_ = system_.clock.date().time_since_epoch().count();
  bool needs_words_ = true;  // A mesh that is too large for them is a tree, or is routed by BIRD.
  bool detours_rdma_ = false;
  bool is_drained_ = false;
  bool is_leaving_ = false;
  bool sends_tests_ = true;

  MeshState state_;
  std::uint64_t view_ = 0;
  bool must_renumber_ = true;   // This host's state, though it may be as it was.
  std::optional<Graph> graph_;  // With the next two, as of `progress_`.
  Ways ways_;
  std::vector<TransitTest> tests_;

  Choices choices_;
  Progress progress_;         // As the neighbours are told it.
  std::set<Ipv4> undecided_;  // The destinations whose next hops are not yet as the view asks.
  bool awaits_word_ = false;  // For one of those that can be reached.
  bool is_listening_ = false;
  Deadline listens_until_;

  Deadline next_probe_;
  Deadline next_retry_;
  Deadline next_tests_;
  Deadline next_loss_report_;
};

}  // namespace mesh
