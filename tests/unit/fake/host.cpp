#include "tests/unit/fake/host.hpp"

#include <algorithm>
#include <deque>
#include <system_error>

#include "mesh/base/paths.hpp"
#include "mesh/network/changes.hpp"

namespace mesh::fake {
namespace {

const Sysctls kFreshSysctls = {{"arp_filter", 0},
                               {"arp_announce", 0},
                               {"arp_ignore", 0},
                               {"forwarding", 0},
                               {"rp_filter", 1},
                               {"promote_secondaries", 0},
                               {"ignore_routes_with_linkdown", 0}};

template <typename Entry>
void insert(std::vector<Entry>& sorted, const Entry& entry) {
  const auto place = std::ranges::lower_bound(sorted, entry);
  if (place == sorted.end() || *place != entry) sorted.insert(place, entry);
}

class Tap : public CableSocket {
 public:
  Tap(Host& host, int index) : host_(host), index_(index) {}

  bool send(const CablePacket& packet, Ipv4) override {
    host_.transmit(index_, packet);
    return true;
  }

  std::optional<CablePacket> receive(bool urgent) override {
    std::deque<CablePacket>& inbox = host_.inboxes[{index_, urgent}];
    if (inbox.empty()) return std::nullopt;
    CablePacket packet = std::move(inbox.front());
    inbox.pop_front();
    return packet;
  }

 private:
  Host& host_;
  int index_;
};

class WaitingProbes : public WaitingSocket {
 public:
  explicit WaitingProbes(Host& host) : host_(host) {}

  Deadline now() override { return host_.now(); }

  bool send(const ProbePath& path, Probe probe, std::uint32_t tag) override {
    if (host_.answers(path, probe)) answered_.push_back(tag);
    return true;
  }

  std::optional<std::uint32_t> receive_by(Deadline deadline) override {
    if (answered_.empty()) {
      host_.sleep(std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, now()) - now()));
      return std::nullopt;
    }
    const std::uint32_t tag = answered_.front();
    answered_.pop_front();
    return tag;
  }

 private:
  Host& host_;
  std::deque<std::uint32_t> answered_;
};

}  // namespace

int interface_of(const Link& link) { return 100 + link.id; }

Host::Host(const HostPlan& plan) {
  for (const Attachment& cable : attachments(plan)) {
    network.interfaces.push_back({.index = interface_of(cable.link),
                                  .name = "ib" + std::to_string(cable.link.id),
                                  .port = cable.port,
                                  .mtu = 4092,
                                  .mode = Mode::Datagram,
                                  .sysctls = kFreshSysctls});
  }
  std::ranges::sort(network.interfaces, {}, &Interface::index);
}

Interface& Host::interface(int index) {
  return *std::ranges::find(network.interfaces, index, &Interface::index);
}

void Host::fail_step(int nth, Failure how) {
  steps_to_failure_ = nth;
  failure_ = how;
}

bool Host::recover() { return std::exchange(steps_to_failure_, {}).value() < 0; }

void Host::step() {
  if (!steps_to_failure_) return;
  const int left = (*steps_to_failure_)--;
  if (left == 0 || (left < 0 && failure_ == Failure::Crash)) {
    throw std::system_error(EIO, std::generic_category());
  }
}

void Host::sleep(std::chrono::milliseconds time) {
  now_ += time;
  while_asleep();
}

std::optional<std::string> Host::read(const std::string& path) {
  return files.contains(path) ? std::optional(files[path]) : std::nullopt;
}

bool Host::exists(const std::string& path) {
  return path == "/" || files.contains(path) || !list(path).empty();
}

std::vector<std::filesystem::path> Host::list(const std::string& folder) {
  std::set<std::filesystem::path> entries;
  for (const auto& [path, text] : files) {
    if (!path.starts_with(folder + '/')) continue;
    entries.emplace(path.substr(0, path.find('/', folder.size() + 1)));
  }
  for (const auto& unit : enabled_units) {
    if (folder == paths::kEnabledUnits) entries.insert(std::filesystem::path(folder) / unit);
  }
  return {entries.begin(), entries.end()};
}

void Host::write(const Files& texts, const std::function<bool()>& go_ahead) {
  if (!go_ahead()) return;
  for (const auto& [path, text] : texts) {
    step();
    files[path] = text;
  }
}

bool Host::remove(const std::string& path) {
  step();
  return files.erase(path) > 0;
}

void Host::remove_tree(const std::string& folder) {
  for (const auto& path : list(folder)) {
    files.contains(path) ? void(remove(path)) : remove_tree(path);
  }
}

