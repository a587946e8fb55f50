#include "tests/simulation/mesh/ip_stack.hpp"

#include <algorithm>
#include <string_view>
#include <system_error>

#include "mesh/model/values.hpp"

namespace mesh::sim {
namespace {

constexpr std::uint32_t kMainPriority = 32766;
constexpr int kStrictFilter = 1;

// As on a host that filters strictly.
const Sysctls kBootSysctls = {{"accept_local", 0},        {"arp_filter", 0},
                              {"arp_announce", 0},        {"arp_ignore", 0},
                              {"forwarding", 0},          {"rp_filter", kStrictFilter},
                              {"promote_secondaries", 0}, {"ignore_routes_with_linkdown", 0}};

[[noreturn]] void refuse(std::errc reason) {
  throw std::system_error(std::make_error_code(reason));
}

bool leaves_by(const Route& route, int index) {
  return route.interface_index == index ||
         std::ranges::count(route.spread, index, &NextHop::interface_index) > 0;
}

int largest_mtu(const Interface& interface) {
  if (!interface.mode) return interface.max_mtu;
  return interface.mode == Mode::Connected ? kMaxConnectedMtu : kMaxDatagramMtu;
}

}  // namespace

void IpStack::Device::read_sysctls() {
  forwards = interface.sysctls.at("forwarding") != 0;
  ignores_routes_with_linkdown = interface.sysctls.at("ignore_routes_with_linkdown") != 0;
  accepts_local = interface.sysctls.at("accept_local") != 0;
  rp_filter = interface.sysctls.at("rp_filter");
}

IpStack::IpStack(std::vector<Interface> ports) : rules_{{kMainPriority, RT_TABLE_MAIN}} {
  for (Interface& port : ports) {
    port.sysctls = kBootSysctls;
    devices_.emplace_back(Device{std::move(port)}).read_sysctls();
  }
}

Network IpStack::observe() const {
  Network network{.addresses = addresses_, .rules = rules_, .hash_policy = hash_policy_};
  for (const Device& each : devices_) network.interfaces.push_back(each.interface);
  for (const auto& [number, routes] : tables_) {
    auto& list = number == kHintTable ? network.hints : network.routes;
    const auto added = list.insert(list.end(), routes.begin(), routes.end());
    std::sort(added, list.end());
  }
  std::ranges::sort(network.addresses);
  std::ranges::sort(network.rules);
  return network;
}

const Interface* IpStack::find(int index) const {
  return index >= kFirstPort && index - kFirstPort < std::ssize(devices_) ? &port(index) : nullptr;
}

bool IpStack::has_address(Ipv4 address) const {
  return std::ranges::any_of(addresses_, [&](auto& own) { return own.cidr.address == address; });
}

bool IpStack::is_addressed(int index) const {
  return std::ranges::count(addresses_, index, &InterfaceAddress::interface_index) > 0;
}

Routed IpStack::send(const Header& header, int by) const {
  const Routed routed = look_up(header, 0, by);
  if (routed.kind != Routed::NoRoute || by == 0 || !port(by).up) return routed;
  return {Routed::Out, nullptr, by, header.destination};  // Linux takes it to be on that link.
}

Routed IpStack::receive(const Header& header, int from) const {
  const Routed routed = look_up(header, from, 0);
  if (routed.kind == Routed::NoRoute) return routed;
  if (routed.kind == Routed::Out && !device(from).forwards) return {Routed::NotForwarded};
  return accepts_source(header, from, routed.interface_index) ? routed : Routed{Routed::BadSource};
}

// The way back is looked up as for a packet that came in where this one will leave.
bool IpStack::accepts_source(const Header& header, int from, int onward) const {
  const Device& entrance = device(from);
  const Routed back = look_up({header.destination, header.source}, onward, 0);
  if (back.kind == Routed::Local) return entrance.accepts_local;
  if (back.kind == Routed::NoRoute) return entrance.rp_filter == 0;
  return entrance.rp_filter != kStrictFilter || leaves_by(*back.route, from);
}

Routed IpStack::look_up(const Header& header, int from, int by) const {
  if (has_address(header.destination)) return {Routed::Local};
  const std::string_view incoming = from == 0 ? std::string_view("lo") : port(from).name;
  for (const RoutingRule& rule : rules_) {
    if (!rule.incoming.empty() && rule.incoming != incoming) continue;
    if (rule.from && !rule.from->contains(header.source)) continue;
    if (rule.to && !rule.to->contains(header.destination)) continue;
    if (const auto routed = look_in(rule.table, header, by)) return *routed;
  }
  return {};
}

// Nothing if the next rule is to be tried.
std::optional<Routed> IpStack::look_in(std::uint32_t table, const Header& header, int by) const {
  const auto found = tables_.find(table);
  if (found == tables_.end()) return std::nullopt;
  for (const Route& route : found->second) {
    if (!route.destination.contains(header.destination)) continue;
    if (route.type == RTN_THROW) break;
    if (route.type != RTN_UNICAST) return Routed{};
    if (const auto hop = live_hop(route, hash_policy_ == 0 ? 0 : header.hash, by)) {
      return Routed{Routed::Out, &route, hop->interface_index,
                    hop->gateway.value_or(header.destination)};
    }
  }
  return std::nullopt;
}

std::optional<NextHop> IpStack::live_hop(const Route& route, std::size_t hash, int by) const {
  const NextHop only{route.interface_index, route.gateway};
  const std::size_t count = std::max<std::size_t>(1, route.spread.size());
  for (std::size_t i = 0; i < count; ++i) {
    const NextHop& hop = route.spread.empty() ? only : route.spread[(hash + i) % count];
    const Device& exit = device(hop.interface_index);
    const bool is_live =
        exit.interface.up && (exit.interface.carrier || !exit.ignores_routes_with_linkdown);
    if (is_live && (by == 0 || by == hop.interface_index)) return hop;
  }
  return std::nullopt;
}

void IpStack::remove_routes(const auto& condition) {
  for (auto& [number, routes] : tables_) std::erase_if(routes, condition);
}

void IpStack::change(const NetworkChange& change) {
  using namespace change;
  std::visit(
      EachChange{
          [&](const AddDummy&) {
            devices_.push_back({{.index = kFirstPort + static_cast<int>(devices_.size()),
                                 .name = kDummyName,
                                 .dummy = true,
                                 .group = kDummyGroup,
                                 .mtu = 1500,
                                 .sysctls = kBootSysctls,
                                 .max_mtu = kMaxConnectedMtu}});
          },
          [&](const RemoveDummy& c) {
            set_up(c.index, false);
            std::erase_if(addresses_, [&](auto& own) { return own.interface_index == c.index; });
            devices_.pop_back();
          },
          [&](const SetUp& c) { set_up(c.index, c.up); },
          [&](const SetMode& c) { set_mode(c.index, c.mode); },
          [&](const SetMtu& c) { set_mtu(c.index, c.mtu); },
          [&](const SetSysctl& c) {
            device(c.index).interface.sysctls.at(c.name) = c.value;
            device(c.index).read_sysctls();
          },
          [&](const SetHashPolicy& c) { hash_policy_ = c.value; },
          [&](const Add<InterfaceAddress>& c) { add_address(c.entry); },
          [&](const Remove<InterfaceAddress>& c) { remove_address(c.entry); },
          [&](const Add<Route>& c) { add_route(c.entry); },
          [&](const Remove<Route>& c) { std::erase(tables_[c.entry.table], c.entry); },
          [&](const Add<RoutingRule>& c) {
            if (std::ranges::count(rules_, c.entry) > 0) refuse(std::errc::file_exists);
            rules_.insert(
                std::ranges::upper_bound(rules_, c.entry.priority, {}, &RoutingRule::priority),
                c.entry);
          },
          [&](const Remove<RoutingRule>& c) { std::erase(rules_, c.entry); },
      },
      change);
}

void IpStack::set_up(int index, bool up) {
  Interface& interface = device(index).interface;
  interface.up = up;
  interface.carrier = up && (interface.carrier || interface.dummy);
  if (!up) return remove_routes([&](const Route& route) { return route.interface_index == index; });
  for (const InterfaceAddress& address : addresses_) {
    if (address.interface_index == index) add_subnet_route(address);
  }
}

void IpStack::set_mode(int index, Mode mode) {
  Interface& interface = device(index).interface;
  interface.mode = mode;
  interface.mtu = largest_mtu(interface);
}

void IpStack::set_mtu(int index, int mtu) {
  if (mtu > largest_mtu(port(index))) refuse(std::errc::invalid_argument);
  device(index).interface.mtu = mtu;
}

void IpStack::add_address(const InterfaceAddress& address) {
  if (std::ranges::count(addresses_, address) > 0) return;
  addresses_.push_back(address);
  if (port(address.interface_index).up) add_subnet_route(address);
}

void IpStack::remove_address(const InterfaceAddress& address) {
  std::erase(addresses_, address);
  const int index = address.interface_index;
  const bool is_last = !is_addressed(index);
  remove_routes([&](const Route& route) {
    return route.source == address.cidr.address || (is_last && route.interface_index == index);
  });
}

void IpStack::add_subnet_route(const InterfaceAddress& address) {
  if (address.cidr.length == 32) return;
  add_route({.destination = address.cidr.network(),
             .scope = RT_SCOPE_LINK,
             .protocol = RTPROT_KERNEL,
             .interface_index = address.interface_index,
             .source = address.cidr.address});
}

void IpStack::require_usable(const NextHop& hop, bool onlink) const {
  if (!port(hop.interface_index).up) refuse(std::errc::network_down);
  const auto is_beside = [&](const InterfaceAddress& own) {
    return own.interface_index == hop.interface_index && own.cidr.contains(*hop.gateway);
  };
  if (hop.gateway && !onlink && std::ranges::none_of(addresses_, is_beside)) {
    refuse(std::errc::network_unreachable);
  }
}

// Behind any route of the same prefix and metric.
void IpStack::add_route(const Route& route) {
  if (route.interface_index != 0) {
    require_usable({route.interface_index, route.gateway}, route.onlink);
  }
  for (const NextHop& hop : route.spread) require_usable(hop, route.onlink);
  if (route.source && !has_address(*route.source)) refuse(std::errc::invalid_argument);

  const auto rank = [](const Route& each) {
    return std::tuple(-each.destination.length, each.destination.address, each.metric);
  };
  std::vector<Route>& table = tables_[route.table];
  const auto equals = std::ranges::equal_range(table, rank(route), {}, rank);
  if (std::ranges::count(equals, route) == 0) table.insert(equals.end(), route);
}

}  // namespace mesh::sim
