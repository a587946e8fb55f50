#include "tests/simulation/mesh/fabric.hpp"

#include <algorithm>
#include <bitset>

#include "mesh/model/values.hpp"

namespace mesh::sim {
namespace {

constexpr Duration kLatency = 30us;
constexpr Duration kStall = 540ms;  // Twice the PacketLifeTime.
constexpr Duration kRunOfLosses = 50ms;
constexpr int kLargestSmallPacket = 1500;
constexpr int kJumboFrame = 9216;

End end_of(std::size_t cable, std::size_t side) {
  return {static_cast<std::uint8_t>(cable), static_cast<std::uint8_t>(side)};
}

Path::Fate fate_of(Routed::Kind kind) {
  if (kind == Routed::Local) return Path::Delivered;
  return kind == Routed::BadSource ? Path::BadSource : Path::Unrouted;
}

bool lets_through(Forwards forwards, Protocol protocol) {
  return forwards == Forwards::All ||
         (forwards == Forwards::OnlyPing && protocol == Protocol::Icmp);
}

}  // namespace

PortId port_id(std::size_t host, std::size_t port, bool is_ethernet) {
  if (!is_ethernet) return sm::Guid{0x0002'c903'0000'0000 | (host + 1) << 8U | (port + 1)};
  return MacAddress{
      {0, 2, 0xc9, 0, static_cast<std::uint8_t>(host + 1), static_cast<std::uint8_t>(port + 1)}};
}

Fabric::Fabric(Stage& stage, const Plan& cabling, Observer& observer)
    : stage_(stage), observer_(observer) {
  for (const Host& host : cabling.hosts) nodes.push_back({host.name, *host.address});
  for (const Link& link : cabling.links) {
    Cable cable{.id = link.id, .is_ethernet = link.is_ethernet()};
    for (std::size_t side = 0; side < 2; ++side) {
      std::vector<End>& ports = nodes[link.ends[side].host].ports;
      cable.hosts[side] = link.ends[side].host;
      cable.interfaces[side] = IpStack::kFirstPort + static_cast<int>(ports.size());
      ports.push_back(end_of(cables.size(), side));
    }
    cables.push_back(cable);
  }
  for (std::size_t host = 0; host < nodes.size(); ++host) reset_kernel(host);
}

void Fabric::reset_kernel(std::size_t host) {
  std::vector<Interface> ports;
  for (const End end : nodes[host].ports) {
    const Cable& cable = cables[end.cable];
    const bool is_ethernet = cable.is_ethernet;
    ports.push_back({.index = cable.interfaces[end.side],
                     .name = fmt::format("{}{}", is_ethernet ? "eth" : "ib", cable.id),
                     .port = port_id(host, ports.size(), is_ethernet),
                     .mtu = is_ethernet ? kLargestSmallPacket : kMaxDatagramMtu,
                     .mode = is_ethernet ? std::nullopt : std::optional(Mode::Datagram),
                     .max_mtu = is_ethernet ? kJumboFrame : 0});
  }
  nodes[host].stack = IpStack(std::move(ports));
}

const Interface& Fabric::interface_at(End end) const {
  return nodes[host_at(end)].stack.port(cables[end.cable].interfaces[end.side]);
}

End Fabric::end_at(std::size_t host, int interface_index) const {
  return nodes[host].ports.at(static_cast<std::size_t>(interface_index - IpStack::kFirstPort));
}

bool Fabric::passes(End from) const {
  const Cable& cable = cables[from.cable];
  return cable.is_trained && cable.loss[from.side] < 1 && stage_.now() >= cable.flushed_until &&
         nodes[cable.hosts[0]].power == Power::On && nodes[cable.hosts[1]].power == Power::On &&
         interface_at(from).carrier;
}

bool Fabric::is_connected_mode(std::size_t cable) const {
  return interface_at(end_of(cable, 0)).mode == Mode::Connected &&
         interface_at(end_of(cable, 1)).mode == Mode::Connected;
}

Path Fabric::follow(std::size_t host, const Packet& packet, int by) const {
  const Routed routed = nodes[host].stack.send(packet.header, by);
  if (routed.kind != Routed::Out) return {fate_of(routed.kind), host};
  if (nodes[host].stack.port(routed.interface_index).dummy) return {Path::Unrouted, host};
  return follow(end_at(host, routed.interface_index), routed.next_hop, packet);
}

Path Fabric::follow(End from, Ipv4 next_hop, const Packet& packet) const {
  Path path{.last_host = host_at(from)};
  const auto ending = [&](Path::Fate fate) {
    path.fate = fate;
    return path;
  };
  for (std::bitset<2 * kMostCables> crossed;;) {
    path.steps[path.length++] = from;
    auto was_crossed = crossed[2U * from.cable + from.side];
    if (was_crossed) return ending(Path::Circles);
    was_crossed = true;
    if (const auto fate = cross(from, next_hop, packet); fate != Path::Delivered) {
      return ending(fate);
    }

    path.last_host = host_at(from.far());
    const Node& node = nodes[path.last_host];
    const Routed routed = node.stack.receive(packet.header, interface_at(from.far()).index);
    if (routed.kind != Routed::Out) return ending(fate_of(routed.kind));
    if (node.stack.port(routed.interface_index).dummy) return ending(Path::Unrouted);
    if (!lets_through(node.forwards, packet.protocol)) return ending(Path::Filtered);
    from = end_at(path.last_host, routed.interface_index);
    next_hop = routed.next_hop;
  }
}

Path::Fate Fabric::cross(End from, Ipv4 next_hop, const Packet& packet) const {
  if (!passes(from)) return Path::DeadCable;
  if (!nodes[host_at(from.far())].stack.has_address(next_hop)) return Path::NoNeighbour;
  return packet.size > interface_at(from).mtu ? Path::TooLarge : Path::Delivered;
}

std::optional<Duration> Fabric::transmit(End from, const Packet& packet) {
  Cable& cable = cables[from.cable];
  const Interface& entrance = interface_at(from.far());
  if (!passes(from) || packet.size > std::min(interface_at(from).mtu, entrance.mtu) ||
      (cable.drops_large && packet.size > kLargestSmallPacket)) {
    return std::nullopt;
  }
  const bool is_lost = stage_.dice.chance(cable.loss[from.side]);
  Duration wait{};
  if (packet.protocol != Protocol::Arp && is_connected_mode(from.cable)) {
    Time& stalled_until = cable.stalled_until[from.side];
    if (is_lost && stalled_until <= stage_.now()) {
      stalled_until = stage_.now() + kStall;
      observer_.see_run_of_losses(from.cable);
    }
    wait = std::max(stalled_until, stage_.now()) - stage_.now();
  } else if (is_lost) {
    note_loss(from.cable);
    return std::nullopt;
  }
  // What has waited arrives in one burst, which the next packet stands for.
  if (wait == Duration{}) nodes[host_at(from.far())].stack.count_packet(entrance.index);
  return wait + kLatency;
}

void Fabric::note_loss(std::size_t cable) {
  Time& oldest = *std::ranges::min_element(cables[cable].latest_losses);
  if (std::exchange(oldest, stage_.now()) + kRunOfLosses > stage_.now()) {
    observer_.see_run_of_losses(cable);
  }
}

std::optional<Duration> Fabric::transmit(const Path& path, const Packet& packet) {
  Duration total{};
  for (const End hop : path.hops()) {
    const auto time = transmit(hop, packet);
    if (!time) return std::nullopt;
    total += *time;
  }
  return path.fate == Path::Delivered ? std::optional(total) : std::nullopt;
}

void Fabric::change_kernel(std::size_t host, const NetworkChange& change) {
  using namespace change;
  nodes[host].stack.change(change);
  const auto see_route = [&](const Route& route) {
    if (route.table != kHintTable) observer_.see_routes_change(host, route.destination);
  };
  const auto see_all_routes = [&] { observer_.see_routes_change(host, {Ipv4{}, 0}); };
  std::visit(EachChange{
                 [&](const Add<Route>& c) { see_route(c.entry); },
                 [&](const Remove<Route>& c) { see_route(c.entry); },
                 [&](const Add<RoutingRule>&) { see_all_routes(); },
                 [&](const Remove<RoutingRule>&) { see_all_routes(); },
                 [&](const SetSysctl&) { see_all_routes(); },
                 [&](const SetMtu& c) { interrupt(host, c.index, &Cable::resets_until); },
                 [&](const SetMode& c) { interrupt(host, c.index, &Cable::flushed_until); },
                 [&](const auto&) { update(); },
             },
             change);
}

void Fabric::interrupt(std::size_t host, int interface_index, Time Cable::* until) {
  const Interface& interface = nodes[host].stack.port(interface_index);
  if (interface.dummy) return;
  if (interface.up) {
    const Duration time = 5ms + stage_.dice.up_to(100ms);
    cables[end_at(host, interface_index).cable].*until = stage_.now() + time;
    stage_.after(time, [this] { update(); });
  }
  update();
}

void Fabric::update() {
  for (std::size_t cable = 0; cable < cables.size(); ++cable) update_link(cable);
  observer_.see_conditions_change();
}

bool Fabric::can_train(std::size_t cable) const {
  const auto is_lit = [&](End end) {
    return nodes[host_at(end)].power != Power::Off && interface_at(end).up;
  };
  return !cables[cable].is_pulled && stage_.now() >= cables[cable].resets_until &&
         is_lit(end_of(cable, 0)) && is_lit(end_of(cable, 1));
}

// `trainings` is odd from the start of one until the link is lost.
void Fabric::update_link(std::size_t index) {
  Cable& cable = cables[index];
  if (can_train(index) == (cable.trainings % 2 == 1)) return;
  const int training = ++cable.trainings;
  if (training % 2 == 1) {
    return stage_.after(10ms + stage_.dice.up_to(100ms), [this, index, training] {
      if (cables[index].trainings != training) return;
      cables[index].is_trained = true;
      for (const std::size_t side : {0U, 1U}) show_carrier(end_of(index, side));
      observer_.see_conditions_change();  // Also if neither kernel has noticed the break.
    });
  }
  cable.is_trained = false;
  for (const std::size_t side : {0U, 1U}) {
    // Linux may put off the news of a lost carrier for up to a second.
    const Duration lag = stage_.dice.up_to(stage_.dice.one_in(8) ? 1000ms : 2ms);
    stage_.after(lag, [this, end = end_of(index, side)] { show_carrier(end); });
  }
}

void Fabric::show_carrier(End end) {
  const bool carrier = cables[end.cable].is_trained;
  const Interface& interface = interface_at(end);
  if (interface.carrier == carrier) return;
  Node& node = nodes[host_at(end)];
  stage_.tell("{}: {} {} carrier", node.name, interface.name, carrier ? "gains" : "loses");
  node.stack.set_carrier(interface.index, carrier);
  observer_.see_conditions_change();
  observer_.see_carrier_change(host_at(end));
}

std::string Fabric::describe(std::size_t from, const Path& path) const {
  constexpr std::array kFates{"",
                              ", which has no route",
                              ", which refuses its source",
                              ", which does not forward it",
                              ", but that cable is dead",
                              ", but it is too large",
                              ", which does not answer ARP",
                              " again"};
  std::string text = nodes[from].name;
  for (const End hop : path.hops()) {
    text += fmt::format(" -{}- {}", cables[hop.cable].id, nodes[host_at(hop.far())].name);
  }
  return text + kFates.at(path.fate);
}

}  // namespace mesh::sim
