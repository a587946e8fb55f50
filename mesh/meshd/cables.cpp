#include "mesh/meshd/cables.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace mesh {
namespace {

constexpr int kTicksForOspf =
    30;  // Until all hosts have heard from all of a dead host's neighbours.

// By the id of each cable that routes take.
std::map<int, Destination> far_hosts(const HostPlan& plan, const Drained& drained) {
  std::map<int, Destination> all;
  for (const Destination& destination : destinations(plan, drained)) {
    for (const Way& way : destination.ways) {
      if (way.next_host == destination.host) all[plan.mesh.links[way.link].id] = destination;
    }
  }
  return all;
}

}  // namespace

void Cables::follow(const HostPlan& plan, const Drained& drained, const Network& network) {
  std::map<int, Prober> fresh;
  std::set<int> planned;
  for (const Attachment& cable : attachments(plan)) {
    const int id = cable.link.id;
    planned.insert(id);
    if (!probers_.contains(id) || !probers_.at(id).probes(cable)) {
      fresh.try_emplace(id, system_, cable, network);
    }
  }
  const auto is_gone = [&](const auto& old) { return !planned.contains(old.first); };
  std::erase_if(probers_, is_gone);
  std::erase_if(scouts_, is_gone);
  std::erase_if(ticks_dead_, is_gone);
  fresh.merge(probers_);
  probers_ = std::move(fresh);
  far_hosts_ = far_hosts(plan, drained);
  drained_ = drained;
  std::erase_if(lookouts_, [&](const auto& old) { return !drained.link_ids.contains(old.first); });
  plan_ = plan;
}

void Cables::see(const Network& network) {
  for (auto& [id, prober] : probers_) prober.see(network);
}

void Cables::tick() {
  for (auto& [id, prober] : probers_) prober.tick(has_another_way(id));
  verdict_ = {.drained = drained_};
  for (auto& [id, prober] : probers_) {
    if (!prober.is_sick()) scouts_.erase(id);
    prober.shun(prober.is_sick() && has_better_path(id));
    // In connected mode a lossy cable is silent now and then, yet better than a dead detour.
    const bool is_last_resort =
        prober.limps() && scouts_.contains(id) && scouts_.at(id).finds_no_way();
    if ((prober.answers() || is_last_resort) && !prober.is_shunned()) {
      verdict_.trusted.insert(id);
    } else if (prober.report().health < LinkHealth::Settling) {
      verdict_.dead.insert(id);
    }
    int& ticks_dead = ticks_dead_[id];
    ticks_dead = verdict_.dead.contains(id) ? std::min(ticks_dead + 1, kTicksForOspf) : 0;
    if (ticks_dead > 0 && ticks_dead < kTicksForOspf) verdict_.lately_dead.insert(id);
    if (drained_.link_ids.contains(id) && !may_stay_drained(id)) {
      verdict_.drained.link_ids.erase(id);
    }
  }
}

void Cables::beat() {
  for (auto& [id, prober] : probers_) prober.beat();
}

void Cables::look() {
  for (auto& [id, prober] : probers_) prober.look();
}

bool Cables::is_waiting() const {
  return std::ranges::any_of(probers_, [](const auto& each) { return each.second.is_waiting(); });
}

void Cables::reread_carriers() {
  for (auto& [id, prober] : probers_) prober.reread_interface();
}

void Cables::take_notice(const Notice& notice) {
  const int id = notice.link_id;
  if (far_hosts_.contains(id) && route_across(id).address == notice.from) {
    probers_.at(id).take_warning();
  }
}

void Cables::give_notice(int link_id) {
  if (has_another_way(link_id)) probers_.at(link_id).give_notice(route_across(link_id));
}

Trust Cables::wary_verdict() const {
  Trust wary = verdict_;
  for (const auto& [id, prober] : probers_) {
    if (!prober.is_suspect() || wary.trusted.erase(id) == 0) continue;
    wary.dead.insert(id);
    wary.lately_dead.insert(id);
  }
  return wary;
}

std::vector<LinkReport> Cables::reports() const {
  std::vector<LinkReport> all;
  all.reserve(probers_.size());
  for (const auto& [id, prober] : probers_) all.push_back(prober.report());
  return all;
}

// To the host at that cable's far end, as far as this host can tell.
bool Cables::has_another_way(int link_id) const {
  if (!far_hosts_.contains(link_id)) return false;
  const auto serves = [&](int id) { return id != link_id && probers_.at(id).answers(); };
  if (plan_.mesh.routing == Routing::Bird) {
    return std::ranges::any_of(far_hosts_, [&](const auto& far) { return serves(far.first); });
  }
  return std::ranges::any_of(far_hosts_.at(link_id).ways,
                             [&](const Way& way) { return serves(plan_.mesh.links[way.link].id); });
}

// Than a sick cable. It is asked once each tick, and keeps that cable's scout going.
bool Cables::has_better_path(int link_id) {
  if (!far_hosts_.contains(link_id)) return false;
  const Prober& cable = probers_.at(link_id);
  ProbePath path = route_across(link_id);
  for (const Way& way : far_hosts_.at(link_id).ways) {
    const Prober& other = probers_.at(plan_.mesh.links[way.link].id);
    if (&other == &cable || !other.answers() || other.is_shunned()) continue;
    if (!way.detour()) {
      if (!other.is_sick()) return true;
      if (is_better(other.sickness().harm(), cable.sickness(), cable.is_shunned())) return true;
      continue;
    }
    path.interface_index = other.path().interface_index;
    path.via = other.path().address;
    path.mtu = way.mtu;
    return scout(link_id).recommends(path, cable.sickness(), cable.is_shunned());
  }
  if (plan_.mesh.routing == Routing::Bird) {
    path.mtu = *smallest_mtu(plan_);
    return scout(link_id).tolerates(path, cable.sickness());
  }
  scouts_.erase(link_id);
  return false;
}

// Not if its traffic would go by a detour that leads nowhere. OSPF finds that out by itself.
bool Cables::may_stay_drained(int link_id) {
  if (!far_hosts_.contains(link_id)) return true;
  for (const Way& way : far_hosts_.at(link_id).ways) {
    const int id = plan_.mesh.links[way.link].id;
    const Prober& other = probers_.at(id);
    if (drained_.link_ids.contains(id) || !other.answers() || other.is_shunned()) continue;
    if (!way.detour()) break;
    ProbePath path = route_across(link_id);
    path.interface_index = other.path().interface_index;
    path.via = other.path().address;
    return lookouts_.try_emplace(link_id, system_.kernel).first->second.finds_a_way(path);
  }
  lookouts_.erase(link_id);
  return true;
}

Scout& Cables::scout(int link_id) {
  if (!scouts_.contains(link_id)) scouts_.emplace(link_id, system_.kernel.open_probe_socket());
  return scouts_.at(link_id);
}

// From this host's address to that of the host at the cable's far end, as the routes have it.
ProbePath Cables::route_across(int link_id) const {
  return {.address = far_hosts_.at(link_id).addresses.front(),
          .source = *plan_.mesh.hosts[plan_.self].address};
}

}  // namespace mesh
