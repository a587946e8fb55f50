#include "mesh/meshctl/speed/alone.hpp"

#include <fmt/format.h>

#include <thread>

#include "mesh/base/error.hpp"
#include "mesh/host/pci.hpp"
#include "mesh/host/speed_test.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/network/stored_state.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToJoin = 60s;

Measurement await_far_end(const SpeedTest& test, const HostFacts& facts,
                          std::chrono::seconds patience) {
  for (const Deadline end = deadline_in(patience);; std::this_thread::sleep_for(500ms)) {
    try {
      return RunningTest{test, facts}.result();
    } catch (const Error& failure) {
      if (!has_passed(end)) continue;
      throw Error(failure.cause(), "run `meshctl speed --local` at both ends at the same time");
    }
  }
}

void measure_link(const Attachment& cable, const HostFacts& facts, int seconds,
                  std::chrono::seconds patience, LinkSpeed& speed) {
  const Plan& mesh = facts.plan->mesh;
  const Port* const port = find_port(facts.ports, cable.port);
  if (!port || !port->interface || !port->interface->carrier) {
    throw Error("it is down", "see `meshctl status --local`");
  }
  const SpeedEnd own{mesh.hosts[cable.near.host].name, *port,
                     read_slot("/sys/bus/pci/devices/" + port->pci_address)};
  speed.ceilings = ceilings_of({own, own});
  for (const Transport transport : {Transport::Tcp, Transport::Rdma}) {
    if (transport == Transport::Rdma && (port->device.empty() || !has_tool_for(transport))) return;
    for (const std::size_t side : {0U, 1U}) {
      const SpeedTest test{cable.link.id, transport, side == cable.side, seconds};
      const Measurement measured = await_far_end(test, facts, patience);
      patience = kTimeToJoin;
      if (!test.sends) continue;
      speed.results.push_back({own.host, mesh.hosts[cable.far.host].name, transport,
                               measured.bits_per_second,
                               likely_cause({own, own}, transport, measured)});
    }
  }
}

}  // namespace

std::vector<LinkSpeed> measure_alone(std::optional<int> link_id, int seconds, Result& result) {
  const HostFacts facts{.ports = read_all_ports(), .plan = stored_plan()};
  if (!facts.plan) throw Error("this host holds no plan", "run `meshctl apply` first");
  if (!has_tool_for(Transport::Tcp)) throw Error("TCP cannot be measured", "install iperf3");
  const Plan& mesh = facts.plan->mesh;
  const std::vector<Attachment> all = attachments(*facts.plan);
  std::map<int, const Attachment*> cables;
  for (const Attachment& cable : all) {
    if (!carries_transit(mesh, cable.link) || link_id.value_or(cable.link.id) != cable.link.id) {
      continue;
    }
    cables[cable.link.id] = &cable;
  }
  if (cables.empty()) {
    throw Error("this host has no such link to a managed host", "run it at a link's two ends");
  }
  std::vector<LinkSpeed> links;
  for (const auto& [id, cable] : cables) {
    // The far host may have every earlier link to wait for, with four tests on each.
    const auto is_earlier = [&, own = id](const Link& link) { return !link_id && link.id < own; };
    const auto queue = std::ranges::count_if(mesh.links, is_earlier) * 4 * (seconds + 2);
    this_workstation().say(
        fmt::format("link {}: waiting for {} ...", id, mesh.hosts[cable->far.host].name));
    try {
      measure_link(*cable, facts, seconds, kTimeToJoin + std::chrono::seconds(queue),
                   links.emplace_back(LinkSpeed{id}));
    } catch (const Error& failure) {
      result.problems.push_back(fmt::format("link {}: {}", id, failure.what()));
    }
  }
  return links;
}

}  // namespace mesh
