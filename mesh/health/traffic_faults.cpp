// Who is to blame for the failed trials that no fault of a cable or of a set-up explains.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mesh/base/text.hpp"
#include "mesh/health/firewall_advice.hpp"
#include "mesh/health/symptoms.hpp"
#include "mesh/model/network.hpp"

namespace mesh::health {
namespace {

using enum Cause;
using Hosts = std::set<std::size_t>;

std::string what_diverts(const Trial& trial) {
  if (trial.table == RT_TABLE_MAIN) return "a route that is not the mesh's";
  return fmt::format("its rule {}, by table {},", trial.priority, trial.table);
}

std::string how_to_undivert(const Passage& passage, const Trial& trial) {
  if (trial.table == RT_TABLE_MAIN) return "find that route with `ip route`, and delete it";
  std::string commands;
  for (const Cidr network : passage.networks) {
    commands += fmt::format("{}ip route add throw {} table {}", commands.empty() ? "" : "; ",
                            to_string(network), trial.table);
  }
  return fmt::format(
      "have the program that owns that table leave the mesh's networks alone; until the next boot, "
      "run `{}`",
      commands);
}

class Blame {
 public:
  explicit Blame(Inquiry& inquiry)
      : inquiry_(inquiry), plan_(inquiry.plan), paths_(inquiry), open_(find_symptoms(paths_)) {}

  // Each step explains some symptoms, so that those left over point to another cause.
  void apportion() {
    blame_offloads();
    blame_diversions();
    explain();
    blame_unsteady_cables();
    excuse_unmanaged_hosts();
    blame_missing_routes();
    blame_unmanaged_hosts(true);
    blame_firewalls();
    explain();
    blame_middles();
    explain();
    blame_unmanaged_hosts(false);
    for (const Symptom& symptom : open_) inquiry_.report(as_fault(plan_, symptom));
  }

 private:
  // `cause_of` gives the fault that a symptom goes under, or null to leave it open.
  void settle(const auto& cause_of) {
    std::vector<Symptom> left;
    for (const Symptom& symptom : open_) {
      Fault* const cause = cause_of(symptom);
      if (!cause) left.push_back(symptom);
      // That a broken cable fails its own trial, and is of no use to a detour, goes without saying.
      if (!cause || (symptom.kind() != Trial::Path::Route && cause->place.link)) continue;
      add_consequence(*cause, as_fault(plan_, symptom));
    }
    open_ = std::move(left);
  }

  void explain() {
    settle([&](const Symptom& symptom) { return find_explanation(inquiry_, symptom); });
  }

  Fault* fault_of(Cause cause, std::size_t host) {
    return inquiry_.find(
        [&](const Fault& fault) { return fault.cause == cause && fault.place.host == host; });
  }

  // Once it is cut up, bulk is no more than single packets. So only its sender can be at fault.
  void blame_offloads() {
    for (const auto& [from, to, trial, first_link] : paths_.journeys()) {
      if (!trial->reach.loses_bulk) continue;
      for (const End& end : inquiry_.ends_on[from]) {
        if (end.place.link != first_link || !end.port.interface) continue;
        inquiry_.report(LosesBulk, {from}, with<"interface">(shell_word(end.port.interface->name)));
      }
    }
  }

  // A host that is not as planned has no routes of ours for another's to outrank.
  void blame_diversions() {
    for (const Symptom& symptom : open_) {
      const auto& [from, to, trial, first_link] = symptom.journey;
      const auto is_its_set_up = [&, host = from](const Fault& fault) {
        return fault.place.host == host && harm_of(fault) == Harm::Setup;
      };
      if (trial->interface.empty() || fault_of(Diverted, from)) continue;
      if (trial->table == RT_TABLE_MAIN && inquiry_.find(is_its_set_up)) continue;
      inquiry_.report(Diverted, {from}, with<"culprit">(what_diverts(*trial)),
                      with<"interface">(trial->interface),
                      with<"fix">(how_to_undivert(passage_through(inquiry_, from), *trial)));
    }
  }

  // meshd needs some seconds to tell loss from a firewall. Until then, only evidence blames one.
  void blame_unsteady_cables() {
    settle([&](const Symptom& symptom) -> Fault* {
      const auto& [from, to, trial, first_link] = symptom.journey;
      if (trial->reach.stopped_here || filters(from) == true || filters(to) == true) return nullptr;
      return inquiry_.find([&](const Fault& fault) {
        return is_one_of(fault, {Unsteady, Recovering}) &&
               symptom.path.links.contains(*fault.place.link);
      });
    });
  }

