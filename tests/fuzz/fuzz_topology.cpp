// Any bytes give a printable refusal, or a plan that survives being stored and sent to a host.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "mesh/meshctl/json_output.hpp"
#include "mesh/meshctl/plan.hpp"
#include "mesh/model/host_plan.hpp"
#include "mesh/protocol/plan_file.hpp"
#include "mesh/topology/topology.hpp"

namespace {

void require_printable(std::string_view text) {
  const auto harmless = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  if (!std::ranges::all_of(text, harmless)) std::abort();
}

mesh::HostPlan for_first_managed_host(const mesh::Plan& plan) {
  mesh::HostPlan host_plan{.mesh = plan, .digest = "0123456789abcdef"};
  while (!plan.hosts[host_plan.self].managed()) ++host_plan.self;
  for (std::uint64_t i = 0; i < plan.links.size(); ++i) {
    mesh::Wiring& wiring = host_plan.wiring.emplace_back();
    wiring.ports = {sm::Guid{2 * i + 1}, sm::Guid{2 * i + 2}};
    if (!plan.links[i].is_ethernet()) continue;
    wiring.ports = {mesh::DevicePath{"device/near/" + std::to_string(i)},
                    mesh::DevicePath{"device/far/" + std::to_string(i)}};
    wiring.mode.reset();
  }
  return host_plan;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mesh::Plan plan;
  try {
    plan = mesh::read_topology(std::string(data, data + size), "fuzzed");
  } catch (const mesh::InvalidTopology& refusal) {
    require_printable(refusal.what());
    return 0;
  }
  require_printable(describe(plan) + mesh::plan_json(plan));
  if (mesh::read_topology(write_topology(plan), "stored") != plan) std::abort();
  const mesh::HostPlan host_plan = for_first_managed_host(plan);
  if (mesh::decode_host_plan(encode_host_plan(host_plan)) != host_plan) std::abort();
  return 0;
}
