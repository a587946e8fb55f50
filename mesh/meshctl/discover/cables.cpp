#include "mesh/meshctl/discover/cables.hpp"

#include <fmt/format.h>

#include "mesh/base/error.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/values.hpp"

namespace mesh::discovery {
namespace {

class Matcher {
 public:
  Matcher(const std::vector<AskedHost>& asked, const Plan& known)
      : known_(known), sockets_(find_sockets(asked)) {
    for (const auto& [host, facts] : asked) facts_[host.name] = &facts;
  }

  Cabling match() && {
    std::vector<std::string> notes;
    // Cables that have not moved come first, so that none loses its id to one that has.
    std::vector<const Link*> lost;
    for (const Link& link : known_.links) {
      if (!keep_unmoved(link)) lost.push_back(&link);
    }
    for (const Link* link : lost) {
      if (keep_moved(*link)) continue;
      notes.push_back(fmt::format("link {} ({}) was not found, and is left out", link->id,
                                  ends_text(known_, *link)));
    }
    for (int id = next_id(known_.links); Socket& socket : sockets_) {
      if (is_new_cable(socket)) add(new_link(id++, *socket.port), {&socket, socket.far});
    }
    return {std::move(sockets_), std::move(cables_), std::move(notes)};
  }

 private:
  static bool is_new_cable(const Socket& socket) {
    return socket.far != nullptr && !socket.linked && !socket.far->linked;
  }

  const Host& host_of(const Endpoint& end) const { return known_.hosts[end.host]; }
  bool was_asked(const Endpoint& end) const { return facts_.contains(host_of(end).name); }

  Socket* socket_of(const Endpoint& end) {
    const auto facts = facts_.find(host_of(end).name);
    if (facts == facts_.end()) return nullptr;
    const Port* port = resolve_port(*parse_port_spec(end.port), facts->second->ports);
    const auto socket = std::ranges::find(sockets_, port, &Socket::port);
    return socket == sockets_.end() || socket->linked ? nullptr : &*socket;
  }

  bool keep_unmoved(const Link& link) {
    const std::array sockets{socket_of(link.ends[0]), socket_of(link.ends[1])};
    const auto plausible = [&](std::size_t side) {
      const Socket* socket = sockets[side];
      const Endpoint& other = link.ends[1 - side];
      if (!socket) return !was_asked(link.ends[side]);
      return may_still_hold(*socket, link, sockets[1 - side], host_of(other), was_asked(other));
    };
    if (!plausible(0) || !plausible(1)) return false;
    add(link, sockets);
    return true;
  }

  // A cable between the same two hosts is the same link, whatever became of ports and cards.
  bool keep_moved(const Link& link) {
    const auto socket = std::ranges::find_if(sockets_, [&](const Socket& each) {
      return is_new_cable(each) && suits(*each.port, link.medium) &&
             each.host == host_of(link.ends[0]).name &&
             each.far->host == host_of(link.ends[1]).name;
    });
    if (socket == sockets_.end()) return false;
    const std::array sockets{&*socket, socket->far};
    Link moved = link;
    for (std::size_t side = 0; side < 2; ++side) {
      if (socket_of(link.ends[side]) != sockets[side]) moved.ends[side].port.clear();
    }
    add(moved, sockets);
    return true;
  }

  // It gets the settings that all earlier links share.
  Link new_link(int id, const Port& port) const {
    if (id > kMaxLinkId || static_cast<std::uint64_t>(id) > last_link_id(known_.link_network)) {
      throw Refusal(
          {fmt::format("link {} has no room in {}; use --update, with a larger "
                       "`link_network` or lower ids",
                       id, to_string(known_.link_network))});
    }
    // An MTU that was chosen for one medium need not suit the other.
    const bool has_its_like = std::ranges::any_of(
        known_.links, [&](const Link& link) { return suits(port, link.medium); });
    return {.id = id,
            .ends = {{{.address = link_address(known_.link_network, id, 0)},
                      {.address = link_address(known_.link_network, id, 1)}}},
            .medium = medium_for(port, id, known_),
            .mtu = has_its_like ? shared_mtu(known_) : std::nullopt};
  }

  void add(const Link& link, const std::array<Socket*, 2>& sockets) {
    Cable& cable = cables_[link.id] = {.link = link, .sockets = sockets};
    for (std::size_t side = 0; side < 2; ++side) {
      Endpoint& end = cable.link.ends[side];
      Socket* socket = sockets[side];
      cable.hosts[side] = socket ? socket->host : host_of(end).name;
      if (!socket) continue;
      socket->linked = true;
      if (end.port.empty()) end.port = socket->spelling;
    }
  }

  const Plan& known_;
  std::vector<Socket> sockets_;
  std::map<int, Cable> cables_;
  std::map<std::string, const HostFacts*> facts_;
};

}  // namespace

Cabling match_cables(const std::vector<AskedHost>& asked, const Plan& known) {
  return Matcher{asked, known}.match();
}

}  // namespace mesh::discovery