  // Some systems never refuse a connection aloud, whatever they let in.
  void excuse_unmanaged_hosts() {
    std::erase_if(open_, [&](const Symptom& symptom) {
      const Host& to = plan_.hosts[symptom.journey.to];
      if (to.managed() || symptom.lack != NoTcp || symptom.journey.trial->reach.stopped_here) {
        return false;
      }
      inquiry_.report(TcpUntested, {.host = symptom.journey.from, .peer = symptom.journey.to});
      return true;
    });
  }

  // Nobody can ask such a host for its routes. A neighbour that hears it on their cable, and not at
  // its address, shows that they are wrong. Another host does so only if nothing else is amiss.
  void blame_unmanaged_hosts(bool by_neighbours) {
    settle([&](const Symptom& symptom) -> Fault* {
      const Journey& journey = symptom.journey;
      const Host& to = plan_.hosts[journey.to];
      if (to.managed() || !to.address || symptom.kind() == Trial::Path::Cable ||
          symptom.lack != NoAnswer) {
        return nullptr;
      }
      const auto hears_it = [&](const Journey& other) {
        return other.trial->path == Trial::Path::Cable && other.to == journey.to &&
               other.trial->reach.small &&
               (!by_neighbours || other.first_link == journey.first_link);
      };
      if (std::ranges::none_of(paths_.journeys(), hears_it)) return nullptr;
      if (Fault* known = fault_of(NoWayBack, journey.to)) return known;
      return &inquiry_.report(NoWayBack, {journey.to}, with<"address">(to_string(*to.address)));
    });
  }

  // Blames as few hosts as will do: first any that is the only suspect, then whichever is suspected
  // most often. `blame` makes a host's fault from its first symptom.
  void blame_fewest(const auto& suspects_of, const auto& blame) {
    while (true) {
      std::map<std::size_t, std::pair<bool, int>> guilt;
      for (const Symptom& symptom : open_) {
        const Hosts suspects = suspects_of(symptom);
        for (const std::size_t host : suspects) {
          guilt[host].first |= suspects.size() == 1;
          ++guilt[host].second;
        }
      }
      if (guilt.empty()) return;
      const std::size_t culprit =
          std::ranges::max_element(guilt, {}, [](const auto& each) { return each.second; })->first;
      Fault* fault = nullptr;
      settle([&](const Symptom& symptom) -> Fault* {
        if (!suspects_of(symptom).contains(culprit)) return nullptr;
        return fault ? fault : fault = &blame(culprit, symptom);
      });
    }
  }

  bool runs_bird(std::size_t host) const {
    const auto& facts = inquiry_.answers[host].facts;
    return facts && facts->plan && facts->plan->mesh.routing == Routing::Bird;
  }

  // Static routes are a host's own. With OSPF, either end may be the one that is not heard.
  void blame_missing_routes() {
    const bool all_were_asked =
        std::cmp_equal(std::ranges::count(inquiry_.in_step, true), count_managed(plan_));
    const auto suspects_of = [&](const Symptom& symptom) -> Hosts {
      const auto& dead_end = symptom.path.dead_end;
      if (!dead_end || !symptom.is_total()) return {};
      if (!runs_bird(dead_end->from)) return {dead_end->from};
      return all_were_asked ? Hosts{dead_end->from, dead_end->to} : Hosts{};
    };
    blame_fewest(suspects_of, [&](std::size_t host, const Symptom&) -> Fault& {
      return inquiry_.report(
          Unrouted, {host},
          with<"also">(runs_bird(host) ? ", and let its firewall pass OSPF and BFD" : ""));
    });
  }

  std::optional<bool> filters(std::size_t host) const {
    const auto& evidence = inquiry_.answers[host].evidence;
    if (!evidence || !evidence->root) return std::nullopt;
    const Firewall& firewall = evidence->firewall;
    if (firewall.is_partly_read && !firewall.filters_input) return std::nullopt;
    return firewall.filters_input;
  }

