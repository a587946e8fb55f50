// Writes the pages of `meshctl report` for imaginary meshes into the current folder.
#include <fmt/format.h>

#include <fstream>

#include "mesh/meshctl/report/report.hpp"
#include "mesh/topology/topology.hpp"

namespace {

using namespace mesh;

constexpr std::int64_t kNow = 1'800'000'000;
constexpr const char* kHostile =
    "</p><script>alert(1)</script><img src=//x onerror=alert(1)>`\"'&amp;";

std::string ring_of(int hosts, const std::string& prefix) {
  std::string yaml = "links:\n";
  for (int i = 1; i <= hosts; ++i) {
    yaml += fmt::format("  - [{0}{1}:1, {0}{2}:2]\n", prefix, i, i % hosts + 1);
  }
  return yaml;
}

// The first link is down, and its traffic takes the links of `way_round`.
Judgement with_first_link_down(const Plan& plan, const std::vector<std::size_t>& way_round) {
  Judgement judgement{.file = "topology.yaml", .tested = true};
  judgement.hosts.resize(plan.hosts.size());
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    judgement.links.push_back({.state = LinkState::Up,
                               .rate = "56 Gb/sec (4X FDR)",
                               .traffic = Hop{i, plan.links[i].ends[1].host},
                               .loss = 0});
  }
  LinkStatus& first = judgement.links[0] = {.state = LinkState::Down, .flaps = 1};
  for (std::size_t host = 0; const std::size_t link : way_round) {
    host = plan.links[link].across_from(host);
    first.path.push_back({link, host});
  }
  first.traffic = first.path.front();
  judgement.faults.push_back(make_fault(Cause::Silent, {0, 0}, with<"address">("10.77.16.2"),
                                        with<"fix">("reseat the cable")));
  return judgement;
}

void write_sample(const std::string& name, const Plan& plan, const Judgement& judgement,
                  const std::vector<std::string>& problems = {}) {
  const std::int64_t hour_ago = (kNow - 3600) * 1000;
  const Histories histories{
      {0, {{EventKind::Silent, 1, hour_ago}}},
      {1, {{EventKind::Booted, 0, hour_ago - 900'000, hour_ago - 800'000, 1, 100'000}}}};
  std::ofstream{name + ".html"} << write_page(plan, judgement,
                                              {timeline(plan, histories), problems}, kNow);
}

void write_large_sample() {
  const Plan plan = read_topology(
      ring_of(25, "storage-node-") +
          "  - [storage-node-2:3, storage-node-20:3]\n  - [storage-node-5:3, storage-node-9:3]\n"
          "  - [storage-node-11:3, storage-node-12:3]\n",
      "");
  Judgement judgement = with_first_link_down(plan, {24, 23, 22, 21, 20, 19, 25});
  judgement.links[5].state = LinkState::Degraded;
  judgement.links[13].state = LinkState::Miswired;
  judgement.links[15] = {};
  judgement.drained = {.hosts = {7}, .link_ids = {10}};
  judgement.hosts[16] = judgement.faults.emplace_back(
      make_fault(Cause::Unreachable, {16}, with<"failure">(kHostile), with<"fix">(kHostile)));
  judgement.links[2].rate = kHostile;
  write_sample("twenty-five", plan, judgement, {kHostile});
}

}  // namespace

int main() {
  const Plan pair = read_topology("links: [[a:1, b:1], [a:2, b:2]]", "");
  write_sample("pair", pair, with_first_link_down(pair, {1}));
  const Plan triangle = read_topology(ring_of(3, "node"), "");
  write_sample("triangle", triangle, with_first_link_down(triangle, {2, 1}));
  const Plan four =
      read_topology(ring_of(4, "node") + "  - [node1:3, node3:3]\n  - [node2:3, node4:3]\n", "");
  write_sample("four", four, with_first_link_down(four, {4, 1}));
  write_large_sample();
}
