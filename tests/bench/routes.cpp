// Prints how many routes and rules meshd makes on meshes of several shapes and sizes, and how long
// it takes to work them out.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "tests/unit/network/model.hpp"

namespace {

using namespace mesh;

// With `chord`, each host also has a cable to the one that is so many places further on.
HostPlan ring(std::size_t hosts, std::size_t chord = 0) {
  std::vector<model::Cable> cables;
  for (std::size_t host = 0; host < hosts; ++host) {
    cables.push_back({host, (host + 1) % hosts});
    if (chord > 0) cables.push_back({host, (host + chord) % hosts});
  }
  return model::plan_of(hosts, cables, Routing::Bird);
}

// The hardest shape for escapes: long paths, and no ring.
HostPlan ring_with_a_spur(std::size_t hosts) {
  std::vector<model::Cable> cables;
  for (std::size_t host = 0; host + 1 < hosts; ++host) {
    cables.push_back({host, (host + 1) % (hosts - 1)});
  }
  cables.push_back({hosts / 2, hosts - 1});
  return model::plan_of(hosts, cables, Routing::Bird);
}

double median_milliseconds(const auto& work) {
  std::vector<double> times;
  for (int trial = 0; trial < 5; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::ranges::sort(times);
  return times[2];
}

void add_bird_routes(const HostPlan& plan, const LocalRepair& repair, model::Machine& host) {
  for (const Escape& escape : repair.escapes) {
    const auto link = std::ranges::find_if(plan.mesh.links, [&](const Link& each) {
      return each.touches(plan.self) && each.touches(escape.parent);
    });
    const Route route{.table = kBirdTable,
                      .destination = {*plan.mesh.hosts[escape.destination].address},
                      .protocol = RTPROT_BIRD,
                      .interface_index = model::interface_of(*link)};
    host.change(change::Add<Route>{route}, host.network);
  }
}

void measure(std::string_view shape, const HostPlan& plan) {
  LocalRepair repair;
  const double planning = median_milliseconds([&] { repair = plan_local_repair(plan); });
  model::Machine host{plan};
  host.follow(plan);
  add_bird_routes(plan, repair, host);

  Trust trust{model::all_links(plan)};
  const DesiredNetwork whole = desired_network(plan, repair, host.network, trust);
  trust.dead.insert(trust.trusted.extract(1));
  DesiredNetwork failed;
  const double turning =
      median_milliseconds([&] { failed = desired_network(plan, repair, host.network, trust); });
  fmt::print("{:<18}{:>6}{:>8}{:>7}{:>8}{:>7}{:>10.2f}{:>10.2f}\n", shape, plan.mesh.hosts.size(),
             whole.routes.size() + whole.hints.size(), whole.rules.size(),
             failed.routes.size() + failed.hints.size(), failed.rules.size(), planning, turning);
}

}  // namespace

int main() {
  fmt::print("{:24}{:>15}{:>15}{:>20}\n", "", "all is well", "a cable dead", "ms for each");
  fmt::print("{:<18}{:>6}{:>8}{:>7}{:>8}{:>7}{:>10}{:>10}\n", "shape", "hosts", "routes", "rules",
             "routes", "rules", "plan", "failure");
  for (const auto& [hosts, chord] : {std::pair{25U, 5U}, std::pair{250U, 16U}}) {
    measure("ring", ring(hosts));
    measure("four cables each", ring(hosts, chord));
    measure("ring with a spur", ring_with_a_spur(hosts));
  }
}
