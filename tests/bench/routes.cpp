// Prints what meshd installs on one host of several shapes and sizes, and what it costs that host
// when one of its own cables dies.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "mesh/protocol/hello.hpp"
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
  return model::plan_of(hosts, cables);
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

void measure(std::string_view shape, const HostPlan& plan) {
  model::Machine host{plan};
  host.follow(plan);
  std::set<int> trusted = model::all_links(plan);
  trusted.erase(1);
  const MeshState state = model::state_of(plan, trusted, {1});
  std::size_t changes = 0;
  const double time = median_milliseconds([&] {
    const auto routes = desired_routes(plan, host.network, model::choices_in(state, plan));
    changes = route_changes(routes, host.network).size();
  });
  fmt::print("{:<18}{:>6}{:>8}{:>7}{:>9}{:>8.2f}{:>12}\n", shape, plan.mesh.hosts.size(),
             host.network.routes.size() + host.network.hints.size(), host.network.rules.size(),
             changes, time, encoded_size(state.begin()->second));
}

}  // namespace

int main() try {
  fmt::print("{:<18}{:>6}{:>8}{:>7}{:>9}{:>8}{:>12}\n", "shape", "hosts", "routes", "rules",
             "changes", "ms", "news, bytes");
  for (const auto& [hosts, chord] : {std::pair{8U, 3U}, std::pair{64U, 8U}}) {
    measure("ring", ring(hosts));
    measure("four cables each", ring(hosts, chord));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