Network Host::observe(WhichRoutes which) {
  Network seen = network;
  std::erase_if(seen.routes,
                [&](const Route& route) { return which == WhichRoutes::Meshd && !is_ours(route); });
  return seen;
}

std::optional<Interface> Host::observe_interface(int index) {
  const Interface* const found = network.interface(index);
  return found ? std::optional(*found) : std::nullopt;
}

std::optional<Route> Host::route_to(Ipv4 address) {
  std::optional<Route> best;
  const auto rank = [](const Route& route) {
    return std::pair(-route.destination.length, route.metric);
  };
  for (const Route& route : network.routes) {
    if (route.table != RT_TABLE_MAIN || !route.destination.contains(address)) continue;
    if (!best || rank(route) < rank(*best)) best = route;
  }
  return best;
}

void Host::change(const NetworkChange& change, const Network& seen) {
  step();
  made.push_back(describe(change, seen));
  make(change);
  changed_ = true;
}

void Host::make(const NetworkChange& change) {
  using namespace change;
  const auto list_of = [&](const Route& route) -> std::vector<Route>& {
    return route.table == kHintTable ? network.hints : network.routes;
  };
  std::visit(
      EachChange{
          [&](const AddDummy&) {
            const int index = std::max(1000, network.interfaces.back().index + 1);
            network.interfaces.push_back({.index = index,
                                          .name = kDummyName,
                                          .dummy = true,
                                          .group = kDummyGroup,
                                          .mtu = 1500});
          },
          [&](const RemoveDummy& c) {
            std::erase_if(network.interfaces, [&](const auto& i) { return i.index == c.index; });
            for (auto* routes : {&network.routes, &network.hints}) {
              std::erase_if(*routes, [&](const auto& r) { return r.interface_index == c.index; });
            }
            std::erase_if(network.addresses,
                          [&](const auto& a) { return a.interface_index == c.index; });
          },
          [&](const SetUp& c) { interface(c.index).up = interface(c.index).carrier = c.up; },
          [&](const SetMode& c) {
            interface(c.index).mode = c.mode;
            interface(c.index).mtu = c.mode == Mode::Connected ? 65520 : 4092;
          },
          [&](const SetMtu& c) { interface(c.index).mtu = c.mtu; },
          [&](const SetSysctl& c) { interface(c.index).sysctls.at(c.name) = c.value; },
          [&](const SetHashPolicy& c) { network.hash_policy = c.value; },
          [&](const Add<InterfaceAddress>& c) { insert(network.addresses, c.entry); },
          [&](const Remove<InterfaceAddress>& c) { std::erase(network.addresses, c.entry); },
          [&](const Add<Route>& c) { insert(list_of(c.entry), c.entry); },
          [&](const Remove<Route>& c) { std::erase(list_of(c.entry), c.entry); },
          [&](const Add<RoutingRule>& c) { insert(network.rules, c.entry); },
          [&](const Remove<RoutingRule>& c) { std::erase(network.rules, c.entry); },
      },
      change);
}

std::optional<std::multiset<std::string>> Host::observe_packet_rules() {
  std::multiset<std::string> labels;
  for (const PacketRule& rule : packet_rules) labels.insert(rule.label());
  return labels;
}

void Host::replace_packet_rules(const std::vector<PacketRule>& rules) {
  step();
  packet_rules = rules;
}

std::unique_ptr<CableSocket> Host::open_cable_socket(int index) {
  return std::make_unique<Tap>(*this, index);
}

std::unique_ptr<WaitingSocket> Host::open_waiting_socket() {
  return std::make_unique<WaitingProbes>(*this);
}

// As systemctl --quiet VERB [OPTION]... -- UNIT...
std::vector<std::string> Host::run(const Command& words) {
  const std::string& verb = words.at(2);
  if (verb != "show") step();
  std::vector<std::string> lines;
  for (const auto& unit : Command(std::ranges::find(words, "--") + 1, words.end())) {
    if (verb == "start" || verb == "restart") active_units.insert(unit);
    if (verb == "stop" || std::ranges::count(words, "--now") > 0) active_units.erase(unit);
    if (verb == "reload") reloaded_units.insert(unit);
    if (verb == "enable") enabled_units.insert(unit);
    if (verb == "disable") enabled_units.erase(unit);
    if (!lines.empty()) lines.emplace_back();
    lines.emplace_back("LoadState=loaded");
    if (enabled_units.contains(unit)) lines.emplace_back("UnitFileState=enabled");
    if (active_units.contains(unit)) lines.emplace_back("ActiveState=active");
  }
  return lines;
}

}  // namespace mesh::fake
