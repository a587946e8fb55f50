// What keeps the guests behind a host off the mesh. Each host has tried the paths around it from
// its own address among them.
#include "mesh/health/firewall_advice.hpp"
#include "mesh/health/inquiry.hpp"

namespace mesh::health {
namespace {

using enum Cause;

std::optional<std::size_t> index_of(int id, const auto& all) {
  const auto found = std::ranges::find_if(all, [&](const auto& each) { return each.id == id; });
  return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
}

void check_network_trial(Inquiry& inquiry, std::size_t host, const Trial& trial) {
  const Plan& plan = inquiry.plan;
  const auto link = index_of(trial.link_id, plan.links);
  const auto to = index_of(trial.host_id, plan.hosts);
  if (!link || !to || !plan.links[*link].touches(host)) return;
  const auto any_works = [&](const auto& test) {
    return std::ranges::any_of(*inquiry.answers[host].facts->trials, [&](const Trial& other) {
      return other.host_id == trial.host_id && other.reach.works() && test(other);
    });
  };
  // Or else whatever stops the host's own packets explains it.
  if (!any_works([&](const Trial& own) { return !own.network && own.link_id == trial.link_id; })) {
    return;
  }
  const std::string network = to_string(*trial.network);
  const std::size_t middle = plan.links[*link].across_from(host);
  if (!any_works([&](const Trial& other) { return other.network == trial.network; })) {
    inquiry.report(NetworkUnanswered, {.host = host, .peer = to}, with<"network">(network),
                   with<"fix">(firewall_advice(inquiry, *to, how_to_admit)));
  } else if (middle != to) {
    inquiry.report(TransitBlocked, {middle}, with<"traffic">("the packets of " + network),
                   with<"fix">(firewall_advice(inquiry, middle, how_to_forward)));
  }
}

}  // namespace

void check_networks(Inquiry& inquiry, std::size_t host) {
  const auto& facts = inquiry.answers[host].facts;
  if (!facts) return;
  for (const std::string& interface : facts->unforwarded) {
    inquiry.report(NetworkUnforwarded, {host}, with<"interface">(interface));
  }
  if (!inquiry.in_step[host] || !facts->trials) return;
  for (const Trial& trial : *facts->trials) {
    if (trial.network && !trial.reach.works()) check_network_trial(inquiry, host, trial);
  }
}

}  // namespace mesh::health
