// One cause, one finding: which faults only follow from another.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

// A host that cannot be asked, and none of whose cables works, is most likely off.
bool is_dark(const Plan& plan, std::size_t host, const std::deque<Fault>& faults) {
  std::set<std::size_t> dark_links;
  std::set<std::size_t> unasked;
  for (const Fault& fault : faults) {
    if (harms_link(fault) && harm_of(fault) == Harm::Down) dark_links.insert(*fault.place.link);
    if (is_one_of(fault, {Unreachable, Unheard, NeverHeard})) unasked.insert(fault.place.host);
  }
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    if (!link.touches(host) || dark_links.contains(i)) continue;
    const std::size_t far = link.across_from(host);
    if (plan.hosts[far].managed() && !unasked.contains(far)) return false;
  }
  return true;
}

bool explains(const Plan& plan, const Fault& cause, const Fault& effect,
              const std::deque<Fault>& all) {
  const std::size_t host = cause.place.host;
  const bool same_host = effect.place.host == host;
  const bool on_its_cable = effect.place.link && plan.links[*effect.place.link].touches(host);
  if (cause.severity == Severity::Info) return false;
  if (cause.cause == effect.cause) {
    return same_host &&
           is_one_of(cause, {NoPorts, NoUmad, NoIpoib, Miswired, Swapped, ForwardingOff});
  }
  if (meaning_of(cause.cause).depth >= meaning_of(effect.cause).depth) return false;
  if (harm_of(cause) == Harm::Setup && on_its_cable && effect.cause == Unsteady) return true;
  switch (cause.cause) {
    case Unreachable:
    case Unheard:
      return on_its_cable && is_one_of(effect, {Absent, NoLink, Mute, Silent, SaidDead}) &&
             is_dark(plan, host, all);
    case NoCard:
    case CardInGuest:
    case NoDriver:
    case NoInfinibandDriver:
    case EthernetPort:
    case InfinibandPort: return same_host && is_one_of(effect, {NoPorts, NoSuchPort, PortGone});
    case SharedSubnet: return same_host && effect.cause == Overlap;
    case NoUmad: return same_host && effect.cause == NoIpoib;
    case SmPortHeld:
      return effect.place.link == cause.place.link && effect.cause == StuckInInit &&
             (effect.place.link || effect.place == cause.place);
    case NoMaster:
    case SaFails:
      return effect.place.link == cause.place.link &&
             is_one_of(effect, {NoCarrier, Silent, Unsteady});
    case Mute:
    case Lossy:
    case Recovering:
      return effect.place.link == cause.place.link && is_one_of(effect, {LinkErrors, Flaps}) &&
             effect.place.link;
    case TransitBlocked: return same_host && effect.cause == DropPolicy;
    case Unrouted: return same_host && effect.cause == Overlap;
    case Diverted:
      return (same_host && effect.cause == Overlap) || (on_its_cable && effect.cause == Unsteady);
    case FirewallDrops:
    case FirewallAtEitherEnd: return on_its_cable && effect.cause == Unsteady;
    default:
      return harm_of(cause) == Harm::Setup && same_host &&
             is_one_of(effect, {NotApplied, Unwatched, ForwardingOff, SetDown, NoCarrier});
  }
}

}  // namespace

std::vector<Fault> gather_consequences(const Plan& plan, const std::deque<Fault>& found) {
  std::multimap<std::tuple<Depth, Cause, std::size_t>, const Fault*> deepest_first;
  for (const Fault& fault : found) {
    deepest_first.insert({{meaning_of(fault.cause).depth, fault.cause, fault.place.host}, &fault});
  }

  std::vector<Fault> roots;
  for (const auto& entry : deepest_first) {
    const Fault* const fault = entry.second;
    const auto root = std::ranges::find_if(
        roots, [&](const Fault& cause) { return explains(plan, cause, *fault, found); });
    if (root == roots.end()) {
      roots.push_back(*fault);
    } else {
      add_consequence(*root, *fault);
    }
  }
  std::vector<Fault> gravest_first;  // Clang rejects libstdc++ 12's stable_sort.
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Info}) {
    std::ranges::copy_if(roots, std::back_inserter(gravest_first),
                         [&](const Fault& fault) { return fault.severity == severity; });
  }
  return gravest_first;
}

}  // namespace mesh::health