  // For a trial that no host had to forward. Nobody, if it cannot be told from this one alone.
  std::optional<std::size_t> firewall_behind(const Symptom& symptom) const {
    const auto& [from, to, trial, first_link] = symptom.journey;
    if (trial->reach.stopped_here) return from;
    const Trial* back = paths_.way_back(symptom.journey);
    if (back && (back->reach.stopped_here || !lacks(back->reach, symptom.lack))) return to;
    // A firewall that keeps no state also drops the answers to its own host's probes.
    if (filters(to) == true && filters(from) != true) return to;
    if (filters(from) == false && filters(to) != false) return to;
    if (filters(from) == true && filters(to) == false) return from;
    if (admits_through(from, to) != admits_through(to, from)) {
      return admits_through(from, to) ? to : from;
    }
    return std::nullopt;
  }

  // Whether a third host's packets get in by the host's cable from that neighbour.
  bool admits_through(std::size_t host, std::size_t neighbour) const {
    if (paths_.hops(neighbour, host).size() > 1) return false;
    return std::ranges::any_of(paths_.journeys(), [&](const Journey& journey) {
      return journey.trial->path == Trial::Path::Transit && journey.to == host &&
             journey.trial->reach.works() &&
             plan_.links[*journey.first_link].across_from(journey.from) == neighbour;
    });
  }

  bool has_trouble_with_another(std::size_t host, std::size_t than) const {
    return std::ranges::any_of(open_, [&](const Symptom& other) {
      return is_one_hop(other) && other.journey.from == host && other.journey.to != than;
    });
  }

  static bool is_one_hop(const Symptom& symptom) {
    return symptom.path.turns.empty() && symptom.lack != NoRoute &&
           (symptom.kind() == Trial::Path::Cable || !symptom.path.dead_end);
  }

  Fault* blame_firewall(std::size_t host, const Symptom& symptom) {
    if (Fault* known = fault_of(FirewallDrops, host)) return known;
    return &inquiry_.report(FirewallDrops, {host}, with<"traffic">(what_is_stopped(symptom)),
                            with<"fix">(firewall_advice(inquiry_, host, how_to_admit)));
  }

  void blame_firewalls() {
    settle([&](const Symptom& symptom) -> Fault* {
      const auto host = is_one_hop(symptom) ? firewall_behind(symptom) : std::nullopt;
      return host ? blame_firewall(*host, symptom) : nullptr;
    });
    settle([&](const Symptom& symptom) -> Fault* {
      if (!is_one_hop(symptom)) return nullptr;
      Fault* const known = fault_of(FirewallDrops, symptom.journey.to);
      return known ? known : fault_of(FirewallDrops, symptom.journey.from);
    });
    settle([&](const Symptom& symptom) -> Fault* {
      if (!is_one_hop(symptom)) return nullptr;
      // Both ends filter, and no third host clears either.
      if (filters(symptom.journey.to) == true) return blame_firewall(symptom.journey.to, symptom);
      const auto [one, other] = std::minmax(symptom.journey.from, symptom.journey.to);
      if (Fault* known = fault_of(FirewallDrops, one)) return known;
      if (Fault* known = fault_of(FirewallDrops, other)) return known;
      const bool one_is_odd = has_trouble_with_another(one, other);
      if (symptom.path.is_known && paths_.way_back(symptom.journey) &&
          one_is_odd != has_trouble_with_another(other, one)) {
        return blame_firewall(one_is_odd ? one : other, symptom);
      }
      return &inquiry_.report(FirewallAtEitherEnd, {.host = one, .peer = other},
                              with<"traffic">(what_is_stopped(symptom)));
    });
  }

  // A host is in the clear if a trial that worked took the same turn there.
  void blame_middles() {
    if (open_.empty()) return;
    std::set<Turn> proven;
    for (const Journey& journey : paths_.journeys()) {
      if (journey.trial->reach.works()) proven.merge(paths_.trace(journey).turns);
    }
    const auto suspects_of = [&](const Symptom& symptom) {
      Hosts unproven;
      for (const Turn& turn : symptom.path.is_known ? symptom.path.turns : std::set<Turn>{}) {
        if (!proven.contains(turn)) unproven.insert(turn.host);
      }
      return unproven;
    };
    blame_fewest(suspects_of, [&](std::size_t host, const Symptom& symptom) -> Fault& {
      return inquiry_.report(TransitBlocked, {host}, with<"traffic">(what_is_stopped(symptom)),
                             with<"fix">(firewall_advice(inquiry_, host, how_to_forward)));
    });
  }

  Inquiry& inquiry_;
  const Plan& plan_;
  const Paths paths_;
  std::vector<Symptom> open_;
};

}  // namespace

void check_traffic(Inquiry& inquiry) { Blame{inquiry}.apportion(); }

}  // namespace mesh::health
