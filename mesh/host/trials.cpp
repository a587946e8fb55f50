#include "mesh/host/trials.hpp"

#include <algorithm>
#include <map>

#include "mesh/os/try_paths.hpp"
#include "mesh/routing/routes.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 2s;

class Trials {
 public:
  Trials(const System& system, const HostPlan& plan)
      : system_(system), plan_(plan), network_(system.kernel.observe(WhichRoutes::Meshd)) {
    for (const Attachment& cable : attachments(plan)) add_cable(cable);
    if (plan.mesh.routing == Routing::None) return;
    for (std::size_t host = 0; host < plan.mesh.hosts.size(); ++host) {
      if (host != plan.self && plan.mesh.hosts[host].address) add_route(plan.mesh.hosts[host]);
    }
    for (const Transit& transit : transits(plan)) {
      add_transit(transit, *plan.mesh.hosts[plan.self].address);
    }
    for (const Cidr guests : plan.mesh.hosts[plan.self].networks) add_network(guests);
  }

  std::vector<Trial> run() && {
    const std::vector<Reach> reaches =
        try_paths(*system_.kernel.open_waiting_socket(), paths_, kPatience);
    for (std::size_t i = 0; i < reaches.size(); ++i) trials_[i].reach = reaches[i];
    ask_silent_neighbours_by_arp();
    try_bulk();
    trials_.insert(trials_.end(), off_the_mesh_.begin(), off_the_mesh_.end());
    return std::move(trials_);
  }

 private:
  void add(Trial::Path kind, int link_id, const Host& to, const ProbePath& path) {
    trials_.push_back({kind, link_id, to.id, path.mtu});
    paths_.push_back(path);
  }

  void add_cable(const Attachment& cable) {
    const Interface* interface = network_.interface(cable.port);
    if (!interface) return;
    link_ids_[interface->index] = cable.link.id;
    if (!interface->carrier) return;
    const ProbePath path{.address = cable.far.address.address,
                         .source = cable.near.address.address,
                         .interface_index = interface->index,
                         .mtu = std::min(cable.wiring.mtu, interface->mtu)};
    cables_[cable.link.id] = path;
    add(Trial::Path::Cable, cable.link.id, plan_.mesh.hosts[cable.far.host], path);
  }

  void add_route(const Host& to) {
    const auto route = system_.kernel.route_to(*to.address);
    const Interface* interface = route ? network_.interface(route->interface_index) : nullptr;
    if (interface && route->source && link_ids_.contains(interface->index)) {
      const int mtu = route->mtu > 0 ? std::min(route->mtu, interface->mtu) : interface->mtu;
      const ProbePath path{.address = *to.address, .source = *route->source, .mtu = mtu};
      add(Trial::Path::Route, link_ids_.at(interface->index), to, path);
      return add_spread(to, path, route->table);
    }
    // Nothing is sent: whoever answered there would not be on the mesh.
    Trial& trial = off_the_mesh_.emplace_back(Trial{.path = Trial::Path::Route, .host_id = to.id});
    if (!interface) return;
    trial.interface = interface->name;
    trial.table = route->table;
    const auto rule = std::ranges::find(network_.rules, route->table, &RoutingRule::table);
    if (rule != network_.rules.end()) trial.priority = rule->priority;
  }

  // Where flows spread over several cables, one trial would meet only one of them, by chance.
  void add_spread(const Host& to, ProbePath path, std::uint32_t table) {
    for (const Route& route : network_.routes) {
      if (route.table != table || route.destination != Cidr{path.address}) continue;
      for (const NextHop& hop : route.spread) {
        const auto link = link_ids_.find(hop.interface_index);
        if (link == link_ids_.end() || !cables_.contains(link->second)) continue;
        path.interface_index = hop.interface_index;
        add(Trial::Path::Route, link->second, to, path);
      }
    }
  }

  void add_transit(const Transit& transit, Ipv4 source) {
    const int link_id = plan_.mesh.links[transit.link].id;
    if (!cables_.contains(link_id)) return;
    const ProbePath& cable = cables_.at(link_id);
    const Host& to = plan_.mesh.hosts[transit.host];
    add(Trial::Path::Transit, link_id, to,
        {*to.address, source, cable.interface_index, cable.address,
         std::min(cable.mtu, transit.mtu)});
  }

  // The host's own address there stands in for a guest.
  void add_network(Cidr guests) {
    const auto own = std::ranges::find_if(network_.addresses, [&](const InterfaceAddress& each) {
      return guests.contains(each.cidr.address);
    });
    if (own == network_.addresses.end()) return;
    const std::size_t first = trials_.size();
    for (std::size_t link = 0; link < plan_.mesh.links.size(); ++link) {
      const Link& cable = plan_.mesh.links[link];
      if (!cable.touches(plan_.self) || !carries_transit(plan_.mesh, cable)) continue;
      add_transit({link, cable.across_from(plan_.self), *smallest_mtu(plan_)}, own->cidr.address);
    }
    for (const Transit& transit : transits(plan_)) add_transit(transit, own->cidr.address);
    for (std::size_t i = first; i < trials_.size(); ++i) trials_[i].network = guests;
  }

  // A route's first cable is that of another trial.
  void try_bulk() {
    std::vector<Reach*> reaches;
    std::vector<ProbePath> paths;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      const Interface* const interface = network_.interface(paths_[i].interface_index);
      if (!interface || interface->mode || !trials_[i].reach.works()) continue;
      reaches.push_back(&trials_[i].reach);
      paths.push_back(paths_[i]);
    }
    const std::vector<bool> losses = system_.kernel.find_bulk_losses(paths);
    for (std::size_t i = 0; i < reaches.size(); ++i) reaches[i]->loses_bulk = losses[i];
  }

  // That tells a firewall from a dead cable.
  void ask_silent_neighbours_by_arp() {
    constexpr int kTries = 5;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      Reach& reach = trials_[i].reach;
      if (trials_[i].path != Trial::Path::Cable || reach.small) continue;
      const auto ask = [&] {
        return system_.kernel.probe_by_arp(paths_[i].interface_index, paths_[i].address);
      };
      ask();  // An old answer does not count.
      for (int tries = 0; tries < kTries && !reach.arp; ++tries) {
        system_.clock.sleep(100ms);
        reach.arp = ask();
      }
    }
  }

  const System& system_;
  const HostPlan& plan_;
  const Network network_;
  std::map<int, int> link_ids_;      // By interface index.
  std::map<int, ProbePath> cables_;  // Those with carrier, by link id.
  std::vector<Trial> trials_;
  std::vector<ProbePath> paths_;  // One for each of trials_.
  std::vector<Trial> off_the_mesh_;
};

}  // namespace

std::vector<Trial> try_traffic(const System& system, const HostPlan& plan) {
  return Trials{system, plan}.run();
}

}  // namespace mesh
