#include "mesh/health/inquiry.hpp"

#include "mesh/media/resolve.hpp"

namespace mesh::health {
namespace {

template <typename Value>
const Value* first_of(const std::vector<Value>& all, const auto& test) {
  const auto found = std::ranges::find_if(all, test);
  return found == all.end() ? nullptr : &*found;
}

bool is_same(const Fault& one, const Fault& other) {
  return one.cause == other.cause && one.place == other.place && one.details == other.details;
}

// In another plan, the same id may stand for another cable.
bool knows_link_by_id(const End& end) {
  const auto& plan = end.host.facts->plan;
  return plan && std::ranges::any_of(attachments(*plan), [&](const Attachment& cable) {
           return cable.link.id == end.link->id && cable.port == end.port.id();
         });
}

}  // namespace

const PortEvidence* End::evidence() const {
  if (!host.evidence) return nullptr;
  return first_of(host.evidence->ports, [name = device_port(port)](const PortEvidence& each) {
    return each.name == name;
  });
}

const LinkReport* End::report() const {
  if (!link || !host.facts->meshd || !(in_step || knows_link_by_id(*this))) return nullptr;
  return host.facts->meshd->link(link->id);
}

const Trial* End::trial() const {
  if (!link || !in_step || !host.facts->trials) return nullptr;
  return first_of(*host.facts->trials, [&](const Trial& each) {
    return each.path == Trial::Path::Cable && each.link_id == link->id;
  });
}

const MediumChecks& checks_for(const End& end) {
  return *visit_medium(
      end.link ? end.link->medium : Medium{}, [](const InfiniBand&) { return &kInfinibandChecks; },
      [](const Ethernet&) { return &kEthernetChecks; });
}

Fault& Inquiry::report(const Fault& fault) {
  Fault* const same = find([&](const Fault& other) { return is_same(fault, other); });
  return same ? *same : faults.emplace_back(fault);
}

void add_consequence(Fault& cause, const Fault& consequence) {
  cause.severity = std::min(cause.severity, consequence.severity);
  const auto add = [&](const Fault& fault) {
    const auto repeats = [&](const Fault& other) { return is_same(fault, other); };
    if (std::ranges::any_of(cause.consequences, repeats)) return;
    cause.consequences.push_back({fault.cause, fault.severity, fault.place, fault.details});
  };
  add(consequence);
  std::ranges::for_each(consequence.consequences, add);
}

}  // namespace mesh::health
