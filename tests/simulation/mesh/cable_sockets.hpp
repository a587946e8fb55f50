// Every meshd's packet sockets, and the kernels' answers to what they send.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "mesh/os/cable_socket.hpp"
#include "tests/simulation/mesh/fabric.hpp"

namespace mesh::sim {

class CableSockets {
 public:
  using Wake = std::function<void(std::size_t host)>;

  CableSockets(Stage& stage, Fabric& fabric, Wake wake)
      : stage_(stage), fabric_(fabric), wake_(std::move(wake)) {}

  std::unique_ptr<CableSocket> open(End end);

  // That host's next urgent echoes never reach its meshd.
  void lose_news(std::size_t host, std::size_t count) { news_to_lose_.at(host) = count; }

 private:
  class Socket;

  void send(End from, const CablePacket& packet, Ipv4 neighbour);
  void carry(const Path& path, const CablePacket& packet);
  void arrive(End at, const CablePacket& packet, Time time);
  void answer(End at, const CablePacket& packet);

  Stage& stage_;
  Fabric& fabric_;
  Wake wake_;
  std::array<std::array<std::vector<Socket*>, 2>, kMostCables> open_;
  std::array<std::size_t, kMostHosts> news_to_lose_{};
};

}  // namespace mesh::sim
