#include "tests/simulation/mesh/cable_sockets.hpp"

#include <deque>

namespace mesh::sim {
namespace {

using Kind = CablePacket::Kind;

constexpr std::size_t kQueueLength = 256;

// Nothing changes on a cable in less time than this, which spares most packets an event.
constexpr Duration kInstant = 1ms;

Packet on_the_wire(const CablePacket& packet) {
  const Header header{packet.from, packet.to};
  if (packet.kind == Kind::TransitTest) return {header, Protocol::Tcp};
  if (packet.kind == Kind::ArpRequest || packet.kind == Kind::ArpReply) {
    return {header, Protocol::Arp};
  }
  const int filled = kEchoHeaders + static_cast<int>(packet.message.size());
  return {header, Protocol::Icmp, std::max(packet.size, filled)};
}

}  // namespace

class CableSockets::Socket : public CableSocket {
 public:
  Socket(CableSockets& all, End end) : all_(all), end_(end) { siblings().push_back(this); }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() override { std::erase(siblings(), this); }

  bool send(const CablePacket& packet, Ipv4 neighbour) override {
    all_.send(end_, packet, neighbour);
    return true;
  }

  std::optional<CablePacket> receive(bool urgent) override {
    auto& queue = urgent ? urgent_ : ordinary_;
    if (queue.empty() || queue.front().first > all_.stage_.now()) return std::nullopt;
    CablePacket packet = std::move(queue.front().second);
    queue.pop_front();
    return packet;
  }

  void enqueue(const CablePacket& packet, Time arrival) {
    auto& queue = packet.is_urgent ? urgent_ : ordinary_;
    if (queue.size() < kQueueLength) queue.emplace_back(arrival, packet);
  }

 private:
  std::vector<Socket*>& siblings() { return all_.open_[end_.cable][end_.side]; }

  CableSockets& all_;
  End end_;
  std::deque<std::pair<Time, CablePacket>> ordinary_;
  std::deque<std::pair<Time, CablePacket>> urgent_;
};

std::unique_ptr<CableSocket> CableSockets::open(End end) {
  return std::make_unique<Socket>(*this, end);
}

void CableSockets::send(End from, const CablePacket& packet, Ipv4 neighbour) {
  if (packet.kind == Kind::TransitTest) {
    carry(fabric_.follow(from, neighbour, on_the_wire(packet)), packet);
  } else if (fabric_.nodes[fabric_.host_at(from.far())].stack.has_address(neighbour)) {
    carry({.length = 1, .steps = {from}}, packet);
  }
}

void CableSockets::carry(const Path& path, const CablePacket& packet) {
  const auto time = fabric_.transmit(path, on_the_wire(packet));
  if (!time || path.length == 0) return;
  const End at = path.hops().back().far();
  if (*time < kInstant) return arrive(at, packet, stage_.now() + *time);
  stage_.after(*time, [this, at, packet] {
    if (fabric_.passes(at.far())) arrive(at, packet, stage_.now());
  });
}

void CableSockets::arrive(End at, const CablePacket& packet, Time time) {
  answer(at, packet);
  const std::size_t host = fabric_.host_at(at);
  if (packet.is_urgent && news_to_lose_[host] > 0) {
    --news_to_lose_[host];
    return;
  }
  for (Socket* const socket : open_[at.cable][at.side]) socket->enqueue(packet, time);
  if (packet.is_urgent) stage_.at(time, [this, host] { wake_(host); });
}

// The reply to an echo goes by the routes.
void CableSockets::answer(End at, const CablePacket& packet) {
  if (packet.kind != Kind::Echo && packet.kind != Kind::ArpRequest) return;
  const std::size_t host = fabric_.host_at(at);
  const Node& node = fabric_.nodes[host];
  const Packet question = on_the_wire(packet);
  if (node.stack.receive(question.header, fabric_.interface_at(at).index).kind != Routed::Local) {
    return;
  }
  if (packet.kind == Kind::ArpRequest) {
    carry({.length = 1, .steps = {at}}, {Kind::ArpReply, packet.to, packet.from});
  } else if (!node.drops_ping) {
    const CablePacket reply{Kind::EchoReply, packet.to, packet.from, packet.number, question.size};
    carry(fabric_.follow(host, on_the_wire(reply)), reply);
  }
}

}  // namespace mesh::sim
